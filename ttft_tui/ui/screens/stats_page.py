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
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        app = host(self)
        content: RenderableType = Text(
            "\nFigures appear here once a request has finished.", app.palette.color("muted"), justify="center"
        )
        if self._report and self.size.width:
            width, height = self.size.width - 4, self.size.height
            content = Group(
                *self._report.render(width, height, app.palette.tones, app.palette.colors.series, app.no_color)
            )
        self._body.update(content)

    def do_move(self, step: int, pages: bool) -> None:
        self._scroll.scroll_relative(y=step * (self.size.height - 2 if pages else 2), animate=False)
