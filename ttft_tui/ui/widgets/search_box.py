"""The Library's top line: what is searched for, and how much was found."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Static

LONGEST_SEARCH = 200


class SearchBox(Horizontal):
    """Enter and Esc both leave it, and keep what was typed."""

    DEFAULT_CSS = """
    SearchBox { height: 1; margin: 0 1; background: $surface; }
    SearchBox #search-key { width: auto; padding-left: 1; color: $text-muted; text-style: bold; }
    SearchBox:focus-within #search-key { color: $accent; }
    SearchBox Input { width: 1fr; min-width: 12; }
    SearchBox #search-status { width: auto; padding-right: 1; text-wrap: nowrap; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "leave")]

    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = Static(Text(key), id="search-key")
        self._status = Static(id="search-status")
        self._said = Text()
        self.input = Input(compact=True, max_length=LONGEST_SEARCH, select_on_focus=False)

    def compose(self) -> ComposeResult:
        yield from (self._key, self.input, self._status)

    def say(self, status: Text) -> None:
        if status != self._said:
            self._said = status
            self._status.update(status)

    def action_leave(self) -> None:
        self.screen.set_focus(None)

    def on_input_submitted(self) -> None:
        self.action_leave()
