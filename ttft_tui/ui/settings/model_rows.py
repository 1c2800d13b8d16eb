"""The form's models: each with its reasoning, and ways to copy or remove it."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.widgets import Label

from ttft_tui.core.choices import LEVELS
from ttft_tui.core.text import one_line
from ttft_tui.planning.drafts.models import Model
from ttft_tui.ui.settings.chooser import Chooser


class ModelRow(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [("plus,equals_sign", "ask('copy')"), ("minus,delete", "ask('remove')")]

    @dataclass
    class Asked(Message):
        row: "ModelRow"
        what: str

    def __init__(self, model: Model) -> None:
        super().__init__(classes="row")
        self._model = model
        self.editor = Chooser(["", *LEVELS], model.reasoning, unset="as all")

    @property
    def model(self) -> Model:
        return self._model._replace(reasoning=self.editor.value)

    def compose(self) -> ComposeResult:
        yield Label(Text(one_line(self._model.name)), classes="model")
        yield self.editor
        yield Label("+ copy", name="copy", classes="link")
        yield Label("- remove", name="remove", classes="link")

    def action_ask(self, what: str) -> None:
        self.post_message(self.Asked(self, what))

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, Label) and event.widget.name:
            self.action_ask(event.widget.name)


def with_copy(models: list[Model], place: int) -> list[Model]:
    """The first copy races reasoning off against on, which is what a copy is mostly for."""
    model = models[place]
    is_alone = sum(other.name == model.name for other in models) == 1
    pair = [model, model]
    if is_alone and model.reasoning in ("", "off"):
        pair = [model._replace(reasoning="off"), model._replace(reasoning="medium")]
    elif is_alone:
        pair = [model._replace(reasoning="off"), model]
    return [*models[:place], *pair, *models[place + 1 :]]
