"""The words and marks for budgets, verdicts and times, the same wherever they are shown."""

import time
from typing import NamedTuple

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.periods import Period
from ttft_tui.core.text import one_line
from ttft_tui.core.units import MS, SECOND, UNITS, is_dated, show_duration, show_round_duration
from ttft_tui.figures import metrics, shortfalls
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.shortfalls import Kind, Shortfall
from ttft_tui.figures.stats import Figure
from ttft_tui.figures.tally import Tally

METRICS: dict[Metric, str] = {name: figure.words for name, figure in WAITS.items()}
BRIEF = {metric: words.removeprefix("first ") for metric, words in METRICS.items()}
# What each wait ends with, to follow "to" in a sentence.
AWAITED = {metric: f"the {words}" for metric, words in METRICS.items()} | {"total": "the end of the reply"}
# The share of requests that a budget is about, for someone who has never met a p95.
NEARLY_ALL = "19 in 20"
CACHE_WORDS = {"bust": "uncached", "prefix": "cached prefix", "reuse": "repeated prompt"}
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
    "spoken": "first_sentence",
}
TOKEN_MEANING = "A token is about three quarters of a word."
WAIT_MEANINGS = {
    "first token": "The wait until anything comes, even the model's thinking.",
    "first answer": "The wait until the answer itself starts, after any thinking.",
    "first sentence": "The wait until there is a whole sentence to speak.",
    "total time": "The wait until the reply is complete.",
}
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
    "odd_finish": "a filter or an unknown reason ended the reply, so it may be cut short",
    "step_limit": "the model was still calling tools when the turn's steps ran out",
    "retry": "the application sent this request again after a failure",
    "original": "copied from the recording that was rerun",
    "ramp": "sent while the load was settling or ending, and left out of the figures",
    "client_fault": "the failure was this machine's, not the server's",
}
# What a bar is drawn with. Full blocks on neighbouring rows would merge into one shape, so a list has its own.
WAITING = "·"
REASONING = "░"
ANSWER = "█"
ANSWER_IN_LIST = "■"
GAP = "╌"

# From these many seconds on, a figure rounds up to 0.1, 10 and 100, and so shows one decimal less.
ROUNDS_TO_A_TENTH = 0.0995
ROUNDS_TO_TEN = 9.995
ROUNDS_TO_A_HUNDRED = 99.95

MARKS = {"good": "✓", "warn": "!", "bad": "✗", "text": "·"}


class Wording(NamedTuple):
    """How a verdict is shown. It is `settled` once there are enough requests to be sure of it."""

    mark: str
    word: str
    tone: str
    settled: bool


VERDICTS = {
    "pass": Wording("✓", "pass", "good", settled=True),
    "likely_pass": Wording("✓", "likely pass", "good", settled=False),
    "likely_fail": Wording("✗", "likely fail", "warn", settled=False),
    "fail": Wording("✗", "fail", "bad", settled=True),
    "inconclusive": Wording("?", "inconclusive", "warn", settled=False),
}
# How a score ends where the run fell short.
DOUBTS: dict[Kind, str] = {
    "under_way": " so far",
    "stopped": ", but it stopped",
    "cut_short": ", but the run was cut short",
    "skipped": ", but it skipped requests",
    "unreached": ", but some turns were never reached",
    "load": ", but the load was not held",
    "beyond_us": ", but this client fell behind",
    "our_fault": ", but some failed by our fault",
}


def show_budget(budget: Budget, long: bool = False) -> str:
    if budget.limit_ns is None:
        return f"{budget.name}: no verdict"
    # "Token" alone would not say which.
    is_spelt_out = long or budget.metric == "ttft"
    figure = METRICS[budget.metric] if is_spelt_out else BRIEF[budget.metric]
    text = f"{figure} p95 ≤ {show_round_duration(budget.limit_ns)}"
    if long and budget.keep_pace:
        text += ", and the reader never catches up"
    named_after_its_limit = budget.name[:1].isdigit()
    return text if named_after_its_limit else f"{budget.name}: {text}"


def explain_budget(budget: Budget) -> str:
    """For a reader who has never met a p95."""
    if budget.limit_ns is None:
        return "no limit, and so no verdict"
    text = f"{AWAITED[budget.metric]} within {show_round_duration(budget.limit_ns)} for {NEARLY_ALL}"
    return f"{text}, and the rest at a reader's pace" if budget.keep_pace else text


def as_shown(ns: float) -> int:
    """Rounded as `show_duration` rounds it. Sums and shares of these agree with what a reader works out."""
    amount, unit = show_duration(ns).split()
    return round(float(amount) * UNITS[unit])


def show_beside_limit(figure: Figure, limit_ns: int | None) -> str:
    """With another digit where the usual ones would round it to the limit: 1.996 s against 2 s."""
    wait_ns = figure.value
    if wait_ns is None or figure.at_least or wait_ns == limit_ns or as_shown(wait_ns) != limit_ns:
        return show_duration(wait_ns, figure.at_least)
    return f"{wait_ns / MS:.1f} ms" if wait_ns < SECOND else f"{wait_ns / SECOND:.3f} s"


def _ending_of_score(tally: Tally, fell_short: list[Shortfall]) -> str:
    verdict = shortfalls.verdict(tally, fell_short)
    if verdict == "inconclusive":
        gravest = next(shortfall for shortfall in fell_short if shortfall.kind != "under_way")
        return DOUBTS[gravest.kind]
    if verdict and verdict != tally.verdict:
        return DOUBTS["under_way"]
    if verdict and VERDICTS[verdict].settled:
        return f": {VERDICTS[verdict].word}"
    return ", too few to be sure"


def show_score(tally: Tally, fell_short: list[Shortfall]) -> list[str]:
    """Ways to say how the budget was kept, longest first."""
    if tally.verdict is None:
        return []
    met, judged = tally.score
    score = f"{met}/{judged}"
    ending = _ending_of_score(tally, fell_short)
    verdict = shortfalls.verdict(tally, fell_short)
    if verdict and not VERDICTS[verdict].settled:  # the doubt is the last thing to go
        return [f"{score} within budget{ending}", f"{score}{ending}", f"{score}, not sure"]
    return [f"{score} within budget{ending}", f"{score} within budget", f"{score} in budget", score]


def show_unusable(reason: str) -> str:
    return f"Unusable: {one_line(reason)}."


def show_stopwatch(ns: int, frozen: bool) -> str:
    """In seconds. A running stopwatch shows no thousandths, as they would be a blur."""
    value = ns / SECOND
    if frozen and value < ROUNDS_TO_A_TENTH:
        return f"{value:.3f}"
    if value < ROUNDS_TO_TEN:
        return f"{value:.2f}"
    if value < ROUNDS_TO_A_HUNDRED:
        return f"{value:.1f}"
    return f"{value:.0f}"


def show_pace(tpot_ns: int | None) -> str:
    rate = metrics.tokens_per_s(tpot_ns)
    return "" if rate is None else f"{rate:,.0f} tok/s"


def show_per_s(count: float) -> str:
    """About three digits."""
    return f"{count:,.0f}" if count >= 100 else f"{count:.3g}"


def show_time(unix_ns: int, form: str = "%Y-%m-%d %H:%M") -> str:
    """In the local zone."""
    if not is_dated(unix_ns):
        return "–"
    return time.strftime(form, time.localtime(unix_ns / SECOND))


def show_period(period: Period) -> str:
    ends = {"from": period.since, "until": period.until}
    return " ".join(f"{word} {show_time(at)}" for word, at in ends.items() if at is not None)


def iso_time(unix_ns: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(unix_ns // SECOND))


def show_span(ns: int) -> str:
    """A length of time for a sentence: 45 s, 12 min, 3.5 h, 2.1 days."""
    days = ns / UNITS["d"]
    hours = ns / UNITS["h"]
    minutes = ns / UNITS["m"]
    if days >= 2:
        return f"{round(days, 1):g} days"
    if hours >= 1.5:
        return f"{round(hours, 1):g} h"
    if minutes >= 2:
        return f"{round(minutes):g} min"
    if ns >= 10 * SECOND:
        step_ns = SECOND
    elif ns >= SECOND:
        step_ns = 100 * MS
    else:
        step_ns = MS
    return show_round_duration(round(ns / step_ns) * step_ns)
