"""What the Library shows under its list: the report on what is chosen and, given room, its trends."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal

from ttft_tui.browsing.gist import Depth
from ttft_tui.browsing.item import Item
from ttft_tui.core.errors import TtftError
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.library_reading import Reading
from ttft_tui.ui.screens.library_views import ReportSheet, TrendSheet

if TYPE_CHECKING:
    from ttft_tui.browsing.trend import Trend
    from ttft_tui.ui.screens.library_texts import Readable

TRENDS_FROM_WIDTH = 170
TRENDS_TITLE = "Runs like it"


class Preview(Horizontal):
    """It reads one choice at a time, so that the rows that the cursor only passes over are never read."""

    DEFAULT_CSS = "Preview { height: 1fr; } Preview Sheet { width: 1fr; }"

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self._reading = reading
        self._report = ReportSheet()
        self._trends = TrendSheet()
        self._trends.display = False
        self._chosen: list[Item] = []
        self._reported: list[Path] = []
        self._followed: list[Path] = []
        self._is_working = False

    def compose(self) -> ComposeResult:
        app = host(self)
        self._report.keys_for_more = f"{app.key_for('replay')}, then {app.key_for('stats')},"
        self._trends.keys_for_more = app.key_for("trend")
        yield self._report
        yield self._trends

    @property
    def _paths(self) -> list[Path]:
        return [item.path for item in self._chosen]

    @property
    def _title(self) -> str:
        if len(self._chosen) == 1:
            return self._chosen[0].name
        return " + ".join(item.title for item in self._chosen)

    def forget(self) -> None:
        """The files may have changed."""
        self._reported = []
        self._followed = []

    def follow(self, chosen: list[Item]) -> None:
        before = self._paths
        self._chosen = chosen
        if self._paths != before:
            self.forget()
            self._report.say(self._title, "Reading…")
        is_one_run = len(chosen) == 1 and not chosen[0].problem
        self._trends.display = is_one_run and self.app.size.width >= TRENDS_FROM_WIDTH
        if self._paths != self._followed:
            self._trends.say(TRENDS_TITLE, self._reading.progress(Depth.MEASURED) or "Reading…")
        self.call_after_refresh(self._work)

    def _work(self) -> None:
        if self._is_working or not (self._chosen and self._reading.can_read):
            return
        wants_trends = self._trends.display and self._paths != self._followed
        if self._paths != self._reported:
            self._read_report()
        elif wants_trends and self._reading.has_reached(Depth.MEASURED):
            self._find_trends()

    def _read_report(self) -> None:
        paths = self._paths

        def read() -> "Readable":
            from ttft_tui.ui.screens.library_texts import preview

            return preview([str(path) for path in paths])

        def done(outcome: "Readable | TtftError") -> None:
            self._is_working = False
            if paths == self._paths:
                self._reported = paths
                if isinstance(outcome, TtftError):
                    self._report.say(self._title, str(outcome), "bad")
                else:
                    self._report.present(self._title, outcome)
            self._work()

        self._is_working = True
        host(self).aside(read, done, failed=done)

    def _find_trends(self) -> None:
        item = self._chosen[0]
        items = self._reading.items

        def find() -> "list[Trend]":
            from ttft_tui.browsing.trend import trends

            return trends(item, items)

        def done(found: "list[Trend]") -> None:
            self._is_working = False
            if self._paths == [item.path]:
                self._followed = self._paths
                self._trends.plot(TRENDS_TITLE, found, item.path)
            self._work()

        self._is_working = True
        host(self).aside(find, done)
