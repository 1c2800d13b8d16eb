"""The help dialog: how to read a pane, and every key."""

from typing import ClassVar, NamedTuple

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import SCOPES
from ttft_tui.ui.screens.dialogs import Dialog

READING = {
    "0.88 s": "The stopwatch runs until the first token, then freezes.",
    "┊": "Reasoning. The answer follows below it.",
    "spread": "All waits, on a log scale that panes share. ┊ is the budget.",
    "recent": "The latest waits, in order. × never got there.",
    "p95 ✓ ✗": "Do 95% of requests keep the budget? Filled once sure.",
}
ALWAYS = {"ctrl+p": "The command palette", "ctrl+q": "Quit, from anywhere"}
KEYS_WIDTH = 9
# From this width the sections are in two columns, with this many in the first.
TWO_COLUMNS = 130
FIRST_COLUMN = 3


class Section(NamedTuple):
    title: str
    rows: dict[str, str]


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [("question_mark,q", "dismiss(False)")]
    AUTO_FOCUS = "VerticalScroll"
    heading = "Help"
    hint = "↑ ↓ scroll · esc closes"

    def __init__(self, in_force: tuple[str, ...]) -> None:
        """The scopes that are in force come first."""
        super().__init__()
        self._scopes = [scope for scope in SCOPES if scope in in_force]
        self._scopes += [scope for scope in SCOPES if scope not in in_force]

    def body(self) -> ComposeResult:
        sections = [Section("Reading a pane", READING), *map(self._keys_of, self._scopes)]
        wide = self.app.size.width >= TWO_COLUMNS
        self.set_class(wide, "wide")
        columns = [sections[:FIRST_COLUMN], sections[FIRST_COLUMN:]] if wide else [sections]
        with VerticalScroll():
            for column in columns:
                with Vertical():
                    for section in column:
                        yield Static(section.title, classes="section")
                        yield Static(self._table(section.rows))

    def _keys_of(self, scope: str) -> Section:
        actions = [action for action in host(self).actions.values() if action.within(scope)]
        rows = {" ".join(action.shown_keys): action.help for action in actions}
        if scope == "all":
            rows |= ALWAYS
        return Section(SCOPES[scope], rows)

    def _table(self, rows: dict[str, str]) -> Table:
        accent = host(self).palette.color("accent")
        table = Table.grid(padding=(0, 2))
        table.add_column(width=KEYS_WIDTH, justify="right", style=f"bold {accent}")
        for key, words in rows.items():
            table.add_row(Text(key), Text(words))
        return table
