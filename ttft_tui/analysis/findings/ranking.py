"""Which target is quickest, if that is clear."""

from collections.abc import Iterator

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, interval
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures.stats import ALPHA
from ttft_tui.figures.words import METRICS

MOST_CASES = 3
MOST_FAILED = 0.1


def quickest(data: Dataset) -> Iterator[Finding]:
    races = [groups for groups in data.rivals if not data.baseline_of(groups)]
    for groups in races if len(races) <= MOST_CASES else ():
        metric = groups[0].budget.metric
        medians = {group.name: group.tally.sample(metric).percentile(0.5).value for group in groups}
        # A target that often gives nothing is not quick, however soon the rest of its replies come.
        sound = [g for g in groups if medians[g.name] and g.tally.fell_short <= MOST_FAILED * len(g.tally)]
        ranked = sorted(sound, key=lambda g: medians[g.name] or 0)
        if len(ranked) < 2:
            continue
        # The best two were picked out of all pairs, which a fair test must allow for.
        pairs = len(races) * len(ranked) * (len(ranked) - 1) // 2
        best, second = ranked[:2]
        lead = inference.by_round(best.counted, second.counted, metric, ALPHA / pairs)
        if not (lead and lead.bounded):
            continue
        figures = " against ".join(show_duration(medians[group.name]) for group in (best, second))
        evidence = f"Median {figures}; {interval(lead)} over {plural(lead.n, 'round')}."
        if lead.low > 0:
            text = f"{best.name} is quickest by {METRICS[metric]}, {show_duration(lead.value)} ahead of {second.name}."
            yield Finding("quickest", text, evidence, "good")
        else:
            two = ", the quickest two" * (len(ranked) > 2)
            yield Finding(
                "tie", f"No clear difference in {METRICS[metric]} between {best.name} and {second.name}{two}.", evidence
            )
