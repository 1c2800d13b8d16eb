"""One target across runs: which runs are alike, and what can be said of them.

Requests of one run share that hour's luck, so a run counts once, by its median.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import CASE, show_case
from ttft_tui.analysis.findings.finding import Finding, Tone, percent
from ttft_tui.analysis.inference import Estimate
from ttft_tui.browsing.gist import Result, Wait
from ttft_tui.browsing.item import Item
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import UNITS, is_dated, plural, show_duration
from ttft_tui.figures.spells import Series
from ttft_tui.figures.stats import ALPHA, Sample
from ttft_tui.figures.words import METRICS

# Prompts are alike if their sizes are within this factor, or so close that reading them makes no difference.
PROMPT_FACTOR = 2
PROMPT_SLACK_CHARS = 500
# Runs this close together share their luck too, and count as one sitting.
SITTING_NS = UNITS["h"]
# With fewer sittings no rank test can tell a change from chance.
FEWEST_SITTINGS = 8
# Halves would hide a recent change in a long history, so this many of the latest are also set against the rest.
RECENT_SITTINGS = 8
# In a history no longer than this, the later half is mostly those same sittings.
SHORT_HISTORY = 3 * RECENT_SITTINGS
# A provider's luck lasts for days, and a short history cannot show for how many. So the test is stricter than usual.
TREND_ALPHA = ALPHA / 5


class Run(NamedTuple):
    """With no `wait`, none of its requests got that far."""

    path: Path
    at: int
    wait: Wait | None
    failed: int


@dataclass(frozen=True, eq=False)
class Trend:
    """`runs` are oldest first. `unlike` counts this target's other runs, which were left out.

    `place` is that of the target in its recording, which gives it its colour.
    """

    name: str
    place: int
    budget: Budget
    simulated: bool
    runs: list[Run]
    unlike: int
    finding: Finding


class _Sitting(NamedTuple):
    runs: int
    median_ns: float


class _Change(NamedTuple):
    before: list[_Sitting]
    after: list[_Sitting]
    log_ratio: Estimate


def _prompts_are_alike(one: int | None, other: int | None) -> bool:
    """An import or an older recording may not say."""
    if one is None or other is None:
        return True
    shorter, longer = sorted((one, other))
    return longer <= max(PROMPT_FACTOR * shorter, shorter + PROMPT_SLACK_CHARS)


def _are_alike(one: Result, other: Result) -> bool:
    same_work = one.conditions == other.conditions and _prompts_are_alike(one.prompt_chars, other.prompt_chars)
    return same_work and one.simulated == other.simulated


def _runs_like(wanted: Result, metric: str, items: Iterable[Item]) -> tuple[list[Run], int]:
    """Also the number of the same subject's runs that are unlike it. Each part of a watch is a run."""
    runs = []
    unlike = 0
    for item in items:
        for gist in item.gists:
            of_subject = [result for result in gist.results if result.subject == wanted.subject]
            alike = [result for result in of_subject if _are_alike(wanted, result)]
            if alike and is_dated(gist.started_at):
                # A model that raced itself is there twice, and a run counts once.
                result = next((result for result in alike if result.label == wanted.label), alike[0])
                runs.append(Run(item.path, gist.started_at, result.waits.get(metric), result.failed))
            elif of_subject:
                unlike += 1
    # A copy of a file is the same run.
    distinct = {(run.at, run.wait): run for run in runs}
    return sorted(distinct.values(), key=lambda run: run.at), unlike


def _sittings(runs: list[Run]) -> list[_Sitting]:
    medians_from: dict[int, list[int]] = {}
    began_at = None
    for run in runs:
        if run.wait is None:
            continue
        if began_at is None or run.at - began_at >= SITTING_NS:
            began_at = run.at
        medians_from.setdefault(began_at, []).append(run.wait.median_ns)
    return [_Sitting(len(medians), inference.median_of(Sample(medians))) for medians in medians_from.values()]


def _logarithms(sittings: list[_Sitting]) -> Series:
    return inference.logarithms(Series.over_time([sitting.median_ns for sitting in sittings]))


def _changes(sittings: list[_Sitting], alpha: float) -> list[_Change]:
    """The later half against the earlier, and in a long history the latest few against the rest."""
    cuts = [len(sittings) // 2]
    if len(sittings) > SHORT_HISTORY:
        cuts.append(len(sittings) - RECENT_SITTINGS)
    changes = []
    for cut in cuts:
        before = sittings[:cut]
        after = sittings[cut:]
        log_ratio = inference.shift(_logarithms(before), _logarithms(after), alpha / len(cuts))
        changes.append(_Change(before, after, log_ratio))
    return changes


def _typical_ns(sittings: list[_Sitting]) -> float:
    return max(1, inference.median_of(Sample(sitting.median_ns for sitting in sittings)))


def _is_clear(change: _Change) -> bool:
    """The medians that the sentence gives must point the way that the test does."""
    rose = _typical_ns(change.after) > _typical_ns(change.before)
    return change.log_ratio.clear and rose == (change.log_ratio.value > 0)


def _changed(change: _Change, words: str, evidence: str) -> Finding:
    before_ns = _typical_ns(change.before)
    after_ns = _typical_ns(change.after)
    is_slower = after_ns > before_ns
    way = "slower" if is_slower else "faster"
    tone: Tone = "warn" if is_slower else "good"
    later = sum(sitting.runs for sitting in change.after)
    earlier = sum(sitting.runs for sitting in change.before)
    text = (
        f"The {words} is {percent(abs(after_ns / before_ns - 1))} {way} in the last {later:,} runs than in the "
        f"{earlier:,} before: typically {show_duration(after_ns)}, against {show_duration(before_ns)}."
    )
    return Finding(way, text, evidence, tone)


def _spread(waits: list[Wait]) -> str:
    lowest = min(waits, key=lambda wait: wait.median_ns)
    highest = max(waits, key=lambda wait: wait.median_ns)
    return " to ".join(dict.fromkeys(show_duration(wait.median_ns, wait.at_least) for wait in (lowest, highest)))


def _mishaps(runs: list[Run], words: str) -> str:
    """Medians say nothing of the requests that failed."""
    said = []
    if runs[-1].wait is None:
        said.append(f"The latest run had no {words} at all.")
    if with_failures := sum(run.failed > 0 for run in runs):
        said.append(f"{with_failures:,} of {plural(len(runs), 'run')} had failures.")
    return " ".join(said)


def judge(runs: list[Run], metric: str, alpha: float = TREND_ALPHA) -> Finding:
    words = METRICS[metric]
    waits = [run.wait for run in runs if run.wait]
    if not runs:
        return Finding("undated", "This run has no date, so it has no place in a trend.")
    mishaps = _mishaps(runs, words)
    if not waits:
        return Finding("no_waits", f"No run has a {words} to show.", mishaps, "bad")
    if len(waits) == 1:
        return Finding("too_few", f"One run is no trend: its median {words} is {_spread(waits)}.", mishaps)

    medians = f"in {plural(len(waits), 'run')}, the median {words} was {_spread(waits)}"
    sittings = _sittings(runs)
    changes = _changes(sittings, alpha) if len(sittings) >= FEWEST_SITTINGS else []
    if not any(change.log_ratio.bounded for change in changes):
        needed = "It takes a dozen or more, at least an hour apart."
        return Finding("too_few", f"Too few runs to call a trend: {medians}.", f"{needed} {mishaps}".strip())
    if clear := [change for change in changes if _is_clear(change)]:
        return _changed(max(clear, key=lambda change: abs(change.log_ratio.value)), words, mishaps)
    return Finding("same", f"No clear change: {medians}.", mishaps)


def trends(item: Item, items: list[Item]) -> list[Trend]:
    """One for each target and case of this item, in the figure that its budget times."""
    if not item.gists:
        return []
    latest = next((gist for gist in reversed(item.gists) if gist.results), item.gists[-1])
    metric = latest.budget.metric
    varying = [name for name in CASE if len({getattr(result.case, name) for result in latest.results}) > 1]
    others = [other for other in items if other.path != item.path]
    labels = list(dict.fromkeys(result.label for result in latest.results))
    found = []
    for result in latest.results:
        runs, unlike = _runs_like(result, metric, [*others, item])
        case = show_case(result.case._asdict(), varying)
        # Each is one more chance of a false alarm, so they share the allowance.
        finding = judge(runs, metric, TREND_ALPHA / len(latest.results))
        name = f"{result.label} ({case})" if case else result.label
        found.append(Trend(name, labels.index(result.label), latest.budget, result.simulated, runs, unlike, finding))
    return found
