"""What a timeout with a fallback would have done about the stalls."""

from bisect import bisect_left
from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, percent
from ttft_tui.analysis.findings.stalls import Wait, by_target, stalls_among
from ttft_tui.core.units import FINE_STEPS, plural, round_up, show_duration, show_round_duration
from ttft_tui.figures.stats import Sample

MOST_RESENT = 0.05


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
    everyone = by_target(data)
    asked_of, asked_ns = data.fallback or (None, None)
    for target, waits in everyone.items():
        stalls, before = stalls_among(data, waits), Sample(wait.ns for wait in waits)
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
        old, new = (show_duration(sample.percentile(0.95).value) for sample in (before, after))
        p95 = f"stays at {old}" if old == new else f"goes from {old} to {new}"
        evidence = (
            f"Tried on {plural(len(waits), 'recorded request')}, with the fallback's wait from the same round or else "
            f"the nearest in time. The p95 {p95}."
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
