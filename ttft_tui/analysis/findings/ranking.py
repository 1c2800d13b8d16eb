"""Which target is quickest, if that is clear."""

import math
from collections.abc import Iterator

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, interval
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures import shortfalls
from ttft_tui.figures.stats import ALPHA
from ttft_tui.figures.words import METRICS, show_span

# A ranking for each of many cases would bury the other findings.
MOST_CASES = 3
# A target that gives nothing more often than this is not quick, however soon the rest of its replies come.
MOST_FAILED = 0.1


def _quickest_of(groups: list[Group], race_count: int, span_ns: int | None) -> Finding | None:
    metric = groups[0].budget.metric
    medians = {}
    for group in groups:
        median = group.tally.sample(metric).percentile(0.5).value
        is_sound = group.tally.fell_short <= MOST_FAILED * len(group.tally)
        if median and is_sound:
            medians[group] = median
    if len(medians) < 2:
        return None
    best, second, *slower = sorted(medians, key=lambda group: medians[group])
    if not shortfalls.befell_all_alike(best.shortfalls):
        return None

    # The best two were picked out of all pairs, which a fair test must allow for.
    pairs = race_count * math.comb(len(medians), 2)
    differences = inference.differences_by_round(best.counted, second.counted, metric)
    lead = inference.lead(differences, ALPHA / pairs) if differences else None
    if lead is None or not lead.bounded:
        return None
    within = "" if span_ns is None else f" in {show_span(span_ns)}"
    evidence = (
        f"Median {show_duration(medians[best])} against {show_duration(medians[second])}; "
        f"{interval(lead)} over {plural(lead.n, 'round')}{within}."
    )
    if lead.low > 0:
        text = f"{best.name} is quickest by {METRICS[metric]}, {show_duration(lead.value)} ahead of {second.name}."
        return Finding("quickest", text, evidence, "good")
    text = f"No clear difference in {METRICS[metric]} between {best.name} and {second.name}"
    if slower:
        text += ", the quickest two"
    return Finding("tie", f"{text}.", evidence)


def quickest(data: Dataset) -> Iterator[Finding]:
    races = [groups for groups in data.rivals if not data.baseline_of(groups)]
    if len(races) > MOST_CASES:
        return
    for groups in races:
        if finding := _quickest_of(groups, len(races), data.span_ns):
            yield finding
