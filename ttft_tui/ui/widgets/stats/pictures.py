"""The page's charts, each in its frame."""

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from ttft_tui.core.fitting import split_evenly
from ttft_tui.output import bar_cells, plots
from ttft_tui.output.bar_charts import Bars
from ttft_tui.output.charts import Chart
from ttft_tui.ui.lines import Line
from ttft_tui.ui.widgets.canvas import blank_lines
from ttft_tui.ui.widgets.stats.sections import Framing

# Inside a frame: the fewest rows in which a plot can be read, and those in which it is comfortable.
LEAST_PLOT_ROWS = 8
GOOD_PLOT_ROWS = 11
# More bars than these give way to the table and the findings.
MOST_BARS_NEEDED = 6
MOST_BARS_WANTED = 12
# A legend takes no more of a chart's rows.
MOST_LEGEND_ROWS = 2


def rows_for(picture: Bars | Chart) -> tuple[int, int]:
    """Inside its frame, how many it needs and how many it would like."""
    if isinstance(picture, Chart):
        return LEAST_PLOT_ROWS, GOOD_PLOT_ROWS
    count = len(picture.rows)
    needed = bar_cells.HEADING_ROWS + min(count, MOST_BARS_NEEDED)
    return needed, bar_cells.rows_needed(picture) - max(0, count - MOST_BARS_WANTED)


class Pictures:
    """`plain` is for a screen without colour."""

    def __init__(self, framing: Framing, plain: bool) -> None:
        self._framing = framing
        self._ink = framing.ink
        self._plain = plain
        self._console = Console()

    def draw(self, picture: Bars | Chart, width: int, height: int) -> list[Line]:
        if isinstance(picture, Bars):
            return self._bars(picture, width, height)
        return self._plot(picture, width, height)

    def in_a_row(self, charts: list[Chart], width: int, height: int) -> list[Line]:
        spans = split_evenly(width, len(charts))
        sections = [self._plot(chart, len(span), height) for chart, span in zip(charts, spans, strict=True)]
        return self._framing.side_by_side(sections)

    def _bars(self, bars: Bars, width: int, height: int) -> list[Line]:
        framing = self._framing
        room = height - framing.rows
        drawn = bar_cells.draw(bars, width - framing.columns, room)
        body = [[Segment(text, self._ink(role)) for text, role in line] for line in drawn]
        above = blank_lines((room - len(body)) // 2)
        legend = bar_cells.legend(bars)
        note = [Segment(legend, self._ink("muted"))] if legend else []
        return framing.around(above + body, bars.title, note, width, height)

    def _plot(self, chart: Chart, width: int, height: int) -> list[Line]:
        """Its legend is set into the frame if there is room for it there."""
        framing = self._framing
        colors = self._ink.colors.series
        inner = width - framing.columns
        note = self._line(plots.legend(chart, colors, self._plain))
        below: list[Line] = []
        if not framing.has_room_for(chart.title, note, width):
            note = []
            legend = plots.legend(chart, colors, self._plain, width=inner)
            below = [self._line(line) for line in legend.wrap(self._console, inner)][:MOST_LEGEND_ROWS]
        rows = height - framing.rows - len(below)
        muted = self._ink.color("muted")
        plot = plots.draw(chart, width=inner, height=rows, colors=colors, ink=muted, plain=self._plain, framed=False)
        body = [self._line(line) for line in plot.split("\n")]
        return framing.around(body + below, chart.title, note, width, height)

    def _line(self, text: Text) -> Line:
        return list(Segment.apply_style(text.render(self._console), self._ink("muted")))
