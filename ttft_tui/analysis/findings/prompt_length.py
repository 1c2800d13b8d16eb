"""How the wait grows with the prompt."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, ends_of, figures, interval, listing, show_median
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, median_of, percentile_of
from ttft_tui.core.budget import Metric
from ttft_tui.core.units import show_duration
from ttft_tui.figures import stats
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import METRICS

# A line through fewer requests says nothing.
FEWEST_POINTS = 6
# A slope is the wait that this many prompt tokens add.
SLOPE_TOKENS = 1000
# The line is not trusted beyond this many times the longest prompt tried.
FARTHEST_REACH = 10


class Sweep(NamedTuple):
    """One target at several lengths, shortest first. The slope is nanoseconds per 1,000 tokens.

    `groups` are the lengths that gave a token. `unanswered` is the shortest that lacks the wait that the budget times.
    """

    groups: list[Group]
    slope: Estimate
    unanswered: Group | None


class Level(NamedTuple):
    """One length of a sweep, and its p95 of the wait that the budget times."""

    tokens: float
    p95_ns: float


def size_of(group: Group) -> float:
    """The usual tokens in one length's prompts: what the server says that it read, or else what was asked."""
    sizes = []
    for record in group.counted:
        is_reported = record.input_tokens and "estimated_tokens" not in record.flags
        sizes.append(record.input_tokens if is_reported else record.length)
    return median_of(Sample(sizes))


def _points(group: Group, metric: Metric) -> list[tuple[float, float]]:
    """A length's requests share one size, so that a token or two between them is not taken for a slope."""
    size = size_of(group) / SLOPE_TOKENS
    return [(size, wait) for wait in inference.waits(group.counted, metric).values.tolist()]


def _is_unanswered(group: Group) -> bool:
    """Whether too many requests never got to what the budget times, however soon the others did."""
    got_there = len(group.tally.sample(group.budget.metric))
    return got_there == 0 or stats.verdict(got_there, len(group.tally)) == "fail"


def sweeps(data: Dataset) -> Iterator[Sweep]:
    for groups in data.across("length"):
        timed = [group for group in groups if group.key["length"] and group.tally.sample("ttft")]
        points = [point for group in timed for point in _points(group, "ttft")]
        sizes = {size for size, _ in points}
        if len(points) >= FEWEST_POINTS and len(sizes) > 1:
            unanswered = next((group for group in groups if group.key["length"] and _is_unanswered(group)), None)
            yield Sweep(groups=timed, slope=inference.slope(points), unanswered=unanswered)


def _answered_levels(sweep: Sweep) -> list[Level]:
    levels = []
    for group in sweep.groups:
        if sweep.unanswered and group.key["length"] >= sweep.unanswered.key["length"]:
            break
        p95_ns = percentile_of(group.tally.sample(group.budget.metric), 0.95)
        levels.append(Level(tokens=size_of(group), p95_ns=p95_ns))
    return levels


def _show_unanswered(group: Group) -> str:
    metric = group.budget.metric
    got_there = len(group.tally.sample(metric))
    how_many = f"only {got_there:,} of {len(group.tally):,} requests" if got_there else "no request"
    return f"; at {group.key['length']:,} tokens {how_many} had a {METRICS[metric]}"


def _where_line_breaks(sweep: Sweep, limit_ns: int) -> float:
    """The tokens at which the line, raised to the p95 of what it leaves unexplained, meets the limit."""
    slope = sweep.slope.value
    points = [point for group in sweep.groups for point in _points(group, group.budget.metric)]
    unexplained = Sample(wait - slope * size for size, wait in points)
    return (limit_ns - percentile_of(unexplained, 0.95)) / slope * SLOPE_TOKENS


def _where_levels_break(levels: list[Level], limit_ns: int) -> float | None:
    """The tokens at which the lengths' own p95s, joined by straight lines, first cross the limit."""
    for shorter, longer in pairwise(levels):
        if shorter.p95_ns <= limit_ns < longer.p95_ns:
            share = (limit_ns - shorter.p95_ns) / (longer.p95_ns - shorter.p95_ns)
            return shorter.tokens + share * (longer.tokens - shorter.tokens)
    return None


def _longest_kept(levels: list[Level], limit_ns: int) -> float:
    """The most tokens that kept the budget before any length missed it, or else the shortest length."""
    longest = levels[0].tokens
    for level in levels:
        if level.p95_ns > limit_ns:
            break
        longest = max(longest, level.tokens)
    return longest


class _Break(NamedTuple):
    """A clause on the length at which the budget breaks, and that length if it names one."""

    clause: str = ""
    tokens: float | None = None


def _breaking_point(sweep: Sweep) -> _Break:
    budget = sweep.groups[0].budget
    if budget.limit_ns is None:
        return _Break()
    levels = _answered_levels(sweep)
    all_kept = all(level.p95_ns <= budget.limit_ns for level in levels)
    if sweep.unanswered and all_kept:
        return _Break(_show_unanswered(sweep.unanswered))

    on_the_line = _where_line_breaks(sweep, budget.limit_ns)
    is_too_soon = on_the_line <= _longest_kept(levels, budget.limit_ns)
    is_too_late = sweep.unanswered is not None and on_the_line > levels[-1].tokens
    tokens: float | None = on_the_line
    if is_too_soon or is_too_late:
        if levels[0].p95_ns > budget.limit_ns:
            return _Break("; it is over budget even at the shortest length")
        # The line disagrees with what was seen, so go by each length's own p95.
        tokens = _where_levels_break(levels, budget.limit_ns)

    longest_tried = levels[-1].tokens
    if tokens is None or tokens >= FARTHEST_REACH * longest_tried:
        return _Break("; it keeps the budget at every length tried")
    two_digits = float(f"{tokens:.2g}")
    about = f"about {two_digits:,.0f} tokens"
    if tokens > longest_tried:
        return _Break(f"; at that rate the budget would break at {about}, beyond the lengths tried", two_digits)
    return _Break(f", and the budget breaks at {about}", two_digits)


def lengths(data: Dataset) -> Iterator[Finding]:
    for sweep in sweeps(data):
        name = data.name_without(sweep.groups[0], "length")
        slope = sweep.slope
        medians = [f"{show_median(group.tally.sample('ttft'))} at {size_of(group):,.0f}" for group in sweep.groups]
        evidence = f"It typically takes {listing(medians)} tokens."
        evidence += f" From {slope.n:,} requests, what {SLOPE_TOKENS:,} tokens add is {interval(slope)}."
        breaks = _breaking_point(sweep) if slope.low > 0 else _Break()
        numbers = figures(
            target=sweep.groups[0].target,
            per_1000_tokens_ns=slope.value,
            **ends_of(slope),
            breaks_at_tokens=breaks.tokens,
        )
        if slope.low > 0:
            text = f"{name} takes {show_duration(slope.value)} longer to start for every {SLOPE_TOKENS:,} prompt tokens"
            brief = f"{show_duration(slope.value)} for {name}"
            yield Finding("length", f"{text}{breaks.clause}.", evidence, brief=brief, figures=numbers)
        else:
            text = f"Longer prompts make {name} no clearly slower to start."
            yield Finding("no_length", text, evidence, brief=f"no clear amount for {name}", figures=numbers)
