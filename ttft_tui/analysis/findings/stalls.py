"""Rare stalls, and what a timeout with a fallback would have done about them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui import metrics
from ttft_tui.analysis.dataset import Dataset, Group, moment
from ttft_tui.analysis.findings.finding import Finding, listing, percent
from ttft_tui.analysis.inference import median
from ttft_tui.core.record import Record
from ttft_tui.core.units import FINE_STEPS, MS, SECOND, plural, round_up, show_duration, show_round_duration
from ttft_tui.stats import Sample

FEWEST = 8
TIMES_THE_MEDIAN = 8
DEVIATIONS = 4
LEAST_EXCESS_NS = 500 * MS
NEARBY_NS = 30 * SECOND
MOST_LISTED = 5
MOST_RESENT = 0.05


class Wait(NamedTuple):
    ns: int
    at_least: bool
    record: Record
    group: Group


def stall_line(values: list[float]) -> float:
    """The wait above which a request is a stall: far from the median, and far outside the usual spread."""
    if len(values) < FEWEST:
        return math.inf
    logs = [math.log(max(1, value)) for value in values]
    middle = median(logs) or 0
    spread = 1.4826 * (median([abs(value - middle) for value in logs]) or 0)
    usual = math.exp(middle)
    return max(TIMES_THE_MEDIAN * usual, math.exp(middle + DEVIATIONS * spread), usual + LEAST_EXCESS_NS)


def _by_target(data: Dataset) -> dict[str, list[Wait]]:
    """Each target's waits for a first token, in order of time."""
    found: dict[str, list[Wait]] = {}
    for group in data.groups:
        for record in group.counted:
            ns, at_least = metrics.wait(record, "ttft")
            if ns is not None:
                found.setdefault(group.target, []).append(Wait(ns, at_least, record, group))
    return {target: sorted(waits, key=lambda wait: wait.record.started_at) for target, waits in found.items()}


def _stalls(data: Dataset, waits: list[Wait]) -> list[Wait]:
    lines = {
        id(group): stall_line(group.tally.sample("ttft").values)
        for group in data.groups
        if group.target == waits[0].group.target
    }
    return sorted((wait for wait in waits if wait.ns > lines[id(wait.group)]), key=lambda wait: -wait.ns)


def _around(waits: list[Wait], start_ns: int, end_ns: int) -> list[Wait]:
    def time(wait: Wait) -> int:
        return wait.record.started_at

    return waits[bisect_left(waits, start_ns, key=time) : bisect_right(waits, end_ns, key=time)]


def _others_then(stall: Wait, everyone: dict[str, list[Wait]]) -> str:
    start, record = stall.record.started_at, stall.record
    others = [waits for target, waits in everyone.items() if target != stall.group.target]
    near = [wait for waits in others for wait in _around(waits, start - NEARBY_NS, start + stall.ns + NEARBY_NS)]
    near = [wait for wait in near if wait.record.round == record.round] or near
    if not near or start < 86400 * 365 * SECOND:
        return ""
    slow = sum(wait.ns > 3 * (wait.group.tally.sample("ttft").percentile(0.5).value or 0) for wait in near)
    return ", when the other targets were slow too" if slow > len(near) / 2 else ", while the others were normal"


def outliers(data: Dataset) -> Iterator[Finding]:
    everyone = _by_target(data)
    for target, waits in everyone.items():
        if not (stalls := _stalls(data, waits)):
            continue
        usual = show_duration(median([wait.ns for wait in waits]))
        lengths = listing([show_duration(stall.ns, stall.at_least) for stall in stalls], MOST_LISTED)
        times = {1: "once", 2: "twice"}.get(len(stalls), f"{len(stalls):,} times")
        details = []
        for stall in stalls[:MOST_LISTED]:
            when = moment(stall.record.started_at)
            dated = f" at {when:%Y-%m-%d %H:%M:%S} UTC" * (when.year > 1970)
            which = f"request {stall.record.request}{dated}{_others_then(stall, everyone)}"
            details.append(f"{show_duration(stall.ns, stall.at_least)}: {which}.")
        text = f"{target} stalled {times} in {len(waits):,} requests, for {lengths}, against a usual {usual}."
        yield Finding(
            "outliers",
            text,
            " ".join([*details, "Too few to give a rate."][: len(details) + (len(stalls) < 10)]),
            "bad",
        )


def _stand_in(wait: Wait, others: list[Wait], rounds: dict[tuple[str, int], Wait]) -> int:
    """The fallback's wait in the same round, or else in its request nearest in time."""
    if (same := rounds.get((wait.group.key["recording"], wait.record.round))) and same is not wait:
        return same.ns
    place = bisect_left(others, wait.record.started_at, key=lambda other: other.record.started_at)
    near = [other for other in others[max(0, place - 1) : place + 2] if other is not wait]
    return min(near, key=lambda other: abs(other.record.started_at - wait.record.started_at)).ns


def _what_if(waits: list[Wait], others: list[Wait], limit_ns: int) -> Sample:
    rounds = {(other.group.key["recording"], other.record.round): other for other in others}
    return Sample(wait.ns if wait.ns <= limit_ns else limit_ns + _stand_in(wait, others, rounds) for wait in waits)


def fallbacks(data: Dataset) -> Iterator[Finding]:
    everyone = _by_target(data)
    asked_of, asked_ns = data.fallback or (None, None)
    for target, waits in everyone.items():
        stalls, before = _stalls(data, waits), Sample(wait.ns for wait in waits)
        if target == asked_of or len(waits) < 2 or not (stalls or asked_ns):
            continue
        stalled = {id(stall) for stall in stalls}
        usual = Sample(wait.ns for wait in waits if id(wait) not in stalled).percentile(1 - MOST_RESENT / 2).value or 0
        limit_ns = asked_ns or round(round_up(usual * 1.05, FINE_STEPS))
        choices = [asked_of] if asked_of in everyone else [name for name in everyone if name != target] or [target]
        outcomes = {name: _what_if(waits, everyone[name], limit_ns) for name in choices}
        best = min(outcomes, key=lambda name: outcomes[name].values[-1])
        worst, after = max(waits, key=lambda wait: wait.ns), outcomes[best]
        whom = "again" if best == target else best
        resent = sum(wait.ns > limit_ns for wait in waits)
        plan = f"Giving up on {target} after {show_round_duration(limit_ns)} and asking {whom}"
        change = f"the worst wait from {show_duration(worst.ns, worst.at_least)} to {show_duration(after.values[-1])}"
        p95 = " to ".join(show_duration(sample.percentile(0.95).value) for sample in (before, after))
        evidence = (
            f"Tried on {plural(len(waits), 'recorded request')}, with the fallback's wait from the same round or else "
            f"the nearest in time. The p95 goes from {p95}."
        )
        if not resent:
            yield Finding(
                "fallback",
                f"{plan} changes nothing: it never took that long.",
                f"Its worst of {len(waits):,} was {show_duration(worst.ns)}.",
            )
        elif after.values[-1] < worst.ns or asked_ns:
            verb = "cuts" if after.values[-1] < worst.ns else "raises"
            yield Finding("fallback", f"{plan} {verb} {change} and resends {percent(resent / len(waits))}.", evidence)
