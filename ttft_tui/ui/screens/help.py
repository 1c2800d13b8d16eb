"""The help dialog: how to read a pane, and every key."""

from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Static

from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import SCOPES, show_key
from ttft_tui.ui.screens.dialogs import Dialog

READING = {
    "0.88 s": "The stopwatch runs until the first token, then freezes.",
    "┊": "Reasoning. The answer follows below it.",
    "spread": "All waits, on a log scale that panes share. ┊ is the budget.",
    "recent": "The latest waits, in order. × never got there.",
    "p95 ✓ ✗": "Do 95% of requests keep the budget? Filled once sure.",
}
ALWAYS = {"ctrl+p": "The command palette", "ctrl+q": "Quit, from anywhere"}


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [("question_mark,q", "dismiss(False)")]
    AUTO_FOCUS = "VerticalScroll"
    heading = "Help"
    hint = "↑ ↓ scroll · esc closes"

    def __init__(self, first: tuple[str, ...]) -> None:
        super().__init__()
        self._first = first

    def _section(self, title: str, rows: dict[str, str]) -> ComposeResult:
        palette = host(self).palette
        table = Table.grid(padding=(0, 2))
        table.add_column(width=9, justify="right", style=f"bold {palette.color('accent')}")
        for key, words in rows.items():
            table.add_row(Text(key), Text(words))
        yield Static(title, classes="section")
        yield Static(table)

    def body(self) -> ComposeResult:
        actions = host(self).actions.values()
        sections = {"Reading a pane": READING}
        for scope in sorted(SCOPES, key=lambda scope: scope not in self._first):
            rows = {" ".join(map(show_key, a.keys.split(","))): a.help for a in actions if a.within(scope)}
            sections[SCOPES[scope]] = rows | (ALWAYS if scope == "all" else {})
        titles = list(sections)
        half = 3 if self.app.size.width >= 130 else len(titles)
        self.set_class(half < len(titles), "wide")
        with VerticalScroll():
            for column in filter(None, (titles[:half], titles[half:])):
                with Vertical():
                    for title in column:
                        yield from self._section(title, sections[title])
