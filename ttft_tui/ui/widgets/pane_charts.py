"""The foot of a pane: its histogram and sparkline, laid out for the room."""

from dataclasses import dataclass

from rich.segment import Segment

from ttft_tui.core.units import show_duration
from ttft_tui.figures.stats import Figure
from ttft_tui.figures.tally import Entry
from ttft_tui.figures.words import ANSWER_IN_LIST, STATUSES
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, first_fitting, fit, spread
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.bar_graphs import axis, histogram, sparkline
from ttft_tui.ui.widgets.gauges import Gauges
from ttft_tui.ui.widgets.waterfall import waterfall

# A small pane has flat charts: a row each, between a title and a note.
TITLE_WIDTH = len("spread ")
NOTE_WIDTH = 11
NOTES_FROM_WIDTH = 30
AXIS_FROM_ROWS = 12

# A large pane has tall charts, side by side. They take a third of the rows that the stopwatch and their labels leave.
TALL_FROM_ROWS = 14
TALL_FROM_WIDTH = 40
STOPWATCH_AND_LABEL_ROWS = 7
TALLEST = 6
TALLEST_IN_CONVERSATION = 3
GAP = 3
SPARKLINE_PERCENT = 45

# A very tall pane also lists its latest requests, in rows that the text can spare.
ROWS_BEFORE_LIST = 24
LIST_FRAME_ROWS = 2  # a header above, and a blank line below
FEWEST_LISTED = 2
NUMBER_WIDTH = 6
TIME_WIDTH = 9
LIST_HEADER = f"{'latest':>{NUMBER_WIDTH}}{'token':>{TIME_WIDTH}}{'answer':>{TIME_WIDTH}}{'total':>{TIME_WIDTH}}"
BEFORE_BAR = "  "


@dataclass
class PaneCharts:
    """All that the charts depend on, so two that are equal draw the same. `room` is the rows inside the pane."""

    gauges: Gauges
    scale: Scale
    color: int
    ink: Palette
    width: int
    room: int

    def draw(self) -> list[Line]:
        if self.room >= TALL_FROM_ROWS and self.width >= TALL_FROM_WIDTH:
            return self._latest_requests() + self._tall()
        return self._flat()

    def _muted(self, text: str) -> Segment:
        return Segment(text, self.ink("muted"))

    def _histogram(self, width: int, height: int) -> list[Line]:
        return histogram(self.gauges, self.scale, width, height, self.color, self.ink)

    def _sparkline(self, width: int, height: int) -> list[Line]:
        return sparkline(self.gauges, self.scale, width, height, self.color, self.ink)

    def _axis(self, width: int) -> Line:
        return axis(self.scale, self.gauges.budget.limit_ns, width, self.ink)

    def _flat(self) -> list[Line]:
        gauges = self.gauges
        with_notes = self.width >= NOTES_FROM_WIDTH
        graph_width = self.width - TITLE_WIDTH
        if with_notes:
            graph_width -= NOTE_WIDTH

        def row(title: str, graph: Line, note: str) -> Line:
            right = [self._muted(note)] if with_notes else []
            return spread([self._muted(title.ljust(TITLE_WIDTH)), *graph], right, self.width, self.ink())

        [spread_graph] = self._histogram(graph_width, height=1)
        [recent_graph] = self._sparkline(graph_width, height=1)
        count = _mishaps(gauges) or f"n {gauges.count:,}"
        lines = [row("spread", spread_graph, _named("p50", gauges.p50))]
        if self.room >= AXIS_FROM_ROWS:
            lines.append([Segment(" " * TITLE_WIDTH, self.ink()), *self._axis(graph_width)])
        lines.append(row("recent" if gauges.by_turn is None else "turns", recent_graph, count))
        return lines

    def _tall(self) -> list[Line]:
        tallest = TALLEST if self.gauges.by_turn is None else TALLEST_IN_CONVERSATION
        height = min(tallest, (self.room - STOPWATCH_AND_LABEL_ROWS) // 3)
        right_width = (self.width - GAP) * SPARKLINE_PERCENT // 100
        left_width = self.width - GAP - right_width
        rows = zip(self._spread_panel(left_width, height), self._recent_panel(right_width, height), strict=True)
        return [[*fit(left, left_width + GAP, self.ink()), *right] for left, right in rows]

    def _heading(self, title: str, note: str, width: int) -> Line:
        return spread([self._muted(title)], [Segment(note, self.ink())], width, self.ink())

    def _spread_panel(self, width: int, height: int) -> list[Line]:
        heading = self._heading("spread", _named("p50", self.gauges.p50), width)
        return [heading, *self._histogram(width, height), self._axis(width)]

    def _recent_panel(self, width: int, height: int) -> list[Line]:
        gauges = self.gauges
        count = f"n {gauges.count:,}"
        title = "recent" if gauges.by_turn is None else "by turn"
        if mishaps := _mishaps(gauges):
            count = first_fitting([f"{mishaps} · {count}"], width - len(title)) or mishaps
        worst = self._muted(_named("max", gauges.sample.percentile(1)))
        return [
            self._heading(title, count, width),
            *self._sparkline(width, height),
            spread([], [worst], width, self.ink()),
        ]

    def _latest_requests(self) -> list[Line]:
        """The list takes at most half of the rows that the pane has beyond what tall charts need."""
        rows = min(self.room - ROWS_BEFORE_LIST, (self.room - TALL_FROM_ROWS) // 2)
        most = rows - LIST_FRAME_ROWS
        has_a_conversation = self.gauges.by_turn is not None  # which has each wait beside it, and needs the room
        if most < FEWEST_LISTED or not self.gauges.recent or has_a_conversation:
            return []
        entries = self.gauges.recent[-most:]
        span_ns = max(1, *(_end_ns(entry) for entry in entries))
        first_number = self.gauges.count - len(entries) + 1
        listed = [self._request_row(number, entry, span_ns) for number, entry in enumerate(entries, first_number)]
        return [[self._muted(LIST_HEADER)], *listed, []]

    def _request_row(self, number: int, entry: Entry, span_ns: int) -> Line:
        token = show_duration(entry.ttft, "ttft" in entry.censored)
        answer = show_duration(entry.first_answer, "first_answer" in entry.censored)
        total = STATUSES["error"] if entry.failed else show_duration(entry.total, "total" in entry.censored)
        times = "".join(text.rjust(TIME_WIDTH) for text in (token, answer, total))
        role = "warn" if entry.within is False else "text"
        bar_width = self.width - len(LIST_HEADER) - len(BEFORE_BAR)
        bar = waterfall(
            _phases(entry), span_ns, bar_width, self.color, self.ink, failed=entry.failed, solid=ANSWER_IN_LIST
        )
        return [self._muted(f"{number:>{NUMBER_WIDTH}}"), Segment(times + BEFORE_BAR, self.ink(role)), *bar]


def _mishaps(gauges: Gauges) -> str:
    if gauges.failed:
        return f"{gauges.failed} failed"
    return f"{gauges.unusable} unusable" if gauges.unusable else ""


def _named(name: str, figure: Figure) -> str:
    return f"{name} {show_duration(figure.value, figure.at_least)}"


def _end_ns(entry: Entry) -> int:
    """The last moment that the request reached. One that reached none gets a bar of no length."""
    for reached_ns in (entry.total, entry.first_answer, entry.ttft):
        if reached_ns:
            return reached_ns
    return 0


def _phases(entry: Entry) -> tuple[int | None, int | None, int]:
    timed_out_waiting = "ttft" in entry.censored
    if timed_out_waiting:
        return None, None, _end_ns(entry)
    first_answer_ns = entry.first_answer if entry.reasoned else entry.ttft
    return entry.ttft, first_answer_ns, _end_ns(entry)
