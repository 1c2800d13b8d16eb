"""How the wait grows as a conversation goes on, and where that breaks the budget."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis import inference
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, ends_of, figures_of, interval
from ttft_tui.analysis.group import Group, Turn
from ttft_tui.analysis.inference import Estimate, Proportion, median
from ttft_tui.core.units import MS, plural, show_duration, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import ALPHA
from ttft_tui.figures.words import METRICS

# Growth over a whole conversation is told of only if it is this long, and this share of the usual wait.
LEAST_GROWTH_NS = 30 * MS
LEAST_GROWTH_SHARE = 0.1
PER_TOKENS = 1000


class Growth(NamedTuple):
    """Of the first token, which tools do not delay."""

    per_turn: Estimate
    per_token: Estimate | None


def _timed_turns(group: Group) -> list[list[Turn]]:
    """A first turn finds nothing cached, and so is no part of a trend."""
    return [
        [turn for turn in turns if turn.number > 1 and turn.whole.first_token_ns is not None]
        for turns in group.conversations
    ]


def growth_of(group: Group) -> Growth | None:
    """Conversations that grow at different rates blur the slope by turn, but share the one by token."""
    conversations = _timed_turns(group)
    per_turn = inference.slope_within(
        [[(turn.number, turn.whole.first_token_ns) for turn in turns] for turns in conversations]
    )
    per_token = inference.slope_within(
        [[(turn.whole.input_tokens, turn.whole.first_token_ns) for turn in turns] for turns in conversations]
    )
    if per_token and per_token.low <= 0:
        per_token = None
    if per_turn is None or not (per_turn.low > 0 or per_token):
        return None
    most_turns = max(turns[-1].number for turns in conversations if turns)
    usual_ns = inference.median_of(group.tally.sample("ttft"))
    matters = per_turn.value * (most_turns - 1) >= max(LEAST_GROWTH_NS, LEAST_GROWTH_SHARE * usual_ns)
    return Growth(per_turn, per_token) if matters else None


def _slower_each_turn(group: Group, growth: Growth) -> Finding:
    turns = [turn for conversation in _timed_turns(group) for turn in conversation]
    first = min(turn.number for turn in turns)
    last = max(turn.number for turn in turns)

    def at(number: int) -> str:
        usual_ns = median(turn.whole.first_token_ns for turn in turns if turn.number == number)
        return f"{show_duration(usual_ns)} at turn {number:,}"

    step = show_duration(growth.per_turn.value)
    text = f"{group.name} slows by about {step} with each turn."
    conversations = plural(len(group.conversations), "conversation")
    evidence = f"In {conversations}, its first token typically took {at(first)} and {at(last)}."
    if growth.per_token and not group.is_under_load:
        slope = growth.per_token.times(PER_TOKENS)
        evidence += f" Every {PER_TOKENS:,} prompt tokens add {show_duration(slope.value)} ({interval(slope)})."
    else:
        evidence += f" What a turn adds is {interval(growth.per_turn)}."
    if group.is_under_load:
        evidence += " Under load, the cause may be a queue that builds, and not the history."
    numbers = figures_of(group, per_turn_ns=growth.per_turn.value, **ends_of(growth.per_turn))
    return Finding("growth", text, evidence, "warn", figures=numbers)


class _Break(NamedTuple):
    """How many waits were too long before a turn, and from that turn on."""

    turn: int
    before: Proportion
    after: Proportion

    @property
    def exceptions(self) -> int:
        return self.before.times + self.after.out_of - self.after.times


def _breaks(group: Group, limit_ns: int) -> list[_Break]:
    """One for each turn but the first."""
    late_by_turn: dict[int, list[bool]] = {}
    for turns in group.conversations:
        for turn in turns:
            wait_ns, _ = metrics.wait(turn.whole, group.budget.metric)
            if wait_ns is not None:
                late_by_turn.setdefault(turn.number, []).append(wait_ns > limit_ns)
    all_late = sum(map(sum, late_by_turn.values()))
    everything = sum(map(len, late_by_turn.values()))
    found = []
    late = 0
    seen = 0
    for number, own in sorted(late_by_turn.items()):
        if seen:
            found.append(_Break(number, Proportion(late, seen), Proportion(all_late - late, everything - seen)))
        late += sum(own)
        seen += len(own)
    return found


def _budget_breaks(group: Group) -> Finding | None:
    limit_ns = group.budget.limit_ns
    breaks = _breaks(group, limit_ns) if limit_ns else []
    if not (limit_ns and breaks):
        return None
    turn, before, after = min(breaks, key=lambda one: one.exceptions)
    turns_over = before.times < before.out_of / 2 and after.times > after.out_of / 2
    # The turn was picked out of them all, which a fair test must allow for.
    if not (turns_over and inference.more_often(before, after, ALPHA / len(breaks))):
        return None
    too_long = f"its {METRICS[group.budget.metric]} took over {show_round_duration(limit_ns)}"
    evidence = f"From there on, {too_long} in {after} turns, against {before} before."
    text = f"{group.name} breaks the budget from about turn {turn:,}."
    return Finding("breaks_at_turn", text, evidence, "warn", figures=figures_of(group, turn=turn))


def growth_by_turn(data: Dataset) -> Iterator[Finding]:
    for group in data.whole.groups:
        if growth := growth_of(group):
            yield _slower_each_turn(group, growth)
            if finding := _budget_breaks(group):
                yield finding
