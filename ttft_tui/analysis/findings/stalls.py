"""Rare stalls."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset, Group, moment
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.analysis.inference import median
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND, is_dated, show_duration
from ttft_tui.figures import metrics

FEWEST = 8
DEVIATIONS = 4
NEARBY_NS = 30 * SECOND
MOST_LISTED = 5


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
    return max(metrics.stall_above(math.exp(middle)), math.exp(middle + DEVIATIONS * spread))


def by_target(data: Dataset) -> dict[str, list[Wait]]:
    """Each target's waits for a first token, in order of time."""
    found: dict[str, list[Wait]] = {}
    for group in data.groups:
        for record in group.counted:
            ns, at_least = metrics.wait(record, "ttft")
            if ns is not None:
                found.setdefault(group.target, []).append(Wait(ns, at_least, record, group))
    return {target: sorted(waits, key=lambda wait: wait.record.started_at) for target, waits in found.items()}


def stalls_among(data: Dataset, waits: list[Wait]) -> list[Wait]:
    lines = {
        id(group): stall_line(group.tally.sample("ttft").values)
        for group in data.groups
        if group.target == waits[0].group.target
    }
    # A slow probe in a watch's episode is part of that, and no lone stall.
    episodes = [e for _, target, e in data.episodes if target == waits[0].group.target and e.kind != "budget"]
    slow = [wait for wait in waits if wait.ns > lines[id(wait.group)]]
    lone = [wait for wait in slow if not any(episode.holds(wait.record.started_at) for episode in episodes)]
    return sorted(lone, key=lambda wait: -wait.ns)


def _around(waits: list[Wait], start_ns: int, end_ns: int) -> list[Wait]:
    def time(wait: Wait) -> int:
        return wait.record.started_at

    return waits[bisect_left(waits, start_ns, key=time) : bisect_right(waits, end_ns, key=time)]


def _others_then(stall: Wait, everyone: dict[str, list[Wait]]) -> str:
    start, record = stall.record.started_at, stall.record
    others = [waits for target, waits in everyone.items() if target != stall.group.target]
    near = [wait for waits in others for wait in _around(waits, start - NEARBY_NS, start + stall.ns + NEARBY_NS)]
    near = [wait for wait in near if wait.record.round == record.round] or near
    if not near or not is_dated(start):
        return ""
    slow = sum(wait.ns > 3 * (wait.group.tally.sample("ttft").percentile(0.5).value or 0) for wait in near)
    return ", when the other targets were slow too" if slow > len(near) / 2 else ", while the others were normal"


def outliers(data: Dataset) -> Iterator[Finding]:
    everyone = by_target(data)
    for target, waits in everyone.items():
        if not (stalls := stalls_among(data, waits)):
            continue
        usual = show_duration(median([wait.ns for wait in waits]))
        lengths = listing([show_duration(stall.ns, stall.at_least) for stall in stalls], MOST_LISTED)
        times = {1: "once", 2: "twice"}.get(len(stalls), f"{len(stalls):,} times")
        details = []
        for stall in stalls[:MOST_LISTED]:
            when = moment(stall.record.started_at)
            dated = f" at {when:%Y-%m-%d %H:%M:%S} UTC" * is_dated(stall.record.started_at)
            which = f"request {stall.record.request}{dated}{_others_then(stall, everyone)}"
            details.append(f"{show_duration(stall.ns, stall.at_least)}: {which}.")
        count = sum(len(group.counted) for group in data.groups if group.target == target)
        text = f"{target} stalled {times} in {count:,} requests, for {lengths}, against a usual {usual}."
        yield Finding(
            "outliers",
            text,
            " ".join([*details, "Too few to give a rate."][: len(details) + (len(stalls) < 10)]),
            "bad",
        )
