"""A pane's figures over many requests, and the badge that sums them up."""

from rich.segment import Segment

from ttft_tui.core.budget import Metric
from ttft_tui.core.units import show_duration
from ttft_tui.figures import shortfalls
from ttft_tui.figures.shortfalls import Verdict
from ttft_tui.figures.state import Lane
from ttft_tui.figures.tally import Entry, Tally
from ttft_tui.figures.words import VERDICTS, show_score
from ttft_tui.ui.app_clock import AppClock
from ttft_tui.ui.lines import Line
from ttft_tui.ui.palette import Palette

RECENT = 120
# Past this many requests the figures are slow to work out, so they are kept for a multiple of the time that it took.
MANY_REQUESTS = 1000
KEPT_PER_TIME_SPENT = 40


def _conversation_in(lane: Lane) -> int | None:
    return lane.turn.conversation if lane.turn else None


def _by_turn(lane: Lane) -> list[Entry] | None:
    """The finished turns of the conversation in the pane. None if it shows a single prompt."""
    if _conversation_in(lane) is None:
        return None
    return Tally(lane.tally.budget, [turn.record for turn in lane.turns if turn.record]).latest(RECENT)


def verdict_badge(text: str, verdict: Verdict | None, ink: Palette) -> Line:
    """Filled once the verdict is settled, and hollow until then."""
    if verdict is None:
        return [Segment(text, ink())]
    wording = VERDICTS[verdict]
    if wording.settled:
        return [Segment(f" {text} {wording.mark} ", ink(wording.tone, bold=True, filled=True))]
    return [Segment(f"{text} {wording.mark}", ink(wording.tone))]


class Gauges:
    """A lane's figures at one moment, so that they are worked out per request and not per frame."""

    def __init__(self, lane: Lane, clock: AppClock) -> None:
        began_ns = clock.now_ns()
        tally = lane.tally
        self._case = lane.case
        self.budget = tally.budget
        self.count = len(tally)
        self.sample = tally.sample(tally.budget.metric)
        self.p50 = self.sample.percentile(0.5)
        self.p95 = self.sample.percentile(0.95)
        self.typical_total = tally.sample("total").percentile(0.5).value
        self.recent = tally.latest(RECENT)
        self.failed = tally.failed
        self.unusable = tally.unusable
        self._conversation = _conversation_in(lane)
        self.by_turn = _by_turn(lane)
        self.shortfalls = lane.shortfalls
        self.verdict = shortfalls.verdict(tally, self.shortfalls)
        self.score = show_score(tally, self.shortfalls)
        # A model that reasons has two waits, and the one that the budget ignores is shown too.
        self.other_metric: Metric = "first_answer" if tally.budget.metric == "ttft" else "ttft"
        self.other_p95 = tally.sample(self.other_metric).percentile(0.95) if tally.reasons else None
        self.fresh_until_ns = 0
        if self.count > MANY_REQUESTS:
            now_ns = clock.now_ns()
            self.fresh_until_ns = now_ns + KEPT_PER_TIME_SPENT * (now_ns - began_ns)

    def is_true_of(self, lane: Lane) -> bool:
        has_same_requests = self.count == len(lane.tally) and self._conversation == _conversation_in(lane)
        return self.is_about(lane) and has_same_requests and self.shortfalls == lane.shortfalls

    def is_about(self, lane: Lane) -> bool:
        return self._case == lane.case and self.budget == lane.budget

    def badge(self, ink: Palette, short: bool) -> Line:
        figure = show_duration(self.p95.value, self.p95.at_least)
        if short:
            figure = figure.replace(" ", "")
        text = f"p95 {figure}"
        if self.verdict is None and self.p95.value is None:
            return [Segment(text, ink("muted"))]
        return verdict_badge(text, self.verdict, ink)
