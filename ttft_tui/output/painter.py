"""Charts as Rich renderables, with their titles and legends."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.core.fitting import divide_up
from ttft_tui.output import bar_cells, console, plots
from ttft_tui.output.bar_charts import Bars
from ttft_tui.output.charts import Chart
from ttft_tui.output.console import Tones

TWO_ACROSS_FROM_WIDTH = 110
BETWEEN_CHARTS = 2
TITLE_ROWS = 2  # a blank line, and the title
# A chart's height: the least that is comfortable to read, the least worth squeezing in, and the most that helps.
READABLE_HEIGHT = 13
SQUEEZED_HEIGHT = 9
TALLEST = 30
# plotext needs a colour's numbers, which a terminal's own "dim" does not have.
GREY = "#8a8a8a"


@dataclass
class Painter:
    """`plain` is for a screen without colour."""

    width: int
    tones: Tones
    colors: Sequence[str]
    plain: bool

    def picture(self, picture: Bars | Chart, room: int | None) -> list[RenderableType]:
        """With no `room` given, it takes what it needs."""
        if isinstance(picture, Bars):
            return self._bars(picture, TALLEST if room is None else room - TITLE_ROWS)
        legend = plots.legend(picture, self.colors, self.plain, self.width)
        height = READABLE_HEIGHT
        if room is not None:
            height = min(height, room - TITLE_ROWS - console.height_of(legend, self.width))
        if height < SQUEEZED_HEIGHT:
            return []
        return [self._titled(picture, self.width, height), legend]

    def _bars(self, bars: Bars, room: int) -> list[RenderableType]:
        if room <= bar_cells.HEADING_ROWS:
            return []
        title = Text.assemble((f"\n{bars.title}", "bold"))
        if legend := bar_cells.legend(bars):
            title.append(f"   {legend}", self.tones["muted"])
        lines = []
        for runs in bar_cells.draw(bars, self.width, min(room, bar_cells.rows_needed(bars))):
            lines.append(Text.assemble(*[(text, self._style(role)) for text, role in runs], no_wrap=True))
        return [title, *lines]

    def _style(self, role: str | int) -> str:
        return self.colors[role % len(self.colors)] if isinstance(role, int) else self.tones[role]

    def _titled(self, chart: Chart, width: int, height: int) -> Group:
        ink = self.tones["muted"] if self.tones["muted"].startswith("#") else GREY
        plot = plots.draw(chart, width=width, height=height, colors=self.colors, ink=ink, plain=self.plain)
        return Group(Text(f"\n{chart.title}", "bold"), plot)

    def charts(self, drawn: list[Chart], spare_rows: int, must_fit: bool) -> list[RenderableType]:
        legend = plots.legend(drawn[0], self.colors, self.plain, self.width)
        spare_rows -= console.height_of(Group(Text(), legend), self.width)
        across = min(len(drawn), 2 if self.width >= TWO_ACROSS_FROM_WIDTH else 1)
        down = divide_up(len(drawn), across)
        width = (self.width - BETWEEN_CHARTS * (across - 1)) // across
        height = min(TALLEST, spare_rows // down - TITLE_ROWS)
        if not must_fit:
            height = max(READABLE_HEIGHT, height)
        if height < SQUEEZED_HEIGHT:
            return []
        return [Text(), legend, _in_rows([self._titled(chart, width, height) for chart in drawn], across)]


def _in_rows(cells: Sequence[RenderableType], across: int) -> Table:
    grid = Table.grid(padding=(0, BETWEEN_CHARTS))
    for start in range(0, len(cells), across):
        grid.add_row(*cells[start : start + across])
    return grid
