"""Where the wait goes: the network, the queue and prefill."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures_of, listing
from ttft_tui.analysis.findings.prompt_length import SLOPE_TOKENS, size_of, sweeps
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, median, median_of
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import Sample
from ttft_tui.figures.words import as_shown

# Where the network is the only part known, it is worth a finding from a tenth of the wait.
NOTABLE_NETWORK_DIVISOR = 10
FIGURES = ("network_ns", "prefill_ns", "queue_ns", "loading_ns", "rest_ns")
PREFILL = "reading the prompt"


class Part(NamedTuple):
    """`source` is "measured" by us, "reported" by the server or "estimated". `method` is a sentence on how."""

    figure: str
    name: str
    ns: float
    source: str
    method: str = ""


def _connecting_ns(record: Record) -> int:
    steps = (record.dns_ns, record.connect_ns, record.tls_ns)
    return sum(step for step in steps if step is not None)


def _network(data: Dataset, group: Group) -> Part | None:
    # Few requests open a connection, so all the target's cases are asked.
    same_target = [other for other in data.groups if other.target == group.target]
    round_trip = median([record.connect_ns for other in same_target for record in other.records])
    if round_trip is None:
        return None
    connected_on_the_clock = [
        record for record in group.counted if record.connect_ns and record.start_ns == record.began_ns
    ]
    if len(connected_on_the_clock) > len(group.counted) / 2:
        ns = round_trip + median_of(Sample(map(_connecting_ns, connected_on_the_clock)))
        method = "The network's part is connecting, and one round trip."
    else:
        ns = round_trip
        method = "The network's part is one round trip to the nearest machine that answers for the server."
    return Part("network_ns", name="the network", ns=ns, source="measured", method=method)


def _prefill(group: Group, timed: list[Record], slope: Estimate | None, most_ns: float) -> Part | None:
    reported = median([record.server_prefill_ns for record in timed])
    if reported is not None:
        return Part("prefill_ns", name=PREFILL, ns=reported, source="reported")
    if slope is None:
        return None
    estimated = min(slope.value * size_of(group) / SLOPE_TOKENS, most_ns)
    method = "The time to read the prompt is from how the wait grows with its length."
    return Part("prefill_ns", name=PREFILL, ns=estimated, source="estimated", method=method)


def _name_of_the_rest(queue_is_known: bool, prefill_is_known: bool) -> str:
    if queue_is_known:
        return "everything else"
    if prefill_is_known:
        return "queueing"
    return f"queueing and {PREFILL}"


def _within(whole_ns: float, parts: list[Part]) -> list[Part]:
    """As they are printed. Medians need not add up, so each is held to what those before it leave."""
    left_ns = as_shown(whole_ns)
    held = []
    for part in parts:
        ns = min(as_shown(part.ns), left_ns)
        left_ns -= ns
        if ns:
            held.append(part._replace(ns=ns))
    return held


def _breakdown(data: Dataset, group: Group, slope: Estimate | None) -> Finding | None:
    timed = [record for record in group.counted if record.first_token_ns is not None and not metrics.failed(record)]
    # The whole and its parts must be of the same requests.
    timed = [record for record in timed if record.server_prefill_ns is not None] or timed
    whole = median([record.first_token_ns for record in timed])
    if not whole:
        return None

    network = _network(data, group)
    beyond_network = whole if network is None else max(0, whole - network.ns)
    prefill = _prefill(group, timed, slope, most_ns=beyond_network)
    queue_ns = median([record.server_queue_ns for record in timed])
    loading_ns = median([record.server_load_ns for record in timed])
    network_is_notable = network is not None and network.ns >= whole / NOTABLE_NETWORK_DIVISOR
    if prefill is None and queue_ns is None and not network_is_notable:
        return None

    parts = [part for part in (network, prefill) if part is not None]
    if queue_ns:
        parts.append(Part("queue_ns", name="the queue", ns=queue_ns, source="reported"))
    if loading_ns:
        parts.append(Part("loading_ns", name="loading", ns=loading_ns, source="reported"))
    parts = _within(whole, parts)
    left = as_shown(whole) - sum(part.ns for part in parts)
    if left > 0:
        rest = _name_of_the_rest(queue_is_known=bool(queue_ns), prefill_is_known=prefill is not None)
        parts.append(Part("rest_ns", name=rest, ns=left, source="estimated"))

    shares = listing([f"{show_duration(part.ns)} is {part.name} ({part.source})" for part in parts])
    sums = "the last part is the remainder" if left > 0 else "no part is given more than the others leave"
    evidence = [f"Each is the typical time in {plural(len(timed), 'request')}; {sums}."]
    evidence += [part.method for part in parts if part.method]
    text = f"Of the {show_duration(whole)} that {group.name} takes to start, {shares}."
    known = dict.fromkeys(FIGURES) | {part.figure: part.ns for part in parts}
    return Finding("breakdown", text, " ".join(evidence), figures=figures_of(group, typical_ns=whole, **known))


def _heaviness(group: Group) -> tuple[bool, int, int]:
    """Uncached is heavier than cached, then longer, then busier. A case with no length or load is the lightest."""
    return group.key["cache"] == "bust", group.key["length"] or 0, group.key["concurrency"] or 0


def _heaviest_cases(data: Dataset) -> list[Group]:
    """One for each target of each recording, in the dataset's order."""
    heaviest = {}
    for group in sorted(data.groups, key=_heaviness):
        heaviest[group.key["recording"], group.target] = group
    chosen = set(heaviest.values())
    return [group for group in data.groups if group in chosen]


def parts_of_the_wait(data: Dataset) -> Iterator[Finding]:
    """Once per target, for its heaviest case."""
    rising = [sweep for sweep in sweeps(data) if sweep.slope.low > 0]
    slopes = {group: sweep.slope for sweep in rising for group in sweep.groups}
    for group in _heaviest_cases(data):
        if finding := _breakdown(data, group, slopes.get(group)):
            yield finding
