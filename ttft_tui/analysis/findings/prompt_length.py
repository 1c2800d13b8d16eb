"""How the wait grows with the prompt."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, interval, listing, show_median
from ttft_tui.analysis.inference import Estimate, median_of, percentile_of
from ttft_tui.core.budget import Metric
from ttft_tui.core.units import show_duration
from ttft_tui.figures.stats import Sample

# A line through fewer requests says nothing.
FEWEST_POINTS = 6
# A slope is the wait that this many prompt tokens add.
SLOPE_TOKENS = 1000
# The line is not trusted beyond this many times the longest prompt tried.
FARTHEST_REACH = 10


class Sweep(NamedTuple):
    """One target at several lengths, shortest first. The slope is nanoseconds per 1,000 tokens."""

    groups: list[Group]
    slope: Estimate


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
    return [(size, wait) for wait in inference.waits(group.counted, metric)]


def sweeps(data: Dataset) -> Iterator[Sweep]:
    for groups in data.across("length"):
        timed = [group for group in groups if group.key["length"] and group.tally.sample("ttft")]
        points = [point for group in timed for point in _points(group, "ttft")]
        sizes = {size for size, _ in points}
        if len(points) >= FEWEST_POINTS and len(sizes) > 1:
            yield Sweep(groups=timed, slope=inference.slope(points))


def _level(group: Group, metric: Metric) -> Level:
    """A length with no such wait has none over the budget."""
    sample = group.tally.sample(metric)
    return Level(tokens=size_of(group), p95_ns=percentile_of(sample, 0.95) if sample else 0)


def _where_line_breaks(sweep: Sweep, limit_ns: int) -> float | None:
    """The tokens at which the line, raised to the p95 of what it leaves unexplained, meets the limit."""
    slope = sweep.slope.value
    points = [point for group in sweep.groups for point in _points(group, group.budget.metric)]
    if not points:
        return None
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


def _breaking_point(sweep: Sweep) -> str:
    """The clause that says at which length the budget breaks."""
    budget = sweep.groups[0].budget
    if budget.limit_ns is None:
        return ""
    tokens = _where_line_breaks(sweep, budget.limit_ns)
    if tokens is None:
        return ""

    levels = [_level(group, budget.metric) for group in sweep.groups]
    if tokens <= _longest_kept(levels, budget.limit_ns):
        if levels[0].p95_ns > budget.limit_ns:
            return "; its p95 is over budget even at the shortest length"
        # The line disagrees with a length that kept the budget, so go by each length's own p95.
        tokens = _where_levels_break(levels, budget.limit_ns)

    longest_tried = levels[-1].tokens
    if tokens is None or tokens >= FARTHEST_REACH * longest_tried:
        return "; it keeps the budget at every length tried"
    two_digits = float(f"{tokens:.2g}")
    if tokens > longest_tried:
        return f"; at that rate the budget would break at about {two_digits:,.0f} tokens, beyond the lengths tried"
    return f", and the budget breaks at about {two_digits:,.0f} tokens"


def lengths(data: Dataset) -> Iterator[Finding]:
    for sweep in sweeps(data):
        name = data.name_without(sweep.groups[0], "length")
        slope = sweep.slope
        medians = [f"{show_median(group.tally.sample('ttft'))} at {size_of(group):,.0f}" for group in sweep.groups]
        evidence = f"Median {listing(medians)} tokens. A robust line through {slope.n:,} requests; {interval(slope)}."
        if slope.low > 0:
            text = f"{name} takes {show_duration(slope.value)} longer to start for every {SLOPE_TOKENS:,} prompt tokens"
            yield Finding("length", f"{text}{_breaking_point(sweep)}.", evidence)
        else:
            yield Finding("no_length", f"Longer prompts make {name} no clearly slower to start.", evidence)
