"""A whole report: the answer and its chart, the other findings, the table, and what was run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from ttft_tui.analysis.answer import Answer, answer, answer_of_comparison
from ttft_tui.analysis.checks import Check, slowdown
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.core.text import one_line
from ttft_tui.figures.calls import Call
from ttft_tui.output import call_table, console, overview
from ttft_tui.output.bar_charts import Bars, compared_bars, time_bars, wait_bars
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


class Side(NamedTuple):
    """A table, and what was run for it. A comparison has two, each with a `heading`."""

    heading: str
    data: Dataset
    provenance: str
    columns: list[overview.Column]

    @classmethod
    def of(cls, data: Dataset, word: str = "") -> "Side":
        heading = f"{word}: {overview.title(data)}" if word else ""
        return cls(heading, data, overview.provenance(data), overview.columns(data))


@dataclass
class Report:
    """Working it out is slow and can be done on any thread. Rendering it is quick.

    `picture` is the one chart that shows the answer. `findings` and `charts` are all there are, the answer's too.
    `own_title` is one that the user gave.
    """

    sides: list[Side]
    findings: list[Finding]
    charts: list[Chart]
    calls: list[Call]
    answer: Answer
    picture: Bars | Chart | None
    checks: list[Check]
    own_title: str | None

    @classmethod
    def of(
        cls, data: Dataset, with_charts: bool = True, checks: Sequence[Check] = (), title: str | None = None
    ) -> "Report":
        found = findings(data)
        given = answer(data, found)
        drawn = charts(data) if with_charts else []
        return cls(
            sides=[Side.of(data)],
            findings=found,
            charts=drawn,
            calls=data.calls,
            answer=given,
            picture=_picture_of(given, data, drawn) if with_charts else None,
            checks=list(checks),
            own_title=title,
        )

    @classmethod
    def of_comparison(cls, before: Dataset, after: Dataset, check: bool = False, title: str | None = None) -> "Report":
        comparison = compare(before, after)
        return cls(
            sides=[Side.of(before, "Before"), Side.of(after, "After")],
            findings=comparison.findings,
            charts=[],
            calls=[],
            answer=answer_of_comparison(before, after, comparison),
            picture=compared_bars(before, after),
            checks=[Check("compare", slowdown(comparison))] if check else [],
            own_title=title,
        )

    @property
    def data(self) -> Dataset:
        """In a comparison, the later side's."""
        return self.sides[-1].data

    @property
    def played(self) -> Dataset | None:
        """What a player shows side by side. None for two periods, which no one timeline holds."""
        before = self.sides[0].data
        after = self.data
        if before is after:
            return after
        if before.period != after.period:
            return None
        return Dataset([*before.parts, *after.parts], after.period, budget=after.budget)

    @property
    def provenance(self) -> str:
        return " ".join(
            f"{side.heading}. {side.provenance}" if side.heading else side.provenance for side in self.sides
        )

    @property
    def title(self) -> str:
        names = dict.fromkeys(overview.title(side.data) for side in self.sides)
        return one_line(self.own_title or " to ".join(names))

    @property
    def failed_checks_first(self) -> list[Check]:
        return sorted(self.checks, key=attrgetter("passed"))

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
        parts = [*self._opening(tones, wrap), *console.answer_lines(self.answer, tones, wrap)]
        if self.picture:
            room = height - console.height_of(Group(*parts), width) if must_fit else None
            parts += painter.picture(self.picture, room)
        if (self.answer.evidence or self.answer.told) and not must_fit:
            if self.picture:
                parts.append(Text())
            parts += console.evidence_lines(self.answer, tones, wrap)
        parts += self._rest(width, tones, wrap)
        yield from parts
        if self.other_charts:
            spare_rows = height - console.height_of(Group(*parts), width)
            yield from painter.charts(self.other_charts, spare_rows, must_fit)

    def _opening(self, tones: Tones, wrap: bool) -> list[RenderableType]:
        parts: list[RenderableType] = []
        if self.own_title:
            parts += [Text(self.title, "bold"), Text()]
        if self.checks:
            parts += [*console.check_lines(self.failed_checks_first, tones, wrap), Text()]
        return parts

    def _rest(self, width: int, tones: Tones, wrap: bool) -> list[RenderableType]:
        parts: list[RenderableType] = []
        if self.other_findings:
            parts += [Text(), *console.findings_list(self.other_findings, tones, wrap)]
        if self.calls:
            parts += [Text(), *call_table.timeline(self.calls, width, tones)]
        for side in self.sides:
            if side.heading:
                parts += [Text(), Text(side.heading, "bold")]
            if side.data.groups:
                parts += [Text(), console.summary_table(side.data, width, tones, side.columns)]
            parts += [Text(), Text(side.provenance, tones["muted"])]
        return parts
