"""How much load a target takes."""

from collections.abc import Iterator
from itertools import takewhile

from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.core.record import Record
from ttft_tui.core.units import MS, SECOND, plural, show_duration

LATE_NS = 50 * MS


def _kept(group: Group) -> bool:
    return group.tally.verdict in ("pass", "likely_pass")


def capacity(data: Dataset) -> Iterator[Finding]:
    for groups in data.across("concurrency"):
        levels = [group for group in groups if group.key["concurrency"] and group.tally.verdict]
        if len(levels) < 2:
            continue
        name, top = data.name_without(levels[0], "concurrency"), levels[-1].key["concurrency"]
        figures = [
            "{} at {:,} ({}/{} within budget)".format(
                show_duration(*g.tally.sample(g.budget.metric).percentile(0.95)), g.key["concurrency"], *g.tally.score
            )
            for g in levels
        ]
        evidence = f"p95 {listing(figures, 8)}."
        # One unlucky level does not end the count; one that surely fails does.
        kept = [group for group in takewhile(lambda group: group.tally.verdict != "fail", levels) if _kept(group)]
        if not kept:
            text = f"{name} misses the budget even with {plural(levels[0].key['concurrency'], 'stream')} in flight."
            yield Finding("no_capacity", text, evidence, "bad")
        elif kept[-1] is levels[-1]:
            text = f"{name} keeps the budget with {top:,} streams in flight, the most that was tried."
            yield Finding("headroom", text, evidence, "good")
        else:
            beyond = levels[levels.index(kept[-1]) + 1]
            misses = "misses" if beyond.tally.verdict == "fail" else "likely misses"
            held = plural(kept[-1].key["concurrency"], "stream")
            text = f"{name} has capacity for {held} in flight: it {misses} the budget at {beyond.key['concurrency']:,}."
            yield Finding("capacity", text, evidence, "warn")


def lateness(record: Record) -> int:
    """Opening a connection is part of any start, so it does not make one late."""
    return (record.late_ns or 0) - (record.start_ns - record.began_ns)


def late_starts(data: Dataset) -> Iterator[Finding]:
    rates = {part.name: part.info.settings.rate for part in data.parts}
    for group in data.groups:
        timed = [record for record in group.counted if record.late_ns is not None]
        if not (rate := rates.get(group.key["recording"])) or len(timed) < 2:
            continue
        starts = [record.start_ns for record in timed]
        actual = (len(timed) - 1) * SECOND / max(1, max(starts) - min(starts))
        evidence = f"{rate:g} a second were asked for, at random moments, and {actual:.3g} a second left."
        if late := [ns for ns in map(lateness, timed) if ns > LATE_NS]:
            worst = show_duration(max(late))
            text = f"{len(late):,} of {len(timed):,} requests to {group.name} started late, by up to {worst}."
            yield Finding(
                "late", text, f"{evidence} A user would have waited that much on top; it is in late_ms.", "bad"
            )
        elif group.tally.verdict:
            verb = "keeps" if _kept(group) else "misses"
            text = f"{group.name} {verb} the budget at {rate:g} requests a second, with no late start."
            yield Finding("rate", text, evidence, "good" if _kept(group) else "warn")
