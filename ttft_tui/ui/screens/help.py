"""The help dialog: what the page's figures mean, and every key."""

from bisect import bisect_left
from itertools import accumulate
from typing import ClassVar, NamedTuple

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from ttft_tui.ui import glossary
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import IN_THE_BOX, PALETTE, SCOPES
from ttft_tui.ui.screens.dialogs import Dialog

ALWAYS = {PALETTE: "The command palette", "ctrl+q": "Quit, from anywhere"}
KEYS_WIDTH = 11
# From this width the sections are in two columns.
TWO_COLUMNS = 130
# Its rows are longer, and wrap.
FIRST_COLUMN_SHARE = 0.35


class Section(NamedTuple):
    title: str
    rows: dict[str, str]


def _in_two(sections: list[Section]) -> list[list[Section]]:
    """Of about the same length."""
    lengths = list(accumulate(len(section.rows) for section in sections))
    first = bisect_left(lengths, lengths[-1] * FIRST_COLUMN_SHARE) + 1
    return [sections[:first], sections[first:]]


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [("question_mark,q", "dismiss(False)")]
    AUTO_FOCUS = "VerticalScroll"
    heading = "Help"
    hint = "↑ ↓ scroll · esc closes"

    def __init__(self, in_force: tuple[str, ...]) -> None:
        """The scopes that are in force come first."""
        super().__init__()
        self._in_force = in_force
        self._scopes = [scope for scope in SCOPES if scope in in_force]
        self._scopes += [scope for scope in SCOPES if scope not in in_force]

    def body(self) -> ComposeResult:
        sections = [*self._figures(), *map(self._keys_of, self._scopes)]
        wide = self.app.size.width >= TWO_COLUMNS
        self.set_class(wide, "wide")
        columns = _in_two(sections) if wide else [sections]
        with VerticalScroll():
            for column in columns:
                with Vertical():
                    for section in column:
                        yield Static(section.title, classes="section")
                        yield Static(self._table(section.rows))

    def _figures(self) -> list[Section]:
        """Those of the page under the dialog."""
        source = host(self).work.source
        own: dict[str, str] = {}
        if "watch" in self._in_force:
            own = glossary.WATCH
        elif "race" not in self._in_force:
            own = glossary.TABLE
        elif not (source and source.board.load):
            own = glossary.PANE
        if source and source.board.load:
            own = own | glossary.LOAD
        if source and source.board.calls:
            own = glossary.TAP | own
        return [Section("On this page", own), Section("Figures and verdicts", glossary.FIGURES)]

    def _keys_of(self, scope: str) -> Section:
        actions = [
            action for action in (*IN_THE_BOX, *host(self).actions.values()) if action.within(scope) and action.keys
        ]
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
