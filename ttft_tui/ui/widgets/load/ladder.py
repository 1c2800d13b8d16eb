"""The levels so far, each with its p95, its throughput and its verdict. Bars in a column share a scale."""

from rich.segment import Segment

from ttft_tui.core.budget import Budget
from ttft_tui.core.units import show_duration
from ttft_tui.figures.crowd import Load
from ttft_tui.figures.words import ANSWER_IN_LIST, VERDICTS, show_per_s
from ttft_tui.ui.lines import Line, runs
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.load.rungs import RungFigures

LEVEL_WIDTH = 7
WAIT_WIDTH = 9
PACE_WIDTH = 7
COUNT_WIDTH = 7
MARK_WIDTH = 2
VERDICT_WIDTH = 15
# From these widths there is room for the bars, for the verdict in words, and for the count.
BARS_FROM = 40
WORDS_FROM = 66
COUNT_FROM = 84
# A wait's bar is full at this many times the budget, so that one hopeless level does not flatten the rest.
TIMES_THE_BUDGET = 1.5
BUDGET_MARK = "┊"


def show_load(load: Load) -> str:
    return f"{load.rate:g}/s" if load.rate else f"{load.concurrency or 0:,}"


def _around_the_present(rungs: list[RungFigures], now: Load | None, rows: int) -> list[RungFigures]:
    loads = [rung.load for rung in rungs]
    place = loads.index(now) if now in loads else len(rungs) - 1
    first = max(0, min(place - rows // 2, len(rungs) - rows))
    return rungs[first : first + rows]


class Ladder:
    def __init__(self, rungs: list[RungFigures], budget: Budget, width: int, color: int, ink: Palette) -> None:
        self._rungs = rungs
        self._limit_ns = budget.limit_ns
        self._color = color
        self._ink = ink
        self._has_words = width >= WORDS_FROM
        self._has_count = width >= COUNT_FROM
        self._full_pace = max((rung.tokens_per_s for rung in rungs if rung.tokens_per_s is not None), default=0)
        self._pace_width = max(PACE_WIDTH, len(f" {show_per_s(self._full_pace)}"))
        verdict_width = VERDICT_WIDTH if self._has_words else MARK_WIDTH
        fixed = LEVEL_WIDTH + WAIT_WIDTH + self._pace_width + verdict_width
        if self._has_count:
            fixed += COUNT_WIDTH
        # Two bars share the rest, and each has a space before it.
        self._bar_width = (width - fixed) // 2 - 1 if width >= BARS_FROM else 0
        longest_ns = max((rung.p95.value for rung in rungs if rung.p95.value is not None), default=0)
        self._full_ns = TIMES_THE_BUDGET * self._limit_ns if self._limit_ns else longest_ns

    def lines(self, title: str, now: Load | None, height: int) -> list[Line]:
        bar = " " * (self._bar_width + 1) if self._bar_width else ""
        header = f"{title:>{LEVEL_WIDTH}}{'p95':>{WAIT_WIDTH}}{bar}{'tok/s':>{self._pace_width}}{bar}"
        if self._has_count:
            header += "n".rjust(COUNT_WIDTH)
        rows = [self._row(rung, rung.load == now) for rung in _around_the_present(self._rungs, now, height - 1)]
        return [[Segment(header, self._ink("muted"))], *rows]

    def _bar(self, share: float, role: str | int, mark_at: float | None = None) -> Line:
        width, ink = self._bar_width, self._ink
        if not width:
            return []
        filled = min(width, max(1, round(share * width))) if share else 0
        cells = [(ANSWER_IN_LIST, ink(role))] * filled + [(" ", ink())] * (width - filled)
        if mark_at is not None:
            cells[round(mark_at * width)] = (BUDGET_MARK, ink("muted"))
        return [Segment(" ", ink()), *runs(cells)]

    def _row(self, rung: RungFigures, is_now: bool) -> Line:
        ink = self._ink
        wording = VERDICTS[rung.verdict] if rung.verdict else None
        tone = wording.tone if wording else "muted"
        level = f"{'▸ ' if is_now else ''}{show_load(rung.load)}"
        pace = "–" if rung.tokens_per_s is None else show_per_s(rung.tokens_per_s)
        wait_share = rung.p95.value / self._full_ns if rung.p95.value else 0
        pace_share = rung.tokens_per_s / self._full_pace if rung.tokens_per_s else 0
        budget_share = 1 / TIMES_THE_BUDGET if self._limit_ns else None
        line = [
            Segment(level.rjust(LEVEL_WIDTH), ink(self._color, bold=True) if is_now else ink()),
            Segment(show_duration(rung.p95.value, rung.p95.at_least).rjust(WAIT_WIDTH), ink()),
            *self._bar(wait_share, tone, mark_at=budget_share),
            Segment(pace.rjust(self._pace_width), ink()),
            *self._bar(pace_share, self._color),
        ]
        if self._has_count:
            line.append(Segment(f"{rung.counted:,}".rjust(COUNT_WIDTH), ink("muted")))
        if wording:
            verdict = f"  {wording.mark} {wording.word}" if self._has_words else f" {wording.mark}"
            line.append(Segment(verdict, ink(tone)))
        return line
