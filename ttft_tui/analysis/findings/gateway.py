"""What a gateway adds, and whether it buffers."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, ends_of, figures_of, interval, percent, shown_median
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, median
from ttft_tui.core.units import MS, plural, show_duration
from ttft_tui.figures.words import as_shown

# A hop is a warning when it adds more than this share of the direct wait.
COSTLY_SHARE = 0.1

# A pause shows a block when it is both long in itself and several times the baseline's.
BLOCK_NS = 100 * MS
BLOCK_TIMES_BASELINE = 5

# A short reply fills few blocks, so its pauses are short too. It shows by starting late and being mostly one pause:
# it has nearly all the baseline's tokens, in clearly less time,
SQUEEZED_TOKENS_SHARE = 0.9
SQUEEZED_SPAN_SHARE = 0.8
# its span is only a few of its longest pause while the baseline's is many,
SQUEEZED_MOST_PAUSES = 3
TRICKLE_FEWEST_PAUSES = 8
# and that pause is clearly longer than the baseline's.
SQUEEZED_TIMES_BASELINE = 2


class Hop(NamedTuple):
    """A target with its baseline, and what it adds to the first token. That is None if no round had both."""

    group: Group
    base: Group
    added: Estimate | None


def overheads(data: Dataset) -> Iterator[Hop]:
    for groups in data.rivals:
        base = data.baseline_of(groups)
        if base is None:
            continue
        for group in groups:
            if group is base:
                continue
            has_same_model = group.key["model"] == base.key["model"]
            differences = inference.differences_by_round(base.counted, group.counted, "ttft")
            added = inference.paired(differences, drift_together=has_same_model) if differences else None
            yield Hop(group=group, base=base, added=added)


def _cost_of(group: Group, base: Group, added: Estimate) -> Finding:
    rounds = plural(added.n, "round")
    evidence = f"In {rounds} side by side it typically added {show_duration(added.value)}."
    evidence += f" The true figure is {interval(added)}."
    numbers = figures_of(group, baseline=base.target, added_ns=added.value, **ends_of(added), n=added.n)
    if not added.bounded:
        text = f"No clear difference in first token between {group.name} and {base.target}: it takes more rounds."
        return Finding("no_hop", text, evidence, brief=f"{group.name} had too few rounds to tell", figures=numbers)
    if not added.clear:
        text = f"No clear difference in first token between {group.name} and {base.target}."
        return Finding("no_hop", text, evidence, brief=f"{group.name} adds nothing clear", figures=numbers)
    if added.value < 0:
        saved = show_duration(-added.value)
        text = f"{group.name} starts {saved} sooner than {base.target}."
        return Finding("hop", text, evidence, "good", brief=f"{group.name} saves {saved}", figures=numbers)
    share = as_shown(added.value) / max(1, shown_median(base.tally.sample("ttft")))
    brief = f"{group.name} adds {show_duration(added.value)} ({percent(share)})"
    text = f"{brief} to the first token of {base.target}."
    return Finding("hop", text, evidence, "warn" if share > COSTLY_SHARE else "text", brief=brief, figures=numbers)


def hops(data: Dataset) -> Iterator[Finding]:
    for hop in overheads(data):
        if hop.added is not None:
            yield _cost_of(hop.group, hop.base, hop.added)


def _longest_pause(group: Group) -> float | None:
    """In a usual reply."""
    return group.tally.sample("longest_gap").percentile(0.5).value


def _span(group: Group) -> float | None:
    """The usual time from a reply's first token to its last."""
    spans = [
        record.last_token_ns - record.first_token_ns
        for record in group.counted
        if record.first_token_ns and record.last_token_ns
    ]
    return median(spans)


def _says_as_much(group: Group, base: Group) -> bool:
    tokens = median([record.output_tokens for record in group.counted])
    base_tokens = median([record.output_tokens for record in base.counted])
    if not base_tokens:
        return True
    return tokens is not None and tokens >= SQUEEZED_TOKENS_SHARE * base_tokens


def _is_squeezed(group: Group, base: Group, pause: float, base_pause: float) -> bool:
    span = _span(group)
    base_span = _span(base)
    if not span or not base_span:
        return False
    takes_less_time = span <= SQUEEZED_SPAN_SHARE * base_span
    mostly_one_pause = pause >= span / SQUEEZED_MOST_PAUSES
    base_trickles = base_pause <= base_span / TRICKLE_FEWEST_PAUSES
    pauses_longer = pause >= SQUEEZED_TIMES_BASELINE * base_pause
    return takes_less_time and mostly_one_pause and base_trickles and pauses_longer and _says_as_much(group, base)


def _in_blocks(group: Group, base: Group) -> bool:
    pause = _longest_pause(group)
    base_pause = _longest_pause(base)
    if not pause or not base_pause:
        return False
    has_long_pauses = pause >= max(BLOCK_NS, BLOCK_TIMES_BASELINE * base_pause)
    return has_long_pauses or _is_squeezed(group, base, pause, base_pause)


def _buffered(group: Group, base: Group | None) -> Finding | None:
    whole = [record for record in group.counted if record.status == "ok"]
    if not whole:
        return None
    at_once = [record for record in whole if "buffered" in record.flags or "not_streamed" in record.flags]
    if len(at_once) >= len(whole) / 2:
        text = f"{group.name} is buffered: a reply's tokens arrive together at its end."
        evidence = f"{len(at_once):,} of {len(whole):,} replies came all at once."
    elif base is not None and _in_blocks(group, base):
        pause = show_duration(_longest_pause(group))
        base_pause = show_duration(_longest_pause(base))
        text = f"{group.name} is buffered: it delivers in blocks where {base.target} trickles."
        evidence = f"Its longest pause is typically {pause}, against {base_pause}."
    else:
        return None
    header = f"--header '{group.target}=Accept-Encoding: identity'"
    evidence += " Turn off any buffering in a gateway on the way."
    advice = f"If it streams with {header}, compression is the cause."
    numbers = figures_of(group, longest_gap_ns=_longest_pause(group), count=len(at_once), n=len(whole))
    return Finding("buffered", text, evidence, "bad", advice=advice, figures=numbers)


def buffering(data: Dataset) -> Iterator[Finding]:
    """Once per target, for the first case that shows it."""
    bases = {hop.group: hop.base for hop in overheads(data)}
    told = set()
    for group in data.groups:
        key = (group.key["recording"], group.target)
        if key in told or not group.was_raced:  # an application may never have asked for a stream
            continue
        if finding := _buffered(group, bases.get(group)):
            told.add(key)
            yield finding
