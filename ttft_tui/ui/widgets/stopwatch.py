"""The top of a pane: the stopwatch, and what the request is doing."""

from bisect import bisect_left
from functools import lru_cache
from operator import attrgetter

from rich.segment import Segment
from rich.style import Style
from textual.renderables.digits import Digits

from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Chunk
from ttft_tui.core.units import SECOND, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.state import Attempt, Lane
from ttft_tui.figures.words import BRIEF, METRICS, STATUSES, TIMED, show_pace
from ttft_tui.ui.lines import Line, first_fitting, fit, size, spread
from ttft_tui.ui.palette import Palette

FEWEST_FOR_PACE, PACE_CHUNKS, PACE_EVERY_NS = 4, 100, SECOND // 4


def seconds(ns: int, frozen: bool) -> str:
    value = ns / SECOND
    return f"{value:.{3 if frozen and value < 0.0995 else 2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def ordinal(place: int) -> str:
    return f"{place}{'th' if 10 < place % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def pace(attempt: Attempt) -> str:
    if attempt.record:
        return show_pace(attempt.record.tpot_ns)
    # A figure that changed with each token could not be read, so it moves four times a second.
    until = attempt.chunks[-1].at_ns // PACE_EVERY_NS * PACE_EVERY_NS if attempt.chunks else 0
    count = bisect_left(attempt.chunks, until, key=attrgetter("at_ns"))
    return _running_pace(tuple(attempt.chunks[max(0, count - PACE_CHUNKS) : count]))


@lru_cache(maxsize=128)
def _running_pace(chunks: tuple[Chunk, ...]) -> str:
    if len(chunks) < FEWEST_FOR_PACE:
        return ""
    tpot = metrics.time_per_token(chunks, metrics.spread_tokens(chunks, metrics.tokens_so_far(chunks)))
    return f"~{show_pace(tpot)}" if tpot else ""


@lru_cache(maxsize=128)
def _digits(figure: str) -> list[str]:
    return "".join(s.text for s in Digits(figure).render(Style(bold=True)) if isinstance(s, Segment)).split("\n")


class Stopwatch:
    def __init__(
        self, lane: Lane, budget: Budget, view: str, now_ns: int, rank: int | None, color: int, ink: Palette
    ) -> None:
        self._lane, self._ink = lane, ink
        attempt, metric = lane.shown, TIMED[view]
        record = attempt.record if attempt else None
        reached = attempt.reached(metric) if attempt else None
        waited = attempt.elapsed(now_ns) if attempt else 0
        self.figure = seconds(waited if reached is None else reached, reached is not None)
        self.caption, self.tone = METRICS[metric], "muted"
        self.role: str | int = color
        if reached is None:
            late = budget.limit_ns is not None and metric == budget.metric and waited > budget.limit_ns
            self.role = "warn" if late else "waiting"
            self.caption = "ready" if attempt is None else f"no {BRIEF[metric]}" if record else "waiting"
        if attempt and attempt.warmup:
            self.caption = "warming up"
        if record and record.status != "ok":
            self.caption, self.tone = STATUSES[record.status], "muted" if record.status == "cancelled" else "bad"
            self.role = self.tone if reached is None else self.role
        self.rank = [Segment(ordinal(rank), ink(color, bold=True) if rank == 1 else ink("muted"))] if rank else []
        # The rank follows the budget, which may time something other than the stopwatch does.
        self._ranked_by = "" if metric == budget.metric else BRIEF[budget.metric]

    def _rank(self, room: int) -> Line:
        names = [f"{self._ranked_by} ", f"{self._ranked_by[:3]} "] * bool(self._ranked_by and self.rank)
        name = first_fitting(names, room - size(self.rank))
        return [Segment(name, self._ink("muted"))] * bool(name) + self.rank

    def _facts(self) -> list[Line]:
        ink, attempt = self._ink, self._lane.shown
        phase: Line = []
        if (
            attempt
            and attempt.chunks
            and (attempt.chunks[0].kind != "answer" or attempt.first_answer_ns != attempt.first_token_ns)
        ):
            if attempt.first_answer_ns is not None:
                what = "tool call" if attempt.chunks[-1].kind == "tool" else "answer"
                phase = [Segment(f"{what} at ", ink("muted")), Segment(show_duration(attempt.first_answer_ns), ink())]
            elif not attempt.record:
                phase = [Segment("still thinking", ink("reasoning"))]
        total = attempt.reached("total") if attempt else None
        done = [Segment("done at ", ink("muted")), Segment(show_duration(total), ink())] if total is not None else []
        speed = [Segment(text, ink("muted"))] if attempt and (text := pace(attempt)) else []
        streams = [Segment(f"{self._lane.open} in flight", ink("muted"))] if self._lane.open > 1 else []
        return [fact for fact in (streams, phase, speed, done) if fact]

    def small(self, width: int) -> list[Line]:
        ink = self._ink
        left = [Segment(f"{self.figure} s ", ink(self.role, bold=True)), Segment(self.caption, ink(self.tone))]
        if self.rank and size(left) + size(self.rank) >= width:  # or the caption would run into the rank
            left[-1] = Segment(self.caption.removeprefix("first "), ink(self.tone))
        rank = self._rank(width - size(left) - 1)
        for fact in self._facts():
            if size(left) + size(fact) + size(rank) + 4 <= width:
                left += [Segment(" · ", ink("muted")), *fact]
        return [spread(left, rank, width, ink())]

    def large(self, width: int) -> list[Line]:
        ink, style = self._ink, self._ink(self.role)
        rows = _digits(self.figure)
        facts = self._facts()
        room = width - max(10, len(rows[0])) - 4
        if len(facts) > 2 and size(facts[1]) + size(facts[2]) + 3 <= room:
            facts[1] = [*facts[1], Segment(" · ", ink("muted")), *facts[2]]
        rank = self._rank(room - len(self.caption) - 1)
        right = [spread([Segment(self.caption, ink(self.tone))], rank, room, ink()), *facts[:2], [], []]
        units = "    ", "    ", " s  "
        return [[Segment(rows[y].rjust(10) + units[y], style), *fit(right[y], room, ink())] for y in range(3)]
