"""Where a tapped application's time went."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures, listing
from ttft_tui.analysis.time_spent import Part, retries, time_spent
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND, plural, show_duration
from ttft_tui.figures.calls import CallLog

WORDS: dict[Part, str] = {
    "connecting": "connecting and sending",
    "waiting": "waiting for first tokens",
    "unstreamed": "waiting for replies that did not stream",
    "thinking": "thinking",
    "streaming": "streaming",
    "retries": "on retries",
    "between": "between calls",
}
NOTICEABLE_SHARE = 0.01


def _in_units(spent: dict[Part, float], unit_ns: float) -> dict[Part, int]:
    """Rounded so that they still add up: those that lose most by rounding down are rounded up."""
    units = {part: math.floor(ns / unit_ns) for part, ns in spent.items()}
    missing = round(sum(spent.values()) / unit_ns) - sum(units.values())
    for part in sorted(spent, key=lambda part: spent[part] % unit_ns, reverse=True)[:missing]:
        units[part] += 1
    return units


def _decimals(total_ns: float) -> int:
    if total_ns >= 10 * SECOND:
        return 1
    return 2 if total_ns >= SECOND / 10 else 3


def _about_gaps(records: list[Record]) -> list[str]:
    calls = CallLog.of(records).calls
    by_number = {record.request: record for record in records}
    gaps = [(call.gap_ns, by_number[call.request]) for call in calls if call.gap_ns]
    gaps = [(gap_ns, record) for gap_ns, record in gaps if "retry" not in record.flags]
    sentences = []
    if gaps:
        longest_ns, following = max(gaps, key=lambda gap: gap[0])
        sentences.append(f"The longest gap was {show_duration(longest_ns)}, before call {following.request:,}.")
    if for_tools_ns := sum(gap_ns for gap_ns, record in gaps if record.step != 1):
        sentences.append(f"Gaps within a turn, as when a tool runs, came to {show_duration(for_tools_ns)}.")
    if any(record.step == 1 for _, record in gaps):
        sentences.append("A gap before a new turn is your application's own work, or a person's.")
    if any(call.gap_ns is None for call in calls[1:]):
        sentences.append("Calls that were open together share their time.")
    return sentences


class ShownPart(NamedTuple):
    """Rounded to so many `decimals` of a second."""

    part: Part
    ns: int
    decimals: int

    @property
    def shown(self) -> str:
        return _seconds(self.ns, self.decimals)


def _seconds(ns: int, decimals: int) -> str:
    return f"{ns / SECOND:,.{decimals}f} s"


def shown_parts(records: list[Record]) -> list[ShownPart]:
    """The largest first. Those that round to nothing are left out."""
    spent = time_spent(records)
    decimals = _decimals(sum(spent.values()))
    unit_ns = SECOND // 10**decimals
    units = _in_units(spent, unit_ns)
    largest_first = sorted(units, key=lambda part: spent[part], reverse=True)
    return [ShownPart(part, units[part] * unit_ns, decimals) for part in largest_first if units[part]]


def _of_one_tap(records: list[Record], untimed: int, name: str) -> Finding:
    parts = shown_parts(records)
    decimals = parts[0].decimals if parts else _decimals(0)
    text = f"{plural(len(records), 'call')}{name} took {_seconds(sum(one.ns for one in parts), decimals)}"
    if parts:
        text += f": {listing([f'{one.shown} {WORDS[one.part]}' for one in parts])}"

    evidence = _about_gaps(records)
    if retried := retries(records):
        evidence.append(f"{plural(len(retried), 'call')} failed and had to be sent again.")
    if untimed:
        evidence.append(f"The gaps may also hold {plural(untimed, 'untimed request')}, such as for embeddings.")
    evidence.append("Time before the first call and after the last is left out.")
    spent = time_spent(records)
    of_parts = {f"{part}_ns": spent.get(part, 0) for part in WORDS}
    numbers = figures(calls=len(records), total_ns=sum(spent.values()), **of_parts)
    return Finding("time_spent", f"{text}.", " ".join(evidence), figures=numbers)


def where_the_time_went(data: Dataset) -> Iterator[Finding]:
    for part in data.taps:
        if records := data.records_of(part):
            yield _of_one_tap(records, part.info.untimed, f" in {part.name}" if len(data.names) > 1 else "")


def time_compared(before: Dataset, after: Dataset) -> Iterator[Finding]:
    """For two taps. It only describes them, as one run of an application is one sample."""
    if not (before.calls and after.calls):
        return
    old = time_spent(before.records)
    new = time_spent(after.records)
    by_change = sorted(old | new, key=lambda part: abs(new.get(part, 0) - old.get(part, 0)), reverse=True)
    noticeable_ns = NOTICEABLE_SHARE * max(sum(old.values()), sum(new.values()))
    parts = [
        f"{WORDS[part]} {show_duration(old.get(part, 0))} → {show_duration(new.get(part, 0))}"
        for part in by_change
        if max(old.get(part, 0), new.get(part, 0)) >= noticeable_ns
    ]
    text = (
        f"{plural(len(before.calls), 'call')} took {show_duration(sum(old.values()))} before, and "
        f"{len(after.calls):,} took {show_duration(sum(new.values()))} after: {'; '.join(parts)}."
    )
    evidence = "That is one run of each. Another pair would show how much it varies."
    numbers = figures(before_ns=sum(old.values()), after_ns=sum(new.values()))
    yield Finding("time_compared", text, evidence, figures=numbers)
