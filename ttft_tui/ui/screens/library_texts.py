"""What the Library says of the recordings that are chosen. It loads polars, and working it out is slow."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.analysis.answer import Answer, answer_of_comparison
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.core.errors import UsageError
from ttft_tui.core.text import one_line
from ttft_tui.output import console, overview, plots
from ttft_tui.output.axes import Axis
from ttft_tui.output.charts import Chart, charts
from ttft_tui.output.reporting import Report
from ttft_tui.recording import library
from ttft_tui.recording.store import Stored
from ttft_tui.ui.palette import Palette

CHARTS_SIDE_BY_SIDE_FROM = 110
BETWEEN_CHARTS = 2
# A blank line, the title and the legend.
ABOVE_CHART = 3
LOWEST_CHART = 11
TALLEST_CHART = 30


class Readable(Protocol):
    def render(self, width: int, height: int, palette: Palette, plain: bool) -> Iterator[RenderableType]: ...


@dataclass
class Summary:
    report: Report

    def render(self, width: int, height: int, palette: Palette, plain: bool) -> Iterator[RenderableType]:
        return self.report.render(width, height, palette.tones, palette.colors.series, plain, must_fit=True)


@dataclass
class _Side:
    title: str
    data: Dataset
    provenance: str
    columns: list[overview.Column]
    chart: Chart | None

    @classmethod
    def of(cls, word: str, data: Dataset) -> "_Side":
        return cls(
            title=f"{word}: {one_line(data.names[0])}",
            data=data,
            provenance=overview.provenance(data),
            columns=overview.columns(data),
            chart=next(iter(charts(data)), None),
        )


def _spanning(old: Axis, new: Axis) -> Axis:
    scale = new.scale._replace(low=min(old.scale.low, new.scale.low), high=max(old.scale.high, new.scale.high))
    ticks = sorted({*old.ticks, *new.ticks})
    return new._replace(scale=scale, ticks=tuple(ticks))


def _on_shared_axes(before: Chart, after: Chart) -> list[Chart]:
    """Two charts of the same thing are only worth setting side by side if they have one scale."""
    if before.title != after.title:
        return [before, after]
    x = _spanning(before.x, after.x)
    y = _spanning(before.y, after.y)
    return [
        chart._replace(x=x._replace(budget=chart.x.budget), y=y._replace(budget=chart.y.budget))
        for chart in (before, after)
    ]


@dataclass
class Changes:
    """What changed from one run to another, and then each of them."""

    answer: Answer
    findings: list[Finding]
    before: _Side
    after: _Side

    @classmethod
    def of(cls, before: list[Stored], after: list[Stored]) -> "Changes":
        old, new = Dataset(before), Dataset(after)
        comparison = compare(old, new)
        answer = answer_of_comparison(old, new, comparison)
        return cls(answer, answer.leaves(comparison.findings), _Side.of("Before", old), _Side.of("After", new))

    def render(self, width: int, height: int, palette: Palette, plain: bool) -> Iterator[RenderableType]:
        tones = palette.tones
        parts = [*console.answer_lines(self.answer, tones), *console.evidence_lines(self.answer, tones)]
        if self.findings:
            parts += [Text(), *console.findings_list(self.findings, tones)]
        for side in (self.before, self.after):
            heading = Text.assemble((f"{side.title}. ", "bold"), (side.provenance, tones["muted"]))
            parts += [Text(), heading, console.summary_table(side.data, width, tones, side.columns)]
        yield from parts
        spare_rows = height - console.height_of(Group(*parts), width)
        yield from self._charts(width, spare_rows, palette, plain)

    def _charts(self, width: int, spare_rows: int, palette: Palette, plain: bool) -> Iterator[RenderableType]:
        if not (self.before.chart and self.after.chart):
            return
        across = 2 if width >= CHARTS_SIDE_BY_SIDE_FROM else 1
        chart_width = (width - BETWEEN_CHARTS * (across - 1)) // across
        down = 2 // across
        chart_height = min(max(LOWEST_CHART, spare_rows // down - ABOVE_CHART), TALLEST_CHART)
        both = _on_shared_axes(self.before.chart, self.after.chart)
        # A target has one colour in both charts.
        names = list(dict.fromkeys(name for chart in both for name in chart.series))
        ink = palette.color("muted")
        cells = []
        for word, chart in zip(("Before", "After"), both, strict=True):
            colors = [palette.color(names.index(name)) for name in chart.series]
            plot = plots.draw(chart, width=chart_width, height=chart_height, colors=colors, ink=ink, plain=plain)
            legend = plots.legend(chart, colors, plain, width=chart_width)
            cells.append(Group(Text(f"\n{word}: {chart.title}", "bold"), legend, plot))
        grid = Table.grid(padding=(0, BETWEEN_CHARTS))
        for first in range(0, len(cells), across):
            grid.add_row(*cells[first : first + across])
        yield grid


def _by_recording(parts: list[Stored]) -> list[list[Stored]]:
    """Oldest first."""
    names = dict.fromkeys(part.name for part in parts)
    recordings = [[part for part in parts if part.name == name] for name in names]
    return sorted(recordings, key=lambda own: own[0].info.started_at)


def changes(one: str, other: str) -> Changes:
    """From the older to the newer."""
    recordings = _by_recording(library.open_all([one, other]))
    if len(recordings) != 2:
        raise UsageError("These two are links to the same recording. Mark two that differ.")
    return Changes.of(*recordings)


def preview(chosen: list[str]) -> Readable:
    """Of two recordings that share a target, it says what changed."""
    if len(chosen) == 2:
        with contextlib.suppress(UsageError):  # they have nothing in common
            return changes(*chosen)
    return Summary(Report.of(Dataset(library.open_all(chosen))))
