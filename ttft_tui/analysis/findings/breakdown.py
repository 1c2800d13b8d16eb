"""How the wait grows with the prompt, and where it goes."""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from ttft_tui import metrics
from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, interval, listing
from ttft_tui.analysis.inference import Estimate, median
from ttft_tui.core.record import Record
from ttft_tui.core.units import show_duration
from ttft_tui.stats import Sample

FEWEST_POINTS = 6


class Sweep(NamedTuple):
    """One target at several lengths, shortest first. The slope is nanoseconds per 1,000 tokens."""

    groups: list[Group]
    slope: Estimate


def _tokens(record: Record) -> float:
    """What the server says that it read, where it says."""
    reported = record.input_tokens if "estimated_tokens" not in record.flags else None
    return reported or record.length or record.input_tokens or 0


def _size(group: Group) -> float:
    return median([_tokens(record) for record in group.counted]) or 0


def _points(groups: list[Group], by_budget: bool = False) -> list[tuple[float, float]]:
    """A length's requests share one size, so that a token or two between them is not taken for a slope."""
    return [
        (size / 1000, wait)
        for group, size in zip(groups, map(_size, groups), strict=True)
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
    levels = [(_size(g), g.tally.sample(budget.metric).percentile(0.95).value or 0) for g in groups]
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
        medians = [f"{show_duration(*g.tally.sample('ttft').percentile(0.5))} at {_size(g):,.0f}" for g in sweep.groups]
        evidence = f"Median {listing(medians)} tokens. A robust line through {slope.n:,} requests; {interval(slope)}."
        if slope.low > 0:
            text = f"{name} takes {show_duration(slope.value)} longer to start for every 1,000 prompt tokens"
            yield Finding("length", f"{text}{_breaking_point(sweep)}.", evidence)
        else:
            yield Finding("no_length", f"Longer prompts make {name} no clearly slower to start.", evidence)


def _network(data: Dataset, group: Group) -> tuple[float | None, str]:
    everything = [record for other in data.groups if other.target == group.target for record in other.records]
    trip = median([record.connect_ns for record in everything])
    counted = [record for record in group.counted if record.start_ns == record.began_ns and record.connect_ns]
    if trip is not None and len(counted) > len(group.counted) / 2:  # each request opened its connection on the clock
        setup = median([(r.dns_ns or 0) + (r.connect_ns or 0) + (r.tls_ns or 0) for r in counted]) or 0
        return trip + setup, "DNS, TCP, TLS and a round trip"
    return trip, "the TCP handshake's round trip, to the nearest hop"


def _parts(data: Dataset, group: Group, slope: Estimate | None) -> Finding | None:
    timed = [record for record in group.counted if record.first_token_ns is not None and not metrics.failed(record)]
    whole = median([record.first_token_ns for record in timed])
    if not whole:
        return None
    network, how = _network(data, group)
    queue, loading, prefill = (
        median([getattr(r, f"server_{name}_ns") for r in timed]) for name in ("queue", "load", "prefill")
    )
    parts: list[tuple[str, float, str]] = [("the network", network, "measured")] if network is not None else []
    methods = [f"Network is {how}."] * bool(parts)
    if prefill is not None:
        parts.append(("prefill", prefill, "reported"))
    elif slope:
        parts.append(("prefill", min(slope.value * _size(group) / 1000, max(0, whole - (network or 0))), "estimated"))
        methods.append("Prefill is from the slope over prompt lengths.")
    elif queue is None and (network or 0) < whole / 10:
        return None
    parts += [(name, ns, "reported") for name, ns in (("the queue", queue), ("loading", loading)) if ns]
    known = any(name == "prefill" for name, _, _ in parts)
    rest = (
        "queue and prefill" if not known and not queue else "queue and scheduling" if not queue else "everything else"
    )
    parts.append((rest, max(0, whole - sum(ns for _, ns, _ in parts)), "estimated"))
    shares = listing([f"{show_duration(ns)} is {name} ({source})" for name, ns, source in parts])
    evidence = " ".join([f"Medians of {len(timed):,} requests; the last part is the remainder.", *methods])
    return Finding("breakdown", f"Of the {show_duration(whole)} that {group.name} takes to start, {shares}.", evidence)


def parts_of_the_wait(data: Dataset) -> Iterator[Finding]:
    """Once per target, for its heaviest case."""
    slopes = {id(group): sweep.slope for sweep in sweeps(data) if sweep.slope.low > 0 for group in sweep.groups}
    heaviest: dict[tuple[str, str], Group] = {}
    for group in sorted(
        data.groups, key=lambda g: (g.key["cache"] == "bust", g.key["length"] or 0, g.key["concurrency"] or 0)
    ):
        heaviest[group.key["recording"], group.target] = group
    chosen = [group for group in data.groups if heaviest[group.key["recording"], group.target] is group]
    yield from filter(None, (_parts(data, group, slopes.get(id(group))) for group in chosen))
