"""Before against after: what changed, and whether it is more than noise."""

import math
from dataclasses import dataclass, field
from typing import Any

from ttft_tui.analysis import inference, request_facts, run_facts
from ttft_tui.analysis.dataset import CASE, Dataset
from ttft_tui.analysis.findings import shortfalls
from ttft_tui.analysis.findings.app_time import time_compared
from ttft_tui.analysis.findings.cache_breaks import cache_compared
from ttft_tui.analysis.findings.finding import (
    Finding,
    Tone,
    figures,
    figures_of,
    listing,
    percent,
    show_median,
    show_p95,
    shown_median,
)
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import Estimate, Proportion, median_of
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import UsageError
from ttft_tui.core.units import show_duration
from ttft_tui.figures.catalog import SUMMARISED
from ttft_tui.figures.spells import Series
from ttft_tui.figures.stats import ALPHA, Sample
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.words import NEARLY_ALL, show_span

# A slowdown fails the check only from this ratio, however sure it is.
MATTERS = 1.1
# Runs that cannot rule out a change by this ratio have too few requests to be called alike.
GROSS = 2
# A request is in the slow tail if it is above this percentile of both runs together.
TAIL = 0.9
MOST_SETTINGS_NAMED = 2
WORDS = {name: figure.words for name, figure in SUMMARISED.items()}


@dataclass
class Comparison:
    """`worse` has the text of each finding that fails the check. `unchecked` names what could not be compared.

    `judged` are the findings on the budget's own figure and on failures. `causes` say how the runs were made to differ.
    """

    findings: list[Finding] = field(default_factory=list)
    worse: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    judged: list[Finding] = field(default_factory=list)
    causes: list[Finding] = field(default_factory=list)


@dataclass
class _Pair:
    """The same target and case, before and after."""

    before: Group
    after: Group

    @property
    def name(self) -> str:
        if self.before.target == self.after.target:
            return self.after.name
        return f"{self.after.name} against {self.before.name}"

    def samples(self, metric: str) -> tuple[Sample, Sample]:
        return self.before.tally.sample(metric), self.after.tally.sample(metric)

    def over_time(self, metric: str) -> tuple[Series, Series]:
        return self.before.tally.over_time(metric), self.after.tally.over_time(metric)

    def both_have(self, metric: str) -> bool:
        return all(self.samples(metric))


def _has_one_target(data: Dataset) -> bool:
    return len({group.target for group in data.measured_groups}) == 1


def _pairs(before: Dataset, after: Dataset) -> list[_Pair]:
    """By target and case. Where each side has one target, its name need not match."""
    if len(before.measured_groups) == 1 and len(after.measured_groups) == 1:
        return [_Pair(before=before.measured_groups[0], after=after.measured_groups[0])]
    any_name_matches = _has_one_target(before) and _has_one_target(after)

    # A run at one rate may be set against a run at another.
    has_several_rates = "rate" in (*before.varying, *after.varying)
    columns = [name for name in CASE if name != "rate" or has_several_rates]

    def key(group: Group) -> tuple[Any, ...]:
        case = tuple(group.key[name] for name in columns)
        return case if any_name_matches else (group.target, case)

    earlier = {key(group): group for group in before.measured_groups}
    return [_Pair(before=earlier[key(group)], after=group) for group in after.measured_groups if key(group) in earlier]


def _log_ratio(pair: _Pair, metric: str, alpha: float) -> Estimate:
    """A shift of logarithms, since a slowdown scales waits more than it adds to them."""
    before, after = pair.over_time(metric)
    return inference.shift(inference.logarithms(before), inference.logarithms(after), alpha)


def _matters(change: Estimate) -> bool:
    return change.clear and abs(change.value) > math.log(MATTERS)


def _is_too_vague(change: Estimate) -> bool:
    if change.clear:
        return False
    return not change.bounded or max(-change.low, change.high) > math.log(GROSS)


def _show_interval(change: Estimate) -> str:
    if not change.bounded:
        return "not pinned down by so few"
    return f"very likely between {math.expm1(change.low):+z.0%} and {math.expm1(change.high):+z.0%}"


def _typical(pair: _Pair, metric: str, change: Estimate) -> Finding:
    before, after = pair.samples(metric)
    medians = f"{show_median(before)} to {show_median(after)}"
    evidence = (
        f"The typical time went from {medians}. "
        f"From {len(before):,} and {len(after):,} {pair.after.unit}s, the change is {_show_interval(change)}."
    )
    numbers = figures_of(
        pair.after,
        metric=metric,
        before_ns=median_of(before),
        after_ns=median_of(after),
        low_ratio=math.exp(change.low) if change.bounded else None,
        high_ratio=math.exp(change.high) if change.bounded else None,
    )
    if _is_too_vague(change):
        too_few = f"too few {pair.after.unit}s to tell"
        text = f"{pair.name}: there are {too_few} whether {WORDS[metric]} changed."
        return Finding("same", text, evidence, "warn", f"{pair.name} had {too_few} ({medians})", figures=numbers)
    if not change.clear:
        text = f"{pair.name}: no clear difference in {WORDS[metric]}."
        return Finding("same", text, evidence, brief=f"{pair.name} shows no clear change ({medians})", figures=numbers)

    way = "faster" if change.value < 0 else "slower"
    # The test weighs every request, but the size is that of the two medians, which the reader can check.
    grown = shown_median(after) / max(1, shown_median(before)) - 1
    medians_agree = grown * change.value > 0
    how = f"{percent(abs(grown))} {way}" if medians_agree else f"{way} on the whole"
    brief = f"{pair.name} is {how} ({medians})" if medians_agree else f"{pair.name} is {how}"
    tone: Tone = "good"
    if change.value > 0:
        tone = "bad" if _matters(change) else "warn"
    return Finding(way, f"{pair.name}: {WORDS[metric]} is {how}.", evidence, tone, brief, figures=numbers)


def _above(sample: Sample, line: float) -> Proportion:
    return Proportion(times=sum(value > line for value in sample.values), out_of=len(sample))


def _tail(pair: _Pair, metric: str, alpha: float) -> Finding | None:
    """A slow tail can grow while the median stands still."""
    before, after = pair.samples(metric)
    before_ns = inference.percentile_of(before, 0.95)
    after_ns = inference.percentile_of(after, 0.95)
    if after_ns <= MATTERS * before_ns:
        return None
    line = inference.percentile_of(Sample(before.values + after.values), TAIL)
    if not inference.more_often_above(*pair.over_time(metric), line, alpha):
        return None
    slow_before = _above(before, line)
    slow_after = _above(after, line)
    rise = f"from {show_p95(before)} to {show_p95(after)}"
    text = f"{pair.name}: by {WORDS[metric]}, the wait that {NEARLY_ALL} stay under rose {rise}."
    evidence = f"{slow_after} requests took over {show_duration(line)}, against {slow_before} before."
    brief = f"the slowest {pair.after.unit}s to {pair.name} got slower ({rise})"
    numbers = figures_of(pair.after, metric=metric, before_ns=before_ns, after_ns=after_ns)
    return Finding("slower_tail", text, evidence, "bad", brief, figures=numbers)


def _fell_short(group: Group, budget: Budget) -> Proportion:
    """By one budget for both runs, as the budget says whether a reply needs an answer."""
    tally = Tally(budget, group.records)
    return Proportion(times=tally.fell_short, out_of=len(tally))


def _failing(pair: _Pair, budget: Budget, alpha: float) -> Finding | None:
    before = _fell_short(pair.before, budget)
    after = _fell_short(pair.after, budget)
    # A target that went dead needs no test, however few its requests.
    mostly_worked = before.times < before.out_of / 2
    never_works = after.out_of > 0 and after.times == after.out_of
    went_dead = mostly_worked and never_works
    text = f"{pair.name}: {after} requests failed or gave no usable answer, against {before} before."
    numbers = figures_of(
        pair.after, before_count=before.times, before_n=before.out_of, count=after.times, n=after.out_of
    )
    if went_dead or inference.more_often(before, after, alpha):
        brief = f"{pair.name} fails more often ({after.times:,} of {after.out_of:,}, against {before.times:,} before)"
        return Finding("failing", text, tone="bad", brief=brief, figures=numbers)
    if after.times * before.out_of > before.times * after.out_of:
        return Finding("perhaps_failing", text, "That could still be chance.", "warn", figures=numbers)
    return None


def _judged(pair: _Pair, budget: Budget, alpha: float) -> list[Finding]:
    """What can fail the check: the budget's own figure, and failures.

    Half of `alpha` is the chance of calling the median slower by luck. The tail and failures take a quarter each.
    """
    found = []
    if pair.both_have(budget.metric):
        change = _log_ratio(pair, budget.metric, alpha)
        found.append(_typical(pair, budget.metric, change))
        median_is_worse = change.value > 0 and _matters(change)
        tail = None if median_is_worse else _tail(pair, budget.metric, alpha / 4)
        if tail:
            found.append(tail)
    if failing := _failing(pair, budget, alpha / 4):
        found.append(failing)
    return found


def _other_changes(pair: _Pair, budget: Budget, alpha: float) -> list[Finding]:
    """The figures that the budget does not time, where they changed enough to matter."""
    # With no reasoning, the first answer is the first token over again.
    reasons = pair.before.tally.reasons or pair.after.tally.reasons
    metrics = ("ttft", "first_answer", "tpot") if reasons else ("ttft", "tpot")
    found = []
    for metric in metrics:
        if metric == budget.metric or not pair.both_have(metric):
            continue
        change = _log_ratio(pair, metric, alpha)
        if _matters(change):
            found.append(_typical(pair, metric, change))
    return found


def _unmatched(side: str, data: Dataset, matched: list[Group]) -> list[Finding]:
    alone = [group.name for group in data.measured_groups if group not in matched]
    if not alone:
        return []
    return [Finding("unmatched", f"Only measured {side}: {listing(alone)}.", tone="warn")]


def _spans(before: Dataset, after: Dataset) -> list[Finding]:
    if before.span_ns is None or after.span_ns is None:
        return []
    text = f"This rests on {show_span(before.span_ns)} before and {show_span(after.span_ns)} after."
    evidence = "A provider may drift more slowly than that. Where you can, race both in one run, which is surer."
    return [Finding("span", text, evidence, figures=figures(before_ns=before.span_ns, after_ns=after.span_ns))]


def _unchecked(before: Dataset, after: Dataset, pairs: list[_Pair], alpha: float) -> list[str]:
    metric = after.budget.metric
    matched = [pair.before for pair in pairs] + [pair.after for pair in pairs]
    names = [
        f"{group.name} (in one run only)"
        for group in before.measured_groups + after.measured_groups
        if group not in matched
    ]
    for pair in pairs:
        if not pair.both_have(metric) or _is_too_vague(_log_ratio(pair, metric, alpha)):
            names.append(f"{pair.name} (too few requests)")
    return names


def _causes(before: Dataset, after: Dataset) -> list[Finding]:
    found = []
    if changes := request_facts.differences(before.parts[-1], after.parts[-1]):
        text = f"The runs sent different requests: {'; '.join(changes)}."
        found.append(Finding("requests", text, tone="warn"))
    if changes := run_facts.differences(before.parts[-1].info, after.parts[-1].info):
        brief = listing(changes, most=MOST_SETTINGS_NAMED)
        found.append(Finding("settings", "The runs' settings differ.", "; ".join(changes) + ".", "warn", brief))
    return found


def _caveats(before: Dataset, after: Dataset, pairs: list[_Pair]) -> list[Finding]:
    matched = [pair.before for pair in pairs] + [pair.after for pair in pairs]
    found = _unmatched("before", before, matched) + _unmatched("after", after, matched)
    found += _spans(before, after)
    if note := after.simulated_note or before.simulated_note:
        found.append(Finding("caveats", f"Before you quote this: {note}.", tone="warn"))
    return found


def _contents(data: Dataset) -> str:
    names = [group.name for group in data.measured_groups]
    return listing(names, most=3) if names else "nothing"


def compare(before: Dataset, after: Dataset) -> Comparison:
    pairs = _pairs(before, after)
    if not pairs:
        raise UsageError(
            f"Nothing matches: one has {_contents(before)}, the other {_contents(after)}. Give targets the same LABEL=."
        )
    # Each pair is one more chance of a false alarm, so they share the 5%.
    alpha = ALPHA / len(pairs)
    fell_short = [
        *shortfalls.of_groups(before.measured_groups, run="The earlier run"),
        *shortfalls.of_groups(after.measured_groups, run="The later run"),
    ]
    result = Comparison(worse=[finding.text for finding in fell_short], causes=_causes(before, after))
    result.findings += [*result.causes, *fell_short, *time_compared(before, after), *cache_compared(before, after)]
    for pair in pairs:
        judged = _judged(pair, after.budget, alpha)
        result.findings += _other_changes(pair, after.budget, alpha) + judged
        result.judged += judged
        result.worse += [finding.text for finding in judged if finding.tone == "bad"]
    result.findings += _caveats(before, after, pairs)
    result.unchecked = _unchecked(before, after, pairs, alpha)
    return result
