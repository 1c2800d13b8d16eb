"""Answers about change: in a watch, from one run to another, and over several runs."""

from ttft_tui.analysis.answer.doubts import doubts_of
from ttft_tui.analysis.answer.keeping import who_keeps_it
from ttft_tui.analysis.answer.races import cases
from ttft_tui.analysis.answer.statement import MOST_NAMED, Answer, Doubt, Sentence, compose, listed, of_kinds, quoted
from ttft_tui.analysis.comparison import Comparison, compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, listing
from ttft_tui.core.errors import UsageError
from ttft_tui.core.units import plural
from ttft_tui.figures.words import AWAITED, EPISODES, METRICS, show_span


def _state_of_watch(data: Dataset) -> Sentence:
    span = "" if data.span_ns is None else f" in {show_span(data.span_ns)}"
    ongoing = [one for one in data.episodes if one.episode.until is None]
    past = [one for one in data.episodes if one.episode.until is not None]
    if ongoing:
        states = dict.fromkeys(f"{one.target} is {EPISODES[one.episode.kind]}" for one in ongoing)
        text = f"At the latest probe, {listing(list(states), MOST_NAMED)}"
        if past:
            text += f", after {plural(len(past), 'other alert')}{span}"
        return Sentence(f"{text}.", "bad")
    if past:
        states = dict.fromkeys(f"{one.target} was {EPISODES[one.episode.kind]}" for one in past)
        alerts = plural(len(past), "alert")
        return Sentence(f"No alert is open, after {alerts}{span}: {listing(list(states), MOST_NAMED)}.", "warn")
    return Sentence(f"No alert was raised{span} of watching." if span else "No alert was raised.", "good")


def watch(data: Dataset, found: list[Finding]) -> Answer | None:
    if not data.is_watch:
        return None
    return compose("watch", _state_of_watch(data), who_keeps_it(data.groups, found), view="time")


def _what_changed(comparison: Comparison, after: Dataset, since: str) -> Sentence:
    if spent := of_kinds(comparison.findings, "time_compared"):
        return quoted(spent[0])
    told = [finding for finding in comparison.judged if finding.brief]
    if not told:
        return Sentence(f"The runs cannot be compared by the wait for {AWAITED[after.budget.metric]}.", "warn")
    opening = f"{since}, by {METRICS[after.budget.metric]},"
    changes = [finding for finding in told if finding.kind != "same"]
    if changes:
        return listed(opening, changes)
    if len(told) <= MOST_NAMED:
        return listed(opening, told)
    unchecked = ", though some had too few requests to tell" if comparison.unchecked else ""
    return Sentence(f"{opening} none of the {len(told):,} shows a clear change{unchecked}.")


def _why_it_may_have(comparison: Comparison) -> Sentence:
    if requests := of_kinds(comparison.causes, "requests"):
        return quoted(requests[0])._replace(tone="text")
    if settings := of_kinds(comparison.causes, "settings"):
        return Sentence(f"The runs differ in {settings[0].brief}.", "text", (settings[0].evidence,), (settings[0],))
    return Sentence()


def _of_two(comparison: Comparison, after: Dataset, since: str) -> Answer:
    return compose("compare", _what_changed(comparison, after, since), _why_it_may_have(comparison))


def answer_of_comparison(before: Dataset, after: Dataset, comparison: Comparison) -> Answer:
    return _of_two(comparison, after, "Since the run before").doubting([*doubts_of(before), *doubts_of(after)])


def in_order_of_time(data: Dataset) -> list[str]:
    """The recordings' names, oldest first."""
    parts = sorted(data.parts, key=lambda part: part.info.started_at)
    return list(dict.fromkeys(part.name for part in parts))


def several_runs(data: Dataset, found: list[Finding]) -> Answer | None:
    if len(data.names) < 2 or data.by:
        return None
    first_name, *between, last_name = in_order_of_time(data)
    latest = data.of_recording(last_name)
    try:
        comparison = compare(data.of_recording(first_name), latest)
    except UsageError:  # they have nothing in common
        return cases(data, found).doubting([Doubt("they were measured in separate runs", weakens=False)])
    if not between:
        return _of_two(comparison, latest, f"From {first_name} to {last_name}")
    since = f"From the first of {len(data.names):,} runs to the last"
    noun = "run" if data.varying == ["recording"] else "case"
    keeping = who_keeps_it(data.measured_groups, found, noun=noun)
    answer = compose("runs", _what_changed(comparison, latest, since), keeping, view="runs")
    if of_kinds(comparison.causes, "requests"):
        return answer.doubting([Doubt("those two runs sent different requests", weakens=False)])
    return answer
