"""What a timeout with a fallback would have done about the stalls."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures, percent
from ttft_tui.analysis.findings.stalls import Wait, by_target, stalls_among
from ttft_tui.analysis.inference import Proportion, percentile_of
from ttft_tui.core.record import Record
from ttft_tui.core.units import FINE_STEPS, plural, round_up, show_duration, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import NEARLY_ALL

# The timeout that we suggest resends at most this share of requests. Half is kept for the stalls themselves.
MOST_RESENT = 0.05
# It also stays a little above the ordinary waits that it is drawn from.
HEADROOM = 1.05
# A target that fails more often than this is nothing to fall back on.
MOST_FAILED = 0.05


class Fallback:
    """A target to ask instead, with all its requests in order of time, whether or not they were answered."""

    def __init__(self, data: Dataset, name: str) -> None:
        self.name = name
        groups = [group for group in data.groups if group.target == name]
        self._by_round = {(group.key["recording"], one.round): one for group in groups for one in group.counted}
        self._records = sorted((one for group in groups for one in group.counted), key=_start)
        self.failures = Proportion(times=sum(map(metrics.failed, self._records)), out_of=len(self._records))

    @property
    def is_reliable(self) -> bool:
        return self.failures.times <= MOST_FAILED * self.failures.out_of

    def wait_instead_of(self, wait: Wait) -> int | None:
        """From the same round, or else from its request nearest in time. None if that one gave no reply."""
        stand_in = self._by_round.get((wait.group.key["recording"], wait.record.round))
        if stand_in is None or stand_in is wait.record:
            stand_in = self._nearest_in_time(wait.record)
        wait_ns, timed_out = metrics.wait(stand_in, "ttft")
        return None if metrics.failed(stand_in) and not timed_out else wait_ns

    def _nearest_in_time(self, record: Record) -> Record:
        place = bisect_left(self._records, record.started_at, key=_start)
        # The request itself is at `place` when a target is its own fallback, so the one after that is looked at too.
        neighbours = self._records[max(0, place - 1) : place + 2]
        candidates = [other for other in neighbours if other is not record]
        return min(candidates, key=lambda other: abs(other.started_at - record.started_at))


def _start(record: Record) -> int:
    return record.started_at


class WhatIf(NamedTuple):
    """The waits that there would have been, had `fallback` been asked after `limit_ns`.

    `lost` requests were resent and then failed. They are among the waits at the time that was given up.
    """

    fallback: Fallback
    limit_ns: int
    waits: Sample
    lost: int

    @property
    def worst_ns(self) -> float:
        return self.waits.values[-1]


def _what_if(waits: list[Wait], fallback: Fallback, limit_ns: int) -> WhatIf:
    results = []
    lost = 0
    for wait in waits:
        if wait.ns <= limit_ns:
            results.append(wait.ns)
        elif (instead_ns := fallback.wait_instead_of(wait)) is not None:
            results.append(limit_ns + instead_ns)
        else:
            results.append(limit_ns)
            lost += 1
    return WhatIf(fallback=fallback, limit_ns=limit_ns, waits=Sample(results), lost=lost)


def _suggested_limit(waits: list[Wait], stalls: list[Wait]) -> int:
    stalled = {id(stall) for stall in stalls}
    ordinary = Sample(wait.ns for wait in waits if id(wait) not in stalled)
    slowest_ordinary = percentile_of(ordinary, 1 - MOST_RESENT / 2)
    return round(round_up(slowest_ordinary * HEADROOM, FINE_STEPS))


def _candidates(target: str, asked_for: str | None, targets: dict[str, Fallback]) -> list[Fallback]:
    """Whom to try as the fallback. With no reliable other, the target is asked again."""
    if asked_for is not None and asked_for in targets:
        return [targets[asked_for]]
    others = [other for name, other in targets.items() if name != target and other.is_reliable]
    return others or [targets[target]]


def _show_p95_change(before: Sample, after: Sample) -> str:
    old = show_duration(percentile_of(before, 0.95))
    new = show_duration(percentile_of(after, 0.95))
    return f"stays at {old}" if old == new else f"goes from {old} to {new}"


def _told(target: str, waits: list[Wait], outcome: WhatIf, was_asked: bool) -> Finding | None:
    """A fallback that does not help is told only if the user asked about it."""
    fallback = outcome.fallback
    whom = "again" if fallback.name == target else fallback.name
    plan = f"Giving up on {target} after {show_round_duration(outcome.limit_ns)} and asking {whom}"
    worst = max(waits, key=lambda wait: wait.ns)
    resent = sum(wait.ns > outcome.limit_ns for wait in waits)
    numbers = figures(
        target=target,
        fallback=fallback.name,
        limit_ns=outcome.limit_ns,
        worst_ns=worst.ns,
        worst_with_fallback_ns=outcome.worst_ns,
        resent=resent,
        lost=outcome.lost,
        n=len(waits),
    )
    if not resent:
        evidence = f"Its worst of {len(waits):,} was {show_duration(worst.ns)}."
        return Finding("fallback", f"{plan} changes nothing: it never took that long.", evidence, figures=numbers)

    helps = outcome.worst_ns < worst.ns and not outcome.lost
    if not (helps or was_asked):
        return None
    failures = (
        f"{fallback.name} failed {fallback.failures.times:,} of its {plural(fallback.failures.out_of, 'request')}"
    )
    if outcome.lost:
        text = f"{plan} resends {plural(resent, 'request')} and leaves {outcome.lost:,} with no reply."
        return Finding("fallback", text, f"In all, {failures}.", "warn", figures=numbers)
    verb = "cuts" if helps else "raises"
    text = (
        f"{plan} {verb} the worst wait from {worst.shown} to {show_duration(outcome.worst_ns)} "
        f"and resends {percent(resent / len(waits))}"
    )
    p95_change = _show_p95_change(Sample(wait.ns for wait in waits), outcome.waits)
    evidence = (
        f"Tried on {plural(len(waits), 'recorded request')}, with the fallback's wait from the same round or else "
        f"the nearest in time. The wait that {NEARLY_ALL} stay under {p95_change}."
    )
    if not fallback.is_reliable:
        return Finding("fallback", f"{text}, but {failures}.", evidence, "warn", figures=numbers)
    if fallback.failures.times:
        evidence += f" In all, {failures}."
    return Finding("fallback", f"{text}.", evidence, figures=numbers)


def fallbacks(data: Dataset) -> Iterator[Finding]:
    everyone = by_target(data)
    asked_for, asked_limit_ns = data.fallback or (None, None)
    tried = dict.fromkeys(group.target for group in data.groups if group.counted)
    targets: dict[str, Fallback] = {}
    for target, waits in everyone.items():
        if target == asked_for or len(waits) < 2:
            continue
        stalls = stalls_among(data, target, waits)
        if not (stalls or asked_limit_ns):
            continue
        limit_ns = asked_limit_ns or _suggested_limit(waits, stalls)
        targets = targets or {name: Fallback(data, name) for name in tried}  # most reports never get here
        outcomes = [_what_if(waits, fallback, limit_ns) for fallback in _candidates(target, asked_for, targets)]
        best = min(outcomes, key=lambda outcome: (outcome.lost, outcome.worst_ns))
        if finding := _told(target, waits, best, was_asked=bool(asked_limit_ns)):
            yield finding
