"""How the wait grows with the prompt."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, interval, listing
from ttft_tui.analysis.inference import Estimate, median
from ttft_tui.core.record import Record
from ttft_tui.core.units import show_duration
from ttft_tui.figures.stats import Sample

FEWEST_POINTS = 6


class Sweep(NamedTuple):
    """One target at several lengths, shortest first. The slope is nanoseconds per 1,000 tokens."""

    groups: list[Group]
    slope: Estimate


def _tokens(record: Record) -> float:
    """What the server says that it read, where it says."""
    reported = record.input_tokens if "estimated_tokens" not in record.flags else None
    return reported or record.length or record.input_tokens or 0


def size_of(group: Group) -> float:
    return median([_tokens(record) for record in group.counted]) or 0


def _points(groups: list[Group], by_budget: bool = False) -> list[tuple[float, float]]:
    """A length's requests share one size, so that a token or two between them is not taken for a slope."""
    return [
        (size / 1000, wait)
        for group, size in zip(groups, map(size_of, groups), strict=True)
        for wait in inference.waits(group.counted, group.budget.metric if by_budget else "ttft")
    ]


def sweeps(data: Dataset) -> Iterator[Sweep]:
    for groups in data.across("length"):
        groups = [group for group in groups if group.key["length"] and group.tally.sample("ttft")]
        points = _points(groups)
        if len(points) >= FEWEST_POINTS and len({size for size, _ in points}) > 1:
            yield Sweep(groups, inference.slope(points))


def _breaking_point(sweep: Sweep) -> str:
    """Where the line, raised to the p95 of what it leaves unexplained, meets the budget."""
    groups, budget = sweep.groups, sweep.groups[0].budget
    points = _points(groups, by_budget=True)
    if budget.limit_ns is None or not points:
        return ""
    slope = sweep.slope.value
    levels = [(size_of(g), g.tally.sample(budget.metric).percentile(0.95).value or 0) for g in groups]
    start = Sample(wait - slope * size for size, wait in points).percentile(0.95).value or 0
    tokens = (budget.limit_ns - start) / slope * 1000
    kept = [size for size, _ in takewhile(lambda level: level[1] <= (budget.limit_ns or 0), levels)]
    if tokens <= max([levels[0][0], *kept]):
        if levels[0][1] > budget.limit_ns:
            return "; its p95 is over budget even at the shortest length"
        # The line disagrees with a length that kept the budget, so go by each length's own p95.
        crossings = (
            short + (long - short) * (budget.limit_ns - low) / (high - low)
            for (short, low), (long, high) in pairwise(levels)
            if low <= budget.limit_ns < high
        )
        tokens = next(crossings, 0)
    if not 0 < tokens < 10 * levels[-1][0]:
        return "; it keeps the budget at every length tried"
    about = f"{float(f'{tokens:.2g}'):,.0f} tokens"
    if tokens > levels[-1][0]:
        return f"; at that rate the budget would break at about {about}, beyond the lengths tried"
    return f", and the budget breaks at about {about}"


def lengths(data: Dataset) -> Iterator[Finding]:
    for sweep in sweeps(data):
        name, slope = data.name_without(sweep.groups[0], "length"), sweep.slope
        medians = [
            f"{show_duration(*g.tally.sample('ttft').percentile(0.5))} at {size_of(g):,.0f}" for g in sweep.groups
        ]
        evidence = f"Median {listing(medians)} tokens. A robust line through {slope.n:,} requests; {interval(slope)}."
        if slope.low > 0:
            text = f"{name} takes {show_duration(slope.value)} longer to start for every 1,000 prompt tokens"
            yield Finding("length", f"{text}{_breaking_point(sweep)}.", evidence)
        else:
            yield Finding("no_length", f"Longer prompts make {name} no clearly slower to start.", evidence)
