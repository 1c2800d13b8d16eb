"""Before against after: what changed, and whether it is more than noise."""

import math
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import CASE, Dataset, Group
from ttft_tui.analysis.findings.finding import Finding, listing, percent
from ttft_tui.analysis.inference import Estimate
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import UsageError
from ttft_tui.core.units import show_duration, show_round_duration
from ttft_tui.figures.stats import ALPHA, Sample
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.words import METRICS

MATTERS = 1.1
TARGET_SETTINGS = ("model", "protocol", "body", "headers", "proxy", "tokenizer", "warmup")
WORDS = {"tpot": "time per token"} | {str(metric): words for metric, words in METRICS.items()}


@dataclass
class Comparison:
    findings: list[Finding] = field(default_factory=list)
    worse: list[str] = field(default_factory=list)


def _pairs(before: Dataset, after: Dataset) -> list[tuple[Group, Group]]:
    """By target and case. Where each side has one target, its name need not match."""
    single = all(len({group.target for group in data.groups}) == 1 for data in (before, after))

    def key(group: Group) -> tuple[Any, ...]:
        return single or group.target, *(group.key[name] for name in CASE)

    if single and len(before.groups) == len(after.groups) == 1:
        return [(before.groups[0], after.groups[0])]
    earlier = {key(group): group for group in before.groups}
    return [(earlier[key(group)], group) for group in after.groups if key(group) in earlier]


def _ratio(before: Sample, after: Sample, alpha: float) -> Estimate:
    """As a shift of logarithms, since a slowdown scales waits more than it adds to them."""
    first, second = ([math.log(max(1, value)) for value in sample.values] for sample in (before, after))
    return inference.shift(first, second, alpha)


def _typical(name: str, metric: str, before: Sample, after: Sample, change: Estimate) -> Finding:
    medians = " to ".join(show_duration(*sample.percentile(0.5)) for sample in (before, after))
    ends = " to ".join(f"{math.expm1(end):+z.0%}" for end in (change.low, change.high)) if change.bounded else ""
    evidence = f"Median {medians}, from {len(before):,} and {len(after):,} requests; " + (
        f"95% interval {ends}." if ends else "too few to tell."
    )
    if not change.clear:
        return Finding("same", f"{name}: no clear difference in {WORDS[metric]}.", evidence)
    slower, size = change.value > 0, percent(abs(math.expm1(change.value)))
    tone = "good" if not slower else "bad" if change.value > math.log(MATTERS) else "warn"
    text = f"{name}: {WORDS[metric]} is {size} {'slower' if slower else 'faster'}."
    return Finding("slower" if slower else "faster", text, evidence, tone)  # type: ignore[arg-type]


def _tail(name: str, metric: str, before: Sample, after: Sample, alpha: float) -> Finding | None:
    """A slow tail can grow while the median stands still."""
    line = Sample(before.values + after.values).percentile(0.9).value or 0
    over = [(sum(value > line for value in sample.values), len(sample)) for sample in (before, after)]
    old, new = before.percentile(0.95), after.percentile(0.95)
    if (new.value or 0) <= MATTERS * (old.value or 0) or not inference.more_often(over[0], over[1], alpha):
        return None
    text = f"{name}: the p95 of {WORDS[metric]} rose from {show_duration(*old)} to {show_duration(*new)}."
    evidence = "{}/{} requests took over {}, against {}/{} before.".format(*over[1], show_duration(line), *over[0])
    return Finding("slower", text, evidence, "bad")


def _compare_one(old: Group, new: Group, budget: Budget, alpha: float, result: Comparison) -> None:
    """Half of `alpha` is the chance of calling the median slower by luck; the tail and failures share the rest."""
    name = new.name if old.target == new.target else f"{new.name} against {old.name}"
    judged: list[Finding | None] = []
    for metric in dict.fromkeys([budget.metric, "ttft", "first_answer", "tpot"]):
        before, after = old.tally.sample(metric), new.tally.sample(metric)
        repeats = metric == "first_answer" != budget.metric and not (old.tally.reasons or new.tally.reasons)
        if not (before and after) or repeats:
            continue
        finding = _typical(name, metric, before, after, change := _ratio(before, after, alpha))
        if metric == budget.metric:
            judged += [finding, None if finding.tone == "bad" else _tail(name, metric, before, after, alpha / 4)]
        elif change.clear and abs(change.value) > math.log(MATTERS):
            result.findings.append(finding)
    failures = [(tally.fell_short, len(tally)) for tally in (Tally(budget, group.records) for group in (old, new))]
    dead = failures[1][0] == failures[1][1] > 0 and failures[0][0] < failures[0][1] / 2
    if dead or inference.more_often(failures[0], failures[1], alpha / 4):
        text = "{}: {}/{} requests failed or gave no answer, against {}/{} before.".format(
            name, *failures[1], *failures[0]
        )
        judged.append(Finding("failing", text, "", "bad"))
    result.findings += filter(None, judged)
    result.worse += [finding.text for finding in judged if finding and finding.tone == "bad"]


def _described(data: Dataset) -> dict[str, str]:
    info = data.parts[-1].info
    settings: dict[str, Any] = structs.asdict(info.settings) | {"budget": info.settings.budget.name}
    del settings["seed"]
    facts = {
        name.removesuffix("_ns"): show_round_duration(v) if v and name.endswith("_ns") else v
        for name, v in settings.items()
    }
    facts |= info.environment | {f"tag {name}": value for name, value in info.tags.items()}
    for target in info.targets:
        names = [*TARGET_SETTINGS, *([] if target.started_by_us else ["url"])]
        owner = f"{target.label} " * (len(info.targets) > 1)
        facts |= {owner + name: getattr(target, name) for name in names}
    return {name: "none" if value in (None, [], {}, "") else str(value) for name, value in facts.items()}


def compare(before: Dataset, after: Dataset) -> Comparison:
    pairs = _pairs(before, after)
    if not pairs:
        had = [listing([group.name for group in data.groups] or ["nothing"], 3) for data in (before, after)]
        raise UsageError(f"Nothing matches: one has {had[0]}, the other {had[1]}. Give targets the same LABEL=.")
    result = Comparison()
    for old, new in pairs:
        # Each pair is one more chance of a false alarm, so they share the 5%.
        _compare_one(old, new, after.budget, ALPHA / len(pairs), result)
    matched = {id(group) for pair in pairs for group in pair}
    for side, data in (("before", before), ("after", after)):
        if alone := [group.name for group in data.groups if id(group) not in matched]:
            result.findings.append(Finding("unmatched", f"Only measured {side}: {listing(alone)}.", "", "warn"))
    old_facts, new_facts = _described(before), _described(after)
    names = [
        name for name in old_facts | new_facts if name.startswith("tag ") or (name in old_facts and name in new_facts)
    ]
    changes = [
        f"{n}: {old_facts.get(n, 'none')} → {new_facts.get(n, 'none')}"
        for n in names
        if old_facts.get(n) != new_facts.get(n)
    ]
    if changes:
        result.findings.append(Finding("settings", "The runs' settings differ.", "; ".join(changes) + ".", "warn"))
    if note := after.simulated_note or before.simulated_note:
        result.findings.append(Finding("caveats", f"Before you quote this: {note}.", "", "warn"))
    return result
