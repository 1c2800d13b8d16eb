"""The Stats page: the summary, the findings and the charts."""

from rich.console import Group, RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.output.reporting import Report
from ttft_tui.ui.base import host
from ttft_tui.ui.screens.page import DataPage

# The stylesheet's padding and the scroll bar.
MARGINS = 4
ROWS_PER_STEP = 2
# Rows that stay in sight when a page is turned, so that the reader keeps their place.
OVERLAP = 2


class StatsPage(DataPage):
    _report: Report | None = None

    def compose(self) -> ComposeResult:
        self._body = Static()
        self._scroll = VerticalScroll(self._body, can_focus=False)
        yield self._scroll

    def prepare(self, data: Dataset) -> None:
        self._prepared = Report.of(data)

    def show(self, data: Dataset | None) -> None:
        self._report = self._prepared if data else None
        self._body.update(self._content())

    def on_resize(self) -> None:
        self._body.update(self._content())

    def _content(self) -> RenderableType:
        app = host(self)
        palette = app.palette
        if self._report is None or self.size.width == 0:
            return Text("\nFigures appear here once a request has finished.", palette.color("muted"), justify="center")
        width = self.size.width - MARGINS
        return Group(*self._report.render(width, self.size.height, palette.tones, palette.colors.series, app.no_color))

    def do_move(self, step: int, pages: bool) -> None:
        rows = self.size.height - OVERLAP if pages else ROWS_PER_STEP
        self._scroll.scroll_relative(y=step * rows, animate=False)
