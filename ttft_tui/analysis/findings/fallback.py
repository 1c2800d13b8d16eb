"""What a timeout with a fallback would have done about the stalls."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, percent
from ttft_tui.analysis.findings.stalls import Wait, by_target, stalls_among
from ttft_tui.analysis.inference import percentile_of
from ttft_tui.core.units import FINE_STEPS, plural, round_up, show_duration, show_round_duration
from ttft_tui.figures.stats import Sample

# The timeout that we suggest resends at most this share of requests. Half is kept for the stalls themselves.
MOST_RESENT = 0.05
# It also stays a little above the ordinary waits that it is drawn from.
HEADROOM = 1.05


class WhatIf(NamedTuple):
    """The waits that there would have been, had `fallback` been asked after `limit_ns`."""

    fallback: str
    limit_ns: int
    waits: Sample

    @property
    def worst_ns(self) -> float:
        return self.waits.values[-1]


def _round_of(wait: Wait) -> tuple[str, int]:
    return wait.group.key["recording"], wait.record.round


def _nearest_in_time(wait: Wait, others: list[Wait]) -> Wait:
    place = bisect_left(others, wait.started_at, key=lambda other: other.started_at)
    # The wait itself is at `place` when a target is its own fallback, so the one after that is looked at too.
    neighbours = others[max(0, place - 1) : place + 2]
    candidates = [other for other in neighbours if other is not wait]
    return min(candidates, key=lambda other: abs(other.started_at - wait.started_at))


def _what_if(waits: list[Wait], fallback: str, others: list[Wait], limit_ns: int) -> WhatIf:
    """The fallback's wait is taken from the same round, or else from its request nearest in time."""
    by_round = {_round_of(other): other for other in others}
    results = []
    for wait in waits:
        if wait.ns <= limit_ns:
            results.append(wait.ns)
            continue
        stand_in = by_round.get(_round_of(wait))
        if stand_in is None or stand_in is wait:
            stand_in = _nearest_in_time(wait, others)
        results.append(limit_ns + stand_in.ns)
    return WhatIf(fallback=fallback, limit_ns=limit_ns, waits=Sample(results))


def _suggested_limit(waits: list[Wait], stalls: list[Wait]) -> int:
    stalled = {id(stall) for stall in stalls}
    ordinary = Sample(wait.ns for wait in waits if id(wait) not in stalled)
    slowest_ordinary = percentile_of(ordinary, 1 - MOST_RESENT / 2)
    return round(round_up(slowest_ordinary * HEADROOM, FINE_STEPS))


def _candidates(target: str, asked_for: str | None, targets: list[str]) -> list[str]:
    """Whom to try as the fallback. A target that ran alone is asked again."""
    if asked_for is not None and asked_for in targets:
        return [asked_for]
    others = [name for name in targets if name != target]
    return others or [target]


def _show_p95_change(before: Sample, after: Sample) -> str:
    old = show_duration(percentile_of(before, 0.95))
    new = show_duration(percentile_of(after, 0.95))
    return f"stays at {old}" if old == new else f"goes from {old} to {new}"


def _told(target: str, waits: list[Wait], outcome: WhatIf, was_asked: bool) -> Finding | None:
    """A fallback that does not help is told only if the user asked about it."""
    whom = "again" if outcome.fallback == target else outcome.fallback
    plan = f"Giving up on {target} after {show_round_duration(outcome.limit_ns)} and asking {whom}"
    worst = max(waits, key=lambda wait: wait.ns)
    resent = sum(wait.ns > outcome.limit_ns for wait in waits)
    if not resent:
        evidence = f"Its worst of {len(waits):,} was {show_duration(worst.ns)}."
        return Finding("fallback", f"{plan} changes nothing: it never took that long.", evidence)

    helps = outcome.worst_ns < worst.ns
    if not (helps or was_asked):
        return None
    verb = "cuts" if helps else "raises"
    text = (
        f"{plan} {verb} the worst wait from {worst.shown} to {show_duration(outcome.worst_ns)} "
        f"and resends {percent(resent / len(waits))}."
    )
    p95_change = _show_p95_change(Sample(wait.ns for wait in waits), outcome.waits)
    evidence = (
        f"Tried on {plural(len(waits), 'recorded request')}, with the fallback's wait from the same round or else "
        f"the nearest in time. The p95 {p95_change}."
    )
    return Finding("fallback", text, evidence)


def fallbacks(data: Dataset) -> Iterator[Finding]:
    everyone = by_target(data)
    asked_for, asked_limit_ns = data.fallback or (None, None)
    for target, waits in everyone.items():
        if target == asked_for or len(waits) < 2:
            continue
        stalls = stalls_among(data, target, waits)
        if not (stalls or asked_limit_ns):
            continue
        limit_ns = asked_limit_ns or _suggested_limit(waits, stalls)
        candidates = _candidates(target, asked_for, list(everyone))
        outcomes = [_what_if(waits, name, everyone[name], limit_ns) for name in candidates]
        best = min(outcomes, key=lambda outcome: outcome.worst_ns)
        if finding := _told(target, waits, best, was_asked=bool(asked_limit_ns)):
            yield finding
