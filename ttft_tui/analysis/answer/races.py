"""Answers about targets that were asked the same things: who is quickest, and which to choose."""

from collections import Counter
from collections.abc import Callable
from operator import attrgetter

from ttft_tui.analysis.answer.keeping import KEPT, MISSED, judged, who_keeps_it
from ttft_tui.analysis.answer.statement import (
    MOST_NAMED,
    Answer,
    Kind,
    Sentence,
    View,
    compose,
    in_full,
    of_kinds,
    quoted,
)
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.choice import Choice, is_unreliable, show_ruled_out, weigh
from ttft_tui.analysis.findings.finding import Finding, Tone, commonest_failure, listing, show_median
from ttft_tui.analysis.findings.ranking import by_median
from ttft_tui.analysis.group import Group
from ttft_tui.core.units import plural
from ttft_tui.figures import metrics
from ttft_tui.figures.words import AWAITED, METRICS, NEARLY_ALL, show_beside_limit

RANKINGS = ("quickest", "tie", "only_usable", "choice", "no_choice")
# With fewer, "19 in 20" would be a guess, so the slowest is given.
FEWEST_FOR_NEARLY_ALL = 20
# A model that is there fewer times may be racing itself under two settings, and each of those is a rival.
FEWEST_CASES = 3
# A case with this share of the requests is what the run was about.
MAIN_SHARE = 2 / 3


def _typical(group: Group) -> str:
    return show_median(group.tally.sample(group.budget.metric))


def nothing_measured(data: Dataset, found: list[Finding]) -> Answer | None:
    groups = data.measured_groups
    counted = [record for group in groups for record in group.counted]
    if not counted:
        return Answer("nothing", "No request has been measured, so there is no answer.")
    if data.taps or any(group.tally.sample(group.budget.metric) for group in groups):
        return None
    failed = [record for record in counted if metrics.failed(record)]
    if len(failed) == len(counted):
        who = listing(list(dict.fromkeys(group.target for group in groups)), MOST_NAMED)
        headline = f"Every request to {who} failed, so there is no wait to judge."
        return Answer("nothing", headline, tone="bad", evidence=(commonest_failure(failed),))
    headline = f"No request has a time for {AWAITED[data.budget.metric]}, which is what the budget is about."
    return Answer("nothing", headline, tone="warn")


def _too_close(choice: Choice) -> str:
    best, second, *slower = choice.ranked
    waits = f"{_typical(best)} and {_typical(second)} to {AWAITED[best.budget.metric]}"
    if choice.lead is None:
        rounds = plural(min(len(best.tally), len(second.tally)), "turn" if best.has_conversations else "round")
        return f"It is too close to call after {rounds}: so far {best.name} and {second.name} take {waits}"
    keeping = [group for group in (best, second) if group.verdict in KEPT]
    one_misses = any(group.verdict in MISSED for group in (best, second))
    if keeping and one_misses:
        neither_leads = f"neither {best.name} nor {second.name} is surely the quicker"
        return f"{keeping[0].name} looks the safer choice: {neither_leads}, at typically {waits}"
    lead = "lead, at typically" if slower else "typically take"
    return f"It is too close to call: {best.name} and {second.name} {lead} {waits}"


def _clear_lead(choice: Choice) -> tuple[str, Tone]:
    """Advice is given only for a target that keeps the budget."""
    best, second, *_ = choice.ranked
    quickest = "the quickest of the rest" if choice.flaws else "the quickest"
    waits = f"typically {_typical(best)} to {AWAITED[best.budget.metric]} against {_typical(second)} for {second.name}"
    if best.verdict in KEPT:
        text = f"Choose {best.name}: it is {quickest}, at {waits}{choice.misgivings}"
        return text, "warn" if choice.misgivings else "good"
    if best.verdict is None:
        return f"{best.name} is {quickest}, at {waits}{choice.misgivings}", "good"
    return f"{best.name} is {quickest}, at {waits}", "bad" if best.verdict == "fail" else "warn"


def _last_one_left(choice: Choice) -> tuple[str, Tone]:
    (best,) = choice.ranked
    waits = f"typically takes {_typical(best)} to {AWAITED[best.budget.metric]}"
    if best.verdict in KEPT:
        return f"Choose {best.name}, which {waits}{choice.misgivings}", "warn" if choice.misgivings else "good"
    return f"Only {best.name} can be ranked, and it {waits}", "warn"


def _worth_saying(choice: Choice) -> dict[Group, str]:
    """The next sentence says who misses the budget. That needs saying here only of one that would have won."""
    contenders = by_median([*choice.ranked[:1], *choice.flaws])
    ahead = contenders[: contenders.index(choice.ranked[0])]
    return {
        group: flaw for group, flaw in choice.flaws.items() if group in ahead or is_unreliable(group) or group.unreached
    }


def _who_is_quickest(choice: Choice) -> tuple[str, Tone]:
    if choice.unjudged:
        names = listing([group.name for group in choice.unjudged], MOST_NAMED)
        return f"No ranking is sure, as the run cannot judge {names}.", "warn"
    if not choice.ranked:
        return f"None can be chosen: {show_ruled_out(choice.flaws)}.", "bad"
    choice = choice._replace(flaws=_worth_saying(choice))
    tone: Tone
    if len(choice.ranked) == 1:
        text, tone = _last_one_left(choice)
    elif choice.lead and choice.lead.is_sure:
        text, tone = _clear_lead(choice)
    else:
        text = _too_close(choice)
        tone = "text"
    if choice.flaws:
        text += f"; {show_ruled_out(choice.flaws)}"
    return f"{text}.", tone


def _size(groups: list[Group]) -> int:
    return sum(len(group.tally) for group in groups)


def _main_race(data: Dataset) -> list[Group] | None:
    """The one that has most of the requests. A few typed prompts beside it do not change the question."""
    largest = max(data.rivals, key=_size, default=None)
    if largest is None or len(data.varying) > 1:
        return None
    return largest if _size(largest) >= MAIN_SHARE * _size(data.measured_groups) else None


def _sure_winner(groups: list[Group], data: Dataset) -> str | None:
    choice = weigh(groups, len(data.rivals), data.span_ns)
    has_won = choice.lead is not None and choice.lead.is_sure and not choice.flaws
    return choice.ranked[0].target if has_won else None


def _quickest_everywhere(data: Dataset, found: list[Finding]) -> Sentence | None:
    """Where the same target is surely the quickest in each of several cases."""
    races = data.rivals
    if len(races) < 2:
        return None
    winner = _sure_winner(races[0], data)
    if winner is None or any(_sure_winner(groups, data) != winner for groups in races[1:]):
        return None
    everywhere = "both cases" if len(races) == 2 else f"all {len(races):,} cases"
    rankings = of_kinds(found, *RANKINGS)
    text = f"{winner} is the quickest to {AWAITED[data.budget.metric]} in {everywhere}."
    return Sentence(text, "good", tuple(map(in_full, rankings)), tuple(rankings))


def every_race(data: Dataset, found: list[Finding]) -> Answer | None:
    first = _quickest_everywhere(data, found)
    if first is None:
        return None
    return compose("race", first, who_keeps_it(data.measured_groups, found, figure_is_named=True))


def race(data: Dataset, found: list[Finding]) -> Answer | None:
    groups = _main_race(data)
    if groups is None:
        return None
    choice = weigh(groups, len(data.rivals), data.span_ns)
    text, tone = _who_is_quickest(choice)
    evidence = (choice.lead.evidence,) if choice.lead else ()
    names = {group.name for group in groups}
    rankings = [finding for finding in of_kinds(found, *RANKINGS) if finding.about in names]
    first = Sentence(text, tone, evidence, tuple(rankings))
    has_other_cases = len(groups) < len(data.groups)
    second = who_keeps_it(groups, [] if has_other_cases else found, figure_is_named=bool(choice.ranked))
    # A rival that misses the budget is no bad news while there is one to choose.
    one_keeps_it = any(group.verdict in KEPT for group in groups)
    kind: Kind = "conversation" if groups[0].has_conversations else "race"
    return compose(kind, first, second, tone=tone if one_keeps_it else None)


def _own_waits(group: Group) -> str:
    sample = group.tally.sample(group.budget.metric)
    awaited = AWAITED[group.budget.metric]
    if len(sample) == 1:
        return f"{group.name} took {show_beside_limit(sample.percentile(1), group.budget.limit_ns)} to {awaited}"
    text = f"{group.name} typically takes {_typical(group)} to {awaited}"
    if len(sample) < FEWEST_FOR_NEARLY_ALL:
        slowest = show_beside_limit(sample.percentile(1), group.budget.limit_ns)
        return f"{text}, and the slowest of {plural(len(sample), group.unit)} took {slowest}"
    slow = sample.percentile(0.95)
    shown = show_beside_limit(slow, group.budget.limit_ns)
    if slow.at_least:
        return f"{text}, and its slowest {group.unit}s time out"
    return f"{text}, and {NEARLY_ALL} {group.unit}s take at most {shown}"


def alone(data: Dataset, found: list[Finding]) -> Answer | None:
    if len(data.measured_groups) != 1:
        return None
    (group,) = data.measured_groups
    text = _own_waits(group)
    if group.tally.fell_short:
        text += f", but {group.tally.fell_short:,} of {len(group.tally):,} failed or gave nothing usable"
    first = Sentence(f"{text}.", "warn" if group.tally.fell_short else "text")
    second = who_keeps_it([group], found, figure_is_named=True, it=group)
    if breaks := of_kinds(found, "breaks_at_turn"):
        second = quoted(breaks[0])
    if not group.has_conversations:
        return compose("alone", first, second, view="time" if len(group.tally) > 1 else "waits")
    return compose("conversation", first, second, view="turn")


def _range_of_waits(groups: list[Group]) -> Sentence:
    """It only describes them. They did not race, so no difference has been tested."""
    ranked = by_median([group for group in groups if group.budget.metric == groups[-1].budget.metric])
    if not ranked:
        return Sentence("Too little was measured to set these side by side.", "warn")
    quickest = ranked[0]
    slowest = ranked[-1]
    if quickest is slowest:
        return Sentence(f"{_own_waits(quickest)}.")
    ends = [f"{_typical(group)} for {group.name}" for group in (quickest, slowest)]
    return Sentence(f"The typical {METRICS[quickest.budget.metric]} runs from {ends[0]} to {ends[1]}.")


def _model_of(group: Group) -> str:
    return str(group.key["model"] or group.target)


def _has_many_cases_each(groups: list[Group], name_of: Callable[[Group], str]) -> bool:
    counts = Counter(map(name_of, groups))
    return len(counts) > 1 and min(counts.values()) >= FEWEST_CASES


def by_model(data: Dataset, found: list[Finding]) -> Answer | None:
    """Where each model was tried under many labels, the question is about the models and not about the labels."""
    groups = data.measured_groups
    name_of: Callable[[Group], str] = attrgetter("target")
    view: View = "targets"
    if "model" in data.varying or not _has_many_cases_each(groups, name_of):
        name_of = _model_of
        view = "models"
    if not (_has_many_cases_each(groups, name_of) and judged(groups)):
        return None
    first = who_keeps_it(groups, found, name_of=name_of)
    second = _quickest_everywhere(data, found) or _range_of_waits(groups)
    missing_any = {name_of(group) for group in groups if group.verdict not in KEPT}
    one_keeps_them_all = any(name_of(group) not in missing_any for group in groups)
    return compose("models", first, second, view, tone="good" if one_keeps_them_all else first.tone)


def cases(data: Dataset, found: list[Finding]) -> Answer:
    """For whatever asked no one question."""
    groups = data.measured_groups
    noun = "run" if data.varying == ["recording"] else "case"
    return compose("cases", _range_of_waits(groups), who_keeps_it(groups, found, noun=noun))
