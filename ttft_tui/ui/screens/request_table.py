"""The rows and columns of the Requests page."""

from collections.abc import Callable
from functools import partial

from ttft_tui.analysis.changes import Changes
from ttft_tui.analysis.dataset import CASE, Dataset, show_case
from ttft_tui.core.budget import Metric
from ttft_tui.core.fitting import ESSENTIAL
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import ANSWER_IN_LIST, show_time
from ttft_tui.output.call_bars import Window, show_gap
from ttft_tui.replay.clip import Clip
from ttft_tui.ui.base import Host
from ttft_tui.ui.lines import Line
from ttft_tui.ui.widgets.call_strip import painted
from ttft_tui.ui.widgets.listing import Cell, Field
from ttft_tui.ui.widgets.sent_lines import Sent
from ttft_tui.ui.widgets.waterfall import waterfall

NUMBER_TITLE = "#"
NARROWEST_TARGET = 7
WIDEST_TARGET = 22
# One stall must not shrink every other bar to nothing, so the bars span at most this many times the p90.
SPAN_IN_P90S = 3
# Whether any row has a note is judged from this many, so that a huge recording opens at once.
ROWS_SEARCHED = 2000

InSight = Callable[[], list[Clip]]


class RequestTable:
    """Making one reads every record, so do that off the event loop."""

    def __init__(self, data: Dataset) -> None:
        self.parts = [part for part in data.parts if part.records]
        self.clips = [Clip(record, part, index) for part in self.parts for index, record in enumerate(part.records)]
        self._data = data
        self._colors = {label: place for place, label in enumerate(data.targets)}
        self._varying = [name for name in data.varying if name in CASE]
        self._span_ns = _span_ns(data)
        self._calls = {call.request: call for call in data.calls}
        self._changes = Changes(data.records, data.parts[0].requests) if data.calls else None

    def color(self, clip: Clip) -> int:
        return self._colors.get(clip.record.target, 0)

    def sent(self, clip: Clip) -> Sent | None:
        """What a tapped call asked, and how that differs from the call before."""
        if self._changes is None:
            return None
        return Sent(clip.part.requests.of(clip.record.request), self._changes.of(clip.record))

    def fields(self, app: Host, in_sight: InSight) -> list[Field[Clip]]:
        fields = [self._number_field()]
        if len(self._data.names) > 1:
            fields.append(_recording_field())
        fields += [_time_field(), self._target_field()]
        if self._data.has_conversations:
            fields.append(_turn_field())
        if self._varying:
            fields.append(self._case_field())
        if self._calls:
            fields.append(self._gap_field())
        fields += [
            self._wait_field("token", "ttft", rank=ESSENTIAL),
            self._wait_field("answer", "first_answer", rank=2),
            self._wait_field("total", "total", rank=1),
            _pace_field(),
        ]
        if self._calls:
            fields.append(Field("timeline", width=20, paint=partial(self._paint_call, app, in_sight), grows=True))
        else:
            fields.append(Field("waterfall", width=12, paint=partial(self._paint_bar, app), grows=True))
        if self._has_notes():
            fields.append(_notes_field())
        return fields

    def _number_field(self) -> Field[Clip]:
        digits = len(str(len(self.clips)))
        return Field(
            NUMBER_TITLE,
            width=digits + 1,  # and the arrow that shows the order
            cell=lambda clip: (str(clip.record.request), "muted"),
            order=lambda clip: clip.record.request,
            right=True,
        )

    def _target_field(self) -> Field[Clip]:
        longest = max(map(len, self._data.targets), default=0)
        return Field(
            "target",
            width=min(max(NARROWEST_TARGET, longest), WIDEST_TARGET),
            cell=lambda clip: (one_line(clip.record.target), self.color(clip)),
            order=lambda clip: clip.record.target,
        )

    def _case_field(self) -> Field[Clip]:
        def case(clip: Clip) -> str:
            values = {name: getattr(clip.record, name) for name in self._varying}
            return one_line(show_case(values, self._varying))

        return Field("case", width=14, cell=lambda clip: (case(clip), "muted"), order=case, rank=3)

    def _wait_field(self, title: str, metric: Metric, rank: int) -> Field[Clip]:
        budget = self._data.budget

        def wait(clip: Clip) -> int | None:
            wait_ns, _ = metrics.wait(clip.record, metric)
            return wait_ns

        def cell(clip: Clip) -> Cell:
            wait_ns, censored = metrics.wait(clip.record, metric)
            over_budget = metric == budget.metric and metrics.within(clip.record, budget) is False
            return show_duration(wait_ns, censored), "warn" if over_budget else "text"

        return Field(title, width=8, cell=cell, order=wait, rank=rank, right=True)

    def _paint_bar(self, app: Host, clip: Clip, width: int, here: bool) -> Line:
        record = clip.record
        marks = metrics.phases(record)
        return waterfall(
            marks, self._span_ns, width, self.color(clip), app.palette, metrics.failed(record), here, ANSWER_IN_LIST
        )

    def _gap_field(self) -> Field[Clip]:
        return Field(
            "gap",
            width=7,
            cell=lambda clip: (show_gap(self._calls[clip.record.request]), "warn"),
            order=lambda clip: self._calls[clip.record.request].gap_ns,
            right=True,
        )

    def _paint_call(self, app: Host, in_sight: InSight, clip: Clip, width: int, here: bool) -> Line:
        """The axis spans the rows in sight, so that a long tap's calls do not shrink to nothing."""
        window = Window.around([self._calls[one.record.request] for one in in_sight()])
        return painted(window.bar(self._calls[clip.record.request], width), self.color(clip), app.palette, here)

    def _has_notes(self) -> bool:
        any_failed = any(group.tally.failed or group.tally.unusable for group in self._data.groups)
        return any_failed or any(_notes(clip) for clip in self.clips[:ROWS_SEARCHED])


def _span_ns(data: Dataset) -> float:
    """The time that a whole bar stands for. It is never zero, as bars are drawn as shares of it."""
    ends = Sample(record.end_ns for record in data.records)
    longest_ns = ends.percentile(1).value or 1
    p90_ns = ends.percentile(0.9).value or 1
    return min(longest_ns, SPAN_IN_P90S * p90_ns)


def _recording_field() -> Field[Clip]:
    return Field(
        "recording",
        width=18,
        cell=lambda clip: (one_line(clip.part.name), "muted"),
        order=lambda clip: clip.part.name,
        rank=1,
    )


def _turn_field() -> Field[Clip]:
    """As in 2.5.1, for the first step of conversation 2's fifth turn."""

    def place(clip: Clip) -> tuple[int | None, ...] | None:
        record = clip.record
        return None if record.conversation is None else (record.conversation, record.turn, record.step)

    def cell(clip: Clip) -> Cell:
        return ".".join(map(str, place(clip) or ())), "muted"

    return Field("turn", width=8, cell=cell, order=place, rank=2)


def _time_field() -> Field[Clip]:
    return Field(
        "time",
        width=8,
        cell=lambda clip: (show_time(clip.record.started_at, "%H:%M:%S"), "muted"),
        order=lambda clip: clip.record.started_at,
        rank=6,
    )


def _pace_field() -> Field[Clip]:
    def pace(clip: Clip) -> float | None:
        return metrics.tokens_per_s(clip.record.tpot_ns)

    def cell(clip: Clip) -> Cell:
        rate = pace(clip)
        return "–" if rate is None else f"{rate:,.0f}", "text"

    return Field("tok/s", width=6, cell=cell, order=pace, rank=5, right=True)


def _notes_field() -> Field[Clip]:
    def cell(clip: Clip) -> Cell:
        return _notes(clip), "bad" if metrics.failed(clip.record) or clip.record.unusable else "muted"

    # A row that is ordered by None comes last, whichever way the list is sorted.
    return Field("notes", width=10, cell=cell, order=lambda clip: _notes(clip) or None, rank=1)


def _notes(clip: Clip) -> str:
    record = clip.record
    notes: list[str] = []
    if record.status != "ok":
        notes.append(record.status)
    if record.unusable:
        notes.append("unusable")
    notes += [flag for flag in record.flags if flag != "simulated"]  # the top bar says that
    return " ".join(notes)
