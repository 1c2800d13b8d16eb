"""Where the wait goes: the network, the queue and prefill."""

from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.analysis.findings.prompt_length import size_of, sweeps
from ttft_tui.analysis.inference import Estimate, median
from ttft_tui.core.units import show_duration
from ttft_tui.figures import metrics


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
        parts.append(("prefill", min(slope.value * size_of(group) / 1000, max(0, whole - (network or 0))), "estimated"))
        methods.append("Prefill is from the slope over prompt lengths.")
    elif queue is None and (network or 0) < whole / 10:
        return None
    parts += [(name, ns, "reported") for name, ns in (("the queue", queue), ("loading", loading)) if ns]
    known = any(name == "prefill" for name, _, _ in parts)
    rest = (
        "queue and prefill" if not known and not queue else "queue and scheduling" if not queue else "everything else"
    )
    left = whole - sum(ns for _, ns, _ in parts)
    parts += [(rest, left, "estimated")] * (left > 0)
    shares = listing([f"{show_duration(ns)} is {name} ({source})" for name, ns, source in parts])
    sums = "the last part is the remainder" if left > 0 else "medians need not add up"
    evidence = " ".join([f"Medians of {len(timed):,} requests; {sums}.", *methods])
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
