"""A whole report: the answer and its chart, the other findings, the table, and what was run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.text import Text

from ttft_tui.analysis.answer import Answer, answer
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.figures.calls import Call
from ttft_tui.output import call_table, console, overview
from ttft_tui.output.bar_charts import Bars, time_bars, wait_bars
from ttft_tui.output.charts import Chart, charts, runs_chart
from ttft_tui.output.console import Tones
from ttft_tui.output.painter import Painter


def _picture_of(given: Answer, data: Dataset, drawn: list[Chart]) -> Bars | Chart | None:
    """Where the chart that the answer asks for has nothing to show, the waits are set side by side."""
    if given.view == "time_spent":
        return time_bars(data)
    if given.view == "targets":
        return wait_bars(data.grouped_by(["target"]))
    if given.view == "models":
        return wait_bars(data.grouped_by(["model"]))
    if given.view == "runs":
        return runs_chart(data) or wait_bars(data)
    asked_for = [chart for chart in drawn if chart.view == given.view]
    return asked_for[0] if asked_for else wait_bars(data)


@dataclass
class Report:
    """Working it out is slow and can be done on any thread. Rendering it is quick.

    `picture` is the one chart that shows the answer. `findings` and `charts` are all there are, the answer's too.
    """

    data: Dataset
    provenance: str
    columns: list[overview.Column]
    findings: list[Finding]
    charts: list[Chart]
    calls: list[Call]
    answer: Answer
    picture: Bars | Chart | None

    @classmethod
    def of(cls, data: Dataset, with_charts: bool = True) -> "Report":
        found = findings(data)
        given = answer(data, found)
        drawn = charts(data) if with_charts else []
        return cls(
            data=data,
            provenance=overview.provenance(data),
            columns=overview.columns(data),
            findings=found,
            charts=drawn,
            calls=data.calls,
            answer=given,
            picture=_picture_of(given, data, drawn) if with_charts else None,
        )

    @property
    def other_findings(self) -> list[Finding]:
        return self.answer.leaves(self.findings)

    @property
    def other_charts(self) -> list[Chart]:
        return [chart for chart in self.charts if chart is not self.picture]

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
        """The other charts come last, and grow into what `height` leaves of a screen.

        If that is too little, they keep a readable size and run beyond it. A report that `must_fit` leaves out the
        answer's evidence, and its charts shrink or are left out.
        """
        painter = Painter(width, tones, colors, plain)
        parts = console.answer_lines(self.answer, tones, wrap)
        if self.picture:
            room = height - console.height_of(Group(*parts), width) if must_fit else None
            parts += painter.picture(self.picture, room)
        if self.answer.evidence and not must_fit:
            if self.picture:
                parts.append(Text())
            parts += console.evidence_lines(self.answer, tones, wrap)
        parts += self._rest(width, tones, wrap)
        yield from parts
        if self.other_charts:
            spare_rows = height - console.height_of(Group(*parts), width)
            yield from painter.charts(self.other_charts, spare_rows, must_fit)

    def _rest(self, width: int, tones: Tones, wrap: bool) -> list[RenderableType]:
        parts: list[RenderableType] = []
        if self.other_findings:
            parts += [Text(), *console.findings_list(self.other_findings, tones, wrap)]
        if self.calls:
            parts += [Text(), *call_table.timeline(self.calls, width, tones)]
        if self.data.groups:
            parts += [Text(), console.summary_table(self.data, width, tones, self.columns)]
        return [*parts, Text(), Text(self.provenance, tones["muted"])]
