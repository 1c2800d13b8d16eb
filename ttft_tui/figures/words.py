"""The words and marks for budgets, verdicts and times, the same wherever they are shown."""

import time
from typing import NamedTuple

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.units import SECOND, UNITS, is_dated, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.tally import Tally

METRICS: dict[Metric, str] = {"ttft": "first token", "first_answer": "first answer", "total": "total time"}
BRIEF = {metric: words.removeprefix("first ") for metric, words in METRICS.items()}
EPISODES = {"slow": "slow", "budget": "over budget", "failing": "failing"}
STATUSES = {
    "error": "failed",
    "timeout": "timed out",
    "truncated": "broke off",
    "empty": "no token",
    "cancelled": "cancelled",
}
# A view's stopwatch times the first thing that the view lets its user see.
TIMED: dict[str, Metric] = {
    "reasoning": "ttft",
    "placeholder": "first_answer",
    "blank": "first_answer",
    "buffered": "total",
}
MARKS = {"good": "✓", "warn": "!", "bad": "✗", "text": "·"}


class Wording(NamedTuple):
    mark: str
    word: str
    tone: str
    settled: bool


VERDICTS = {
    "pass": Wording("✓", "pass", "good", True),
    "likely_pass": Wording("✓", "likely pass", "good", False),
    "likely_fail": Wording("✗", "likely fail", "warn", False),
    "fail": Wording("✗", "fail", "bad", True),
}


def show_budget(budget: Budget, long: bool = False) -> str:
    if budget.limit_ns is None:
        return f"{budget.name}: no verdict"
    name = "" if budget.name[:1].isdigit() else f"{budget.name}: "
    metric = f"{METRICS[budget.metric]} " if long else "answer " * (budget.metric == "first_answer")
    pace = ", and the reader never catches up" if long and budget.keep_pace else ""
    return f"{name}{metric}p95 ≤ {show_round_duration(budget.limit_ns)}{pace}"


def show_score(tally: Tally) -> list[str]:
    """Ways to say how the budget was kept, longest first."""
    met, judged = tally.score
    if not (verdict := tally.verdict):
        return []
    score, wording = f"{met}/{judged}", VERDICTS[verdict]
    ending = f": {wording.word}" if wording.settled else ", too few to be sure"
    return [f"{score} within budget{ending}", f"{score} within budget", f"{score} in budget", score]


def show_pace(tpot_ns: int | None) -> str:
    rate = metrics.tokens_per_s(tpot_ns)
    return "" if rate is None else f"{rate:,.0f} tok/s"


def show_time(unix_ns: int, form: str = "%Y-%m-%d %H:%M") -> str:
    """In the local zone."""
    return time.strftime(form, time.localtime(unix_ns / SECOND)) if is_dated(unix_ns) else "–"


FLAG_MEANINGS = {
    "buffered": "the tokens arrived together at the end",
    "not_streamed": "the server sent one whole reply",
    "unterminated": "the stream ended without saying why",
    "hidden_reasoning": "reasoning was counted but not streamed",
    "capped": "the reply reached the output cap",
    "cache_hit": "some of the prompt came from the cache",
    "model_load": "the server loaded the model first",
    "estimated_tokens": "the server sent no counts, so these are estimates",
    "client_lag": "this machine fell behind, so a time may be off",
    "warmup": "left out of the figures",
    "simulated": "not a real model",
}


def iso_time(unix_ns: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix_ns // SECOND))


def show_span(ns: int) -> str:
    """A length of time for a sentence: 45 s, 12 min, 3.5 h, 2.1 days."""
    for unit, name, least in (("d", "days", 2), ("h", "h", 1.5), ("m", "min", 2)):
        if ns >= least * UNITS[unit]:
            return f"{round(ns / UNITS[unit], 0 if unit == 'm' else 1):g} {name}"
    return show_round_duration(round(ns, -9 if ns >= 10 * SECOND else -8 if ns >= SECOND else -6))
