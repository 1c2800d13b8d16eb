"""In a rerun, each target against the original, request by request."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, Tone, ends_of, figures_of, interval, show_moment
from ttft_tui.analysis.findings.ranking import by_median
from ttft_tui.analysis.group import Group
from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.calls import total_or_end_ns
from ttft_tui.figures.stats import ALPHA
from ttft_tui.figures.words import METRICS

# Replies that differ in length by more than this make the time in all a poor guide.
ALIKE_IN_LENGTH = 1.5
# By this share of the prompts, one side had so much more cached that it explains a difference.
ALIKE_IN_CACHE = 0.25


class _Pair(NamedTuple):
    original: Record
    new: Record


def _steps_by_round(group: Group) -> dict[int, list[Record]]:
    return {turn.round: piece.part.steps_of(turn) for piece in group.pieces for turn in piece.records if turn.round}


def _pairs(original: Group, new: Group) -> list[_Pair]:
    """Where a turn took another number of steps, only its first request is the same."""
    originals = _steps_by_round(original)
    pairs = []
    for number, steps in _steps_by_round(new).items():
        earlier = originals.get(number, [])
        shared = len(steps) if len(steps) == len(earlier) else 1
        pairs += [_Pair(*pair) for pair in zip(earlier[:shared], steps[:shared], strict=False)]
    return [pair for pair in pairs if pair.original.status == "ok" and pair.new.status == "ok"]


def _metric(pairs: list[_Pair], budgeted: Metric) -> Metric:
    """A reply that did not stream has no first token to speak of, and one that calls a tool has no sentence."""
    if any("not_streamed" in record.flags for pair in pairs for record in pair):
        return "total"
    has_it = all(metrics.wait(record, budgeted)[0] is not None for pair in pairs for record in pair)
    return budgeted if has_it else "ttft"


def _cached_share(records: list[Record]) -> float | None:
    counted = [(one.cached_tokens, one.input_tokens) for one in records]
    known = [(cached, read) for cached, read in counted if cached is not None and read]
    return sum(cached for cached, _ in known) / sum(read for _, read in known) if known else None


def _doubts(before: list[Record], after: list[Record]) -> Iterator[str]:
    old_tokens = sum(one.output_tokens for one in before if one.output_tokens)
    new_tokens = sum(one.output_tokens for one in after if one.output_tokens)
    if max(old_tokens, new_tokens) > ALIKE_IN_LENGTH * min(old_tokens, new_tokens):
        yield f"It wrote {new_tokens:,} tokens, against {old_tokens:,}."
    old_share = _cached_share(before)
    new_share = _cached_share(after)
    if old_share is not None and new_share is not None and abs(new_share - old_share) > ALIKE_IN_CACHE:
        yield f"It found {new_share:.0%} of its prompts cached, against {old_share:.0%}."
    yield "The totals add up each request's own time, without gaps or overlaps."
    yield f"The original began at {show_moment(before[0].started_at)}, and a provider may have drifted since."


def _finding(original: Group, new: Group, alpha: float) -> Finding | None:
    pairs = _pairs(original, new)
    if not pairs:
        return None
    before = [pair.original for pair in pairs]
    after = [pair.new for pair in pairs]
    metric = _metric(pairs, new.budget.metric)
    differences = inference.differences(before, after, metric)
    added = inference.lead(differences, alpha)
    sooner = int((differences.values < 0).sum())

    old_ns = sum(map(total_or_end_ns, before))
    new_ns = sum(map(total_or_end_ns, after))
    totals = f"{new.name} took {show_duration(new_ns)} and {original.target} took {show_duration(old_ns)}"
    requests = "request" if len(pairs) == 1 else f"{len(pairs):,} requests"
    text = f"For the same {requests}, {totals}"
    tone: Tone = "text"
    brief = f"{new.name} shows no clear difference"
    if not added.bounded:
        text += ", but it takes more requests than that to be sure of a difference"
    elif not added.clear and sooner in (0, len(pairs)):
        text += f", but the run is too short to be sure of the difference in {METRICS[metric]}"
    elif not added.clear:
        text += f", with no clear difference in {METRICS[metric]}"
    else:
        is_quicker = added.value < 0
        difference = f"typically {show_duration(abs(added.value))} {'quicker' if is_quicker else 'slower'}"
        text += f"; by {METRICS[metric]}, {new.name} is {difference}"
        brief = f"{new.name} is {difference} by {METRICS[metric]}"
        tone = "good" if is_quicker else "warn"
    if new.tally.fell_short:
        spoiled = f"{new.tally.fell_short:,} of {plural(len(new.tally), new.unit)} failed or cannot be used"
        text += f"; with {new.name}, {spoiled}"
        brief += f" (but {spoiled})"
        tone = "warn"

    size = added.reversed() if added.value < 0 else added
    lead = f"{new.name} was the quicker in {sooner:,} of {len(pairs):,}, and the difference is {interval(size)}."
    numbers = figures_of(
        new,
        original=original.target,
        total_ns=new_ns,
        original_total_ns=old_ns,
        metric=metric,
        added_ns=added.value,
        **ends_of(added),
        n=len(pairs),
    )
    evidence = " ".join([lead, *_doubts(before, after)])
    return Finding("against_original", f"{text}.", evidence, tone, brief=brief, figures=numbers)


def _original_for(new: Group, originals: list[Group]) -> Group:
    """That of the same model, or else the one to beat."""
    same_model = [original for original in originals if original.key["model"] == new.key["model"]]
    return (same_model or by_median(originals) or originals)[0]


def against_originals(data: Dataset) -> Iterator[Finding]:
    matches = []
    cases = [groups for groups in data.whole.across("target", "model") if any(one.is_original for one in groups)]
    for groups in cases:
        originals = [group for group in groups if group.is_original]
        matches += [(_original_for(group, originals), group) for group in groups if not group.is_original]
    for original, new in matches:
        if finding := _finding(original, new, ALPHA / len(matches)):
            yield finding
