"""The whole report for a terminal: the summary, the findings and the charts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.output import console, overview, plots
from ttft_tui.output.charts import Chart, charts
from ttft_tui.output.console import Tones

TWO_ACROSS = 110


@dataclass
class Report:
    """Working it out is slow and can be done on any thread. Rendering it is quick."""

    data: Dataset
    provenance: str
    columns: list[overview.Column]
    findings: list[Finding]
    charts: list[Chart]

    @classmethod
    def of(cls, data: Dataset, with_charts: bool = True) -> "Report":
        return cls(
            data, overview.provenance(data), overview.columns(data), findings(data), charts(data) if with_charts else []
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
        """Charts grow into what `height` leaves of a screen, and beyond that keep a readable size."""
        parts: list[RenderableType] = [Text(self.provenance, tones["muted"])]
        if self.data.groups:
            parts += [Text(), console.summary_table(self.data, width, tones, self.columns)]
        if self.findings:
            parts += [Text(), *console.findings_list(self.findings, tones, wrap)]
        yield from parts
        if not self.charts:
            return
        across = 2 if width >= TWO_ACROSS else 1
        rows = -(-len(self.charts) // across)
        legend = plots.legend(self.charts[0], colors, plain)
        spare = height - console.height_of(Group(*parts, legend), width) - 1
        if must_fit and spare // rows < 11:
            return
        size = (width - 2 * (across - 1)) // across, min(30, max(0 if must_fit else 13, spare // rows - 2))
        ink = tones["muted"] if tones["muted"].startswith("#") else "#8a8a8a"
        grid = Table.grid(padding=(0, 2))
        drawn = [
            Group(Text(f"\n{chart.title}", "bold"), plots.draw(chart, *size, colors, ink, plain))
            for chart in self.charts
        ]
        for start in range(0, len(drawn), across):
            grid.add_row(*drawn[start : start + across])
        yield from (Text(), legend, grid)
