"""Small dialogs. Each does its work itself, so that a failure shows in it and nothing typed is lost."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from ttft_tui.core.errors import TtftError
from ttft_tui.core.text import one_line


class Dialog(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss(False)")]
    heading = ""
    hint = "esc closes"

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self._problem = Static(classes="problem")
        self._problem.display = False
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = Text(self.heading), Text(self.hint)
            yield from self.body()
            yield self._problem

    def complain(self, problem: object) -> None:
        self._problem.update(Text(one_line(str(problem))))
        self._problem.display = bool(problem)

    def attempt(self, work: Callable[[], object]) -> None:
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

    def __init__(self, question: str, verb: str, work: Callable[[], object]) -> None:
        super().__init__()
        self._question, self.heading, self._work = question, verb, work

    def body(self) -> ComposeResult:
        yield Static(Text(one_line(self._question)))
        yield Horizontal(
            Button(self.heading, id="yes", compact=True), Button("Keep", id="no", compact=True), classes="buttons"
        )

    def action_agree(self) -> None:
        self.attempt(self._work)

    def on_button_pressed(self, message: Button.Pressed) -> None:
        self.action_agree() if message.button.id == "yes" else self.dismiss(False)


class Ask(Dialog):
    AUTO_FOCUS = "Input"
    hint = "enter saves · esc closes"

    def __init__(self, heading: str, value: str, work: Callable[[str], object]) -> None:
        super().__init__()
        self.heading, self._value, self._work = heading, value, work

    def body(self) -> ComposeResult:
        yield Input(one_line(self._value), compact=True)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        self.attempt(lambda: self._work(message.value.strip()))
