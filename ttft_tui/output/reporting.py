"""The whole report for a terminal: the summary, the findings and the charts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.core.fitting import divide_up
from ttft_tui.figures.calls import Call
from ttft_tui.output import call_table, console, overview, plots
from ttft_tui.output.charts import Chart, charts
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
class Report:
    """Working it out is slow and can be done on any thread. Rendering it is quick."""

    data: Dataset
    provenance: str
    columns: list[overview.Column]
    findings: list[Finding]
    charts: list[Chart]
    calls: list[Call]

    @classmethod
    def of(cls, data: Dataset, with_charts: bool = True) -> "Report":
        return cls(
            data=data,
            provenance=overview.provenance(data),
            columns=overview.columns(data),
            findings=findings(data),
            charts=charts(data) if with_charts else [],
            calls=data.calls,
        )

    def render(
        self,
        width: int,
        height: int,
        tones: Tones,
        colors: Sequence[str],
        plain: bool,
        must_fit: bool = False,
        wrap: bool = True,
    ) -> Iterator[RenderableType]:
        """Charts grow into what `height` leaves of a screen.

        If that is too little, they keep a readable size and run beyond it. Charts that `must_fit` shrink instead, or
        are left out.
        """
        summary = self._summary(width, tones, wrap)
        yield from summary
        if not self.charts:
            return

        legend = plots.legend(self.charts[0], colors, plain)
        spare_rows = height - console.height_of(Group(*summary, Text(), legend), width)
        across = 2 if width >= TWO_ACROSS_FROM_WIDTH else 1
        down = divide_up(len(self.charts), across)
        chart_width = (width - BETWEEN_CHARTS * (across - 1)) // across
        chart_height = min(TALLEST, spare_rows // down - TITLE_ROWS)
        if not must_fit:
            chart_height = max(READABLE_HEIGHT, chart_height)
        if chart_height < SQUEEZED_HEIGHT:
            return

        ink = tones["muted"] if tones["muted"].startswith("#") else GREY
        titled = []
        for chart in self.charts:
            plot = plots.draw(chart, width=chart_width, height=chart_height, colors=colors, ink=ink, plain=plain)
            titled.append(Group(Text(f"\n{chart.title}", "bold"), plot))
        yield Text()
        yield legend
        yield _in_rows(titled, across)

    def _summary(self, width: int, tones: Tones, wrap: bool) -> list[RenderableType]:
        parts: list[RenderableType] = [Text(self.provenance, tones["muted"])]
        if self.calls:
            parts += [Text(), *call_table.timeline(self.calls, width, tones)]
        if self.data.groups:
            parts += [Text(), console.summary_table(self.data, width, tones, self.columns)]
        if self.findings:
            parts += [Text(), *console.findings_list(self.findings, tones, wrap)]
        return parts


def _in_rows(cells: Sequence[RenderableType], across: int) -> Table:
    grid = Table.grid(padding=(0, BETWEEN_CHARTS))
    for start in range(0, len(cells), across):
        grid.add_row(*cells[start : start + across])
    return grid
