"""Rare stalls."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures, listing, show_moment
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import logarithms, median, median_of
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND, is_dated, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.spells import Series
from ttft_tui.figures.stats import Sample

# Fewer waits do not show what is usual.
FEWEST = 8
# A stall is this many standard deviations above the median, on a logarithmic scale.
DEVIATIONS = 4
# In a normal distribution, the standard deviation is this many median absolute deviations.
MADS_PER_DEVIATION = 1.4826
# Another target's request this near a stall was made at the same time. It was slow too at this many times its usual.
NEARBY_NS = 30 * SECOND
SLOW_TIMES_USUAL = 3
MOST_LISTED = 5
FEWEST_FOR_A_RATE = 10


class Wait(NamedTuple):
    """A request's wait for its first token. `at_least` marks a timeout."""

    ns: int
    at_least: bool
    record: Record
    group: Group

    @property
    def started_at(self) -> int:
        return self.record.started_at

    @property
    def shown(self) -> str:
        return show_duration(self.ns, self.at_least)


def stall_line(values: list[float]) -> float:
    """The wait above which a request is a stall: far from the median, and far outside the usual spread."""
    if len(values) < FEWEST:
        return math.inf
    logs = logarithms(Series.over_time(values)).values.tolist()
    middle = median_of(Sample(logs))
    deviation = MADS_PER_DEVIATION * median_of(Sample(abs(value - middle) for value in logs))
    far_from_median = metrics.stall_above(math.exp(middle))
    outside_spread = math.exp(middle + DEVIATIONS * deviation)
    return max(far_from_median, outside_spread)


def _start(wait: Wait) -> int:
    return wait.started_at


def by_target(data: Dataset) -> dict[str, list[Wait]]:
    """Each target's waits for a first token, in order of time."""
    found: dict[str, list[Wait]] = {}
    for group in data.groups:
        for record in group.counted:
            ns, at_least = metrics.wait(record, "ttft")
            if ns is not None:
                wait = Wait(ns=ns, at_least=at_least, record=record, group=group)
                found.setdefault(group.target, []).append(wait)
    return {target: sorted(waits, key=_start) for target, waits in found.items()}


def stalls_among(data: Dataset, target: str, waits: list[Wait]) -> list[Wait]:
    """The longest first. Each wait is judged against its own case."""
    lines = {group: stall_line(group.tally.sample("ttft").values) for group in data.groups if group.target == target}
    slow = [wait for wait in waits if wait.ns > lines[wait.group]]
    # A slow probe in a watch's episode is part of that, and no lone stall.
    episodes = [episode for _, label, episode in data.episodes if label == target and episode.kind != "budget"]
    lone = [wait for wait in slow if not any(episode.holds(wait.started_at) for episode in episodes)]
    return sorted(lone, key=lambda wait: wait.ns, reverse=True)


def _others_at_the_time(stall: Wait, everyone: dict[str, list[Wait]]) -> list[Wait]:
    """The other targets' waits in the same round, or else any that were near it."""
    nearby = []
    for target, waits in everyone.items():
        if target != stall.group.target:
            first = bisect_left(waits, stall.started_at - NEARBY_NS, key=_start)
            end = bisect_right(waits, stall.started_at + stall.ns + NEARBY_NS, key=_start)
            nearby += waits[first:end]
    same_round = [wait for wait in nearby if wait.record.round == stall.record.round]
    return same_round or nearby


def _is_slow(wait: Wait) -> bool:
    return wait.ns > SLOW_TIMES_USUAL * median_of(wait.group.tally.sample("ttft"))


def _detail(stall: Wait, everyone: dict[str, list[Wait]]) -> str:
    text = f"{stall.shown}: request {stall.record.request}"
    if not is_dated(stall.started_at):
        return f"{text}."
    text += f" at {show_moment(stall.started_at)}"
    others = _others_at_the_time(stall, everyone)
    if not others:
        return f"{text}."
    slow = [wait for wait in others if _is_slow(wait)]
    if len(slow) > len(others) / 2:
        return f"{text}, when the other targets were slow too."
    return f"{text}, while the others were normal."


def outliers(data: Dataset) -> Iterator[Finding]:
    everyone = by_target(data)
    for target, waits in everyone.items():
        stalls = stalls_among(data, target, waits)
        if not stalls:
            continue
        times = {1: "once", 2: "twice"}.get(len(stalls), f"{len(stalls):,} times")
        count = sum(len(group.counted) for group in data.groups if group.target == target)
        lengths = listing([stall.shown for stall in stalls], MOST_LISTED)
        usual_ns = median([wait.ns for wait in waits])
        text = (
            f"{target} stalled {times} in {count:,} requests, for {lengths}, against a usual {show_duration(usual_ns)}."
        )

        evidence = [_detail(stall, everyone) for stall in stalls[:MOST_LISTED]]
        if len(stalls) < FEWEST_FOR_A_RATE:
            evidence.append("That is too few to say how often it stalls.")
        numbers = figures(target=target, count=len(stalls), n=count, worst_ns=stalls[0].ns, typical_ns=usual_ns)
        yield Finding("stalls", text, " ".join(evidence), "bad", figures=numbers)
