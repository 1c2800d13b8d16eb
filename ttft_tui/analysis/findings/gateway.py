"""What a gateway adds, and whether it buffers."""

from collections.abc import Iterator

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, interval, percent
from ttft_tui.analysis.inference import Estimate, median
from ttft_tui.core.units import MS, plural, show_duration

BLOCK_NS = 100 * MS


def overheads(data: Dataset) -> Iterator[tuple[Group, Group, Estimate | None]]:
    """Each target with its baseline, and what it adds to the first token."""
    for groups in data.rivals:
        if base := data.baseline_of(groups):
            for group in groups:
                if group is not base:
                    yield group, base, inference.by_round(base.counted, group.counted, "ttft")


def hops(data: Dataset) -> Iterator[Finding]:
    for group, base, added in overheads(data):
        if added is None:
            continue
        evidence = f"Median {show_duration(added.value)} over {plural(added.n, 'paired round')}; {interval(added)}."
        if not added.clear:
            yield Finding(
                "no_hop", f"No clear difference in first token between {group.name} and {base.target}.", evidence
            )
        elif added.value > 0:
            share = added.value / (base.tally.sample("ttft").percentile(0.5).value or 1)
            cost = f"{show_duration(added.value)} ({percent(share)})"
            text = f"{group.name} adds {cost} to the first token of {base.target}."
            yield Finding("hop", text, evidence, "warn" if share > 0.1 else "text")
        else:
            yield Finding(
                "hop", f"{group.name} starts {show_duration(-added.value)} sooner than {base.target}.", evidence, "good"
            )


def _gap(group: Group) -> float:
    return group.tally.sample("longest_gap").percentile(0.5).value or 0


def _span(group: Group) -> float:
    """The usual time from a reply's first token to its last."""
    return (
        median([r.last_token_ns - r.first_token_ns for r in group.counted if r.first_token_ns and r.last_token_ns]) or 0
    )


def _in_blocks(group: Group, base: Group) -> bool:
    """Long pauses show blocks. So does a reply that starts late and is mostly one pause, where it fills few blocks."""
    gap, usual, span, usual_span = _gap(group), _gap(base), _span(group), _span(base)
    tokens, expected = (median([record.output_tokens for record in one.counted]) or 0 for one in (group, base))
    sooner = tokens >= 0.9 * expected and 0 < span <= 0.8 * usual_span
    squeezed = sooner and gap >= span / 3 and usual <= usual_span / 8
    return bool(usual) and (gap >= max(BLOCK_NS, 5 * usual) or (squeezed and gap >= 2 * usual))


def buffering(data: Dataset) -> Iterator[Finding]:
    bases = {id(group): base for group, base, _ in overheads(data)}
    told = set()
    for group in data.groups:
        whole = [record for record in group.counted if record.status == "ok"]
        held = sum(bool({"buffered", "not_streamed"} & set(record.flags)) for record in whole)
        base = bases.get(id(group))
        if not whole or (key := (group.key["recording"], group.target)) in told:
            continue
        if held >= len(whole) / 2:
            text = f"{group.name} is buffered: a reply's tokens arrive together at its end."
            evidence = f"{held:,} of {len(whole):,} replies came all at once."
        elif base and _in_blocks(group, base):
            text = f"{group.name} is buffered: it delivers in blocks where {base.target} trickles."
            evidence = (
                f"Its longest pause is typically {show_duration(_gap(group))}, against {show_duration(_gap(base))}."
            )
        else:
            continue
        told.add(key)
        header = f"--header '{group.target}=Accept-Encoding: identity'"
        mend = f"Turn any gateway's buffering off; to see if gzip is the cause, try {header}."
        yield Finding("buffered", text, f"{evidence} {mend}", "bad")
