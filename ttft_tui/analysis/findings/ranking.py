"""Which target is quickest, if that is clear."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import (
    Figures,
    Finding,
    ends_of,
    figures_of,
    interval,
    listing,
    show_median,
    shown_median,
)
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, median_of
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures import shortfalls
from ttft_tui.figures.stats import ALPHA, Sample
from ttft_tui.figures.words import METRICS, show_span

# A ranking for each of many cases would bury the other findings.
MOST_CASES = 3
# A target that gives nothing of use more often than this is not quick, however soon the rest of its replies come.
MOST_FAILED = 0.1


def open_races(data: Dataset) -> list[list[Group]]:
    """The sets of rivals that have no baseline, unless there are too many to tell of."""
    races = [groups for groups in data.rivals if not data.baseline_of(groups)]
    return races if len(races) <= MOST_CASES else []


def among_the_new(finding: Finding, data: Dataset) -> Finding:
    """A ranking leaves the originals out, as they were measured at another time. It must not seem to beat them."""
    has_originals = len(data.measured_groups) < len(data.groups)
    return finding._replace(text=f"Leaving the original aside: {finding.text}") if has_originals else finding


def by_median(groups: list[Group]) -> list[Group]:
    """Those that have a wait, the quickest first."""
    timed = [group for group in groups if group.tally.sample(group.budget.metric)]
    return sorted(timed, key=lambda group: median_of(group.tally.sample(group.budget.metric)))


class Lead(NamedTuple):
    """How far the best is ahead of the second. It is written as "quickest by first token, 80 ms ahead of b"."""

    best: Group
    second: Group
    estimate: Estimate
    span_ns: int | None

    @classmethod
    def of(cls, ranked: list[Group], race_count: int, span_ns: int | None) -> "Lead | None":
        """None if they share too few rounds to tell."""
        best, second, *_ = ranked
        # The best two were picked out of all pairs, which a fair test must allow for.
        pairs = race_count * math.comb(len(ranked), 2)
        differences = inference.differences_by_round(best.counted, second.counted, best.budget.metric)
        estimate = inference.lead(differences, ALPHA / pairs) if differences else None
        return cls(best, second, estimate, span_ns) if estimate and estimate.bounded else None

    @property
    def is_sure(self) -> bool:
        return self.estimate.low > 0

    @property
    def _samples(self) -> list[Sample]:
        return [group.tally.sample(self.best.budget.metric) for group in (self.best, self.second)]

    @property
    def evidence(self) -> str:
        best, second = (show_median(sample) for sample in self._samples)
        rounds = plural(self.estimate.n, "turn" if self.best.has_conversations else "round")
        within = "" if self.span_ns is None else f" in {show_span(self.span_ns)}"
        typical = f"{self.best.name} typically takes {best}, and {self.second.name} {second}."
        return f"{typical} From {rounds}{within}, the lead is {interval(self.estimate)}."

    def __str__(self) -> str:
        metric = METRICS[self.best.budget.metric]
        best_ns, second_ns = (shown_median(sample) for sample in self._samples)
        margin = show_duration(second_ns - best_ns) if second_ns > best_ns else "just"
        return f"quickest by {metric}, {margin} ahead of {self.second.name}"


def standing_of(ranked: list[Group], lead: Lead | None) -> Figures:
    """Of the best, and of the second if there is one."""
    best, *others = ranked
    typical_ns = [median_of(group.tally.sample(best.budget.metric)) for group in ranked[:2]]
    return figures_of(
        best,
        typical_ns=typical_ns[0],
        second=others[0].name if others else None,
        second_typical_ns=typical_ns[1] if others else None,
        **ends_of(lead.estimate if lead else None),
    )


def _left_out(groups: list[Group]) -> str:
    """A failure is plain to see, but an unusable reply looks like a quick one."""
    names = [group.name for group in groups if group.tally.unusable]
    if not names:
        return ""
    return f"; {listing(names)} {'is' if len(names) == 1 else 'are'} left out for unusable replies"


def _quickest_of(groups: list[Group], race_count: int, span_ns: int | None) -> Finding | None:
    unsound = [group for group in groups if group.tally.fell_short > MOST_FAILED * len(group.tally)]
    ranked = by_median([group for group in groups if group not in unsound])
    if not ranked or not shortfalls.befell_all_alike(ranked[0].shortfalls):
        return None
    best = ranked[0]
    left_out = _left_out(unsound)
    if len(ranked) == 1:
        text = f"Only {best.name} can be ranked{left_out}."
        return Finding("only_usable", text, figures=standing_of(ranked, None)) if left_out else None
    lead = Lead.of(ranked, race_count, span_ns)
    if lead is None:
        return None
    numbers = standing_of(ranked, lead)
    if lead.is_sure:
        flawed = f", though {best.tally.unusable:,} of its replies cannot be used" if best.tally.unusable else ""
        return Finding("quickest", f"{best.name} is {lead}{flawed}{left_out}.", lead.evidence, "good", figures=numbers)
    text = f"No clear difference in {METRICS[best.budget.metric]} between {best.name} and {lead.second.name}"
    if len(ranked) > 2:
        text += ", the quickest two"
    return Finding("tie", f"{text}{left_out}.", lead.evidence, figures=numbers)


def quickest(data: Dataset) -> Iterator[Finding]:
    """For single prompts. Conversations get a choice."""
    races = open_races(data)
    for groups in races:
        if any(group.has_conversations for group in groups):
            continue
        if finding := _quickest_of(groups, len(races), data.span_ns):
            yield among_the_new(finding, data)._replace(about=groups[0].name)
