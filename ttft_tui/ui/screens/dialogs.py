"""Small dialogs. Each does its work itself, so that a failure shows in it and nothing typed is lost."""

from collections.abc import Callable
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static

from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import one_line

T = TypeVar("T")


def move_highlight(options: OptionList, step: int) -> None:
    """Goes round at either end."""
    if options.option_count:
        place = 0 if options.highlighted is None else options.highlighted
        options.highlighted = (place + step) % options.option_count


class Closable(ModalScreen[T]):
    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """A double click asks twice, and the second would close the screen beneath."""
        return super().dismiss(result) if self.is_active else AwaitComplete()


class Dialog(Closable[bool]):
    """It closes with True if it did its work."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss(False)")]
    heading = ""
    hint = "esc closes"

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self._problem = Static(classes="problem")
        self._problem.display = False
        with Vertical(classes="dialog") as box:
            box.border_title = Text(self.heading)
            box.border_subtitle = Text(self.hint)
            yield from self.body()
            yield self._problem

    def complain(self, problem: object) -> None:
        self._problem.update(Text(one_line(str(problem))))
        self._problem.display = bool(problem)

    def attempt(self, work: Callable[[], object]) -> None:
        if not self.is_active:  # it has done its work already
            return
        try:
            work()
        except TtftError as error:
            self.complain(error)
        else:
            self.dismiss(True)


class Confirm(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [("y", "agree"), ("n", "dismiss(False)"), ("left,right", "app.focus_next")]
    AUTO_FOCUS = "#no"
    hint = "y yes · n no"

    def __init__(self, question: str, verb: str, work: Callable[[], object], refusal: str = "Keep") -> None:
        super().__init__()
        self.heading = verb
        self._question = question
        self._refusal = refusal
        self._work = work

    def body(self) -> ComposeResult:
        yield Static(Text(one_line(self._question)))
        with Horizontal(classes="buttons"):
            yield Button(self.heading, id="yes", compact=True)
            yield Button(self._refusal, id="no", compact=True)

    def action_agree(self) -> None:
        self.attempt(self._work)

    def on_button_pressed(self, message: Button.Pressed) -> None:
        if message.button.id == "yes":
            self.action_agree()
        else:
            self.dismiss(False)


class Ask(Dialog):
    AUTO_FOCUS = "Input"
    hint = "enter saves · esc closes"

    def __init__(self, heading: str, value: str, work: Callable[[str], object]) -> None:
        super().__init__()
        self.heading = heading
        self._value = value
        self._work = work

    def body(self) -> ComposeResult:
        yield Input(one_line(self._value), compact=True)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.attempt(lambda: self._work(message.value.strip()))
