"""Who keeps the budget, in one sentence."""

from collections.abc import Callable
from operator import attrgetter

from ttft_tui.analysis.answer.statement import MOST_NAMED, Sentence, of_kinds
from ttft_tui.analysis.findings.finding import Finding, how_often_it_misses, listing, so_many
from ttft_tui.analysis.findings.verdicts import tone_of_verdicts
from ttft_tui.analysis.group import Group
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import show_round_duration
from ttft_tui.figures.words import AWAITED, NEARLY_ALL

KEPT = ("pass", "likely_pass")
MISSED = ("fail", "likely_fail")
# What one target does, and what several do, in the order that they are said.
VERBS = {
    "pass": ("keeps", "keep"),
    "likely_pass": ("likely keeps", "likely keep"),
    "likely_fail": ("likely misses", "likely miss"),
    "fail": ("misses", "miss"),
    "inconclusive": ("cannot be judged by", "cannot be judged by"),
}


def the_budget(budget: Budget, figure_is_named: bool = False) -> str:
    """Its figure is left out only where the answer has just named it."""
    assert budget.limit_ns is not None, "a verdict needs a limit"
    limit = show_round_duration(budget.limit_ns)
    if figure_is_named:
        return f"the {limit} budget"
    return f"the budget of {limit} to {AWAITED[budget.metric]}"


def with_load(group: Group) -> str:
    """Its level of load, as words that follow a verb. Empty for one request at a time."""
    if rate := group.key["rate"]:
        return f"at {rate:g} request{'' if rate == 1 else 's'} a second"
    return "" if group.key["concurrency"] is None else f"with {so_many(group)}"


def verb_for(group: Group) -> str:
    assert group.verdict, "only a group that was judged keeps or misses"
    return VERBS[group.verdict][0]


def judged(groups: list[Group]) -> list[Group]:
    """Those with a verdict, by the budget of the last of them. Runs that are read together may each have their own."""
    with_verdict = [group for group in groups if group.verdict]
    return [group for group in with_verdict if group.budget == with_verdict[-1].budget]


def meaning_of(budget: Budget, unit: str) -> str:
    assert budget.limit_ns is not None, "a verdict needs a limit"
    limit = show_round_duration(budget.limit_ns)
    text = f"The budget asks that {NEARLY_ALL} {unit}s get to {AWAITED[budget.metric]} within {limit}"
    if budget.keep_pace:
        text += ", and that a reader never catches up with the reply"
    return f"{text}."


def backed(text: str, groups: list[Group], found: list[Finding]) -> Sentence:
    """A sentence on these verdicts, which takes the place of the finding on them if that has no others."""
    verdicts = of_kinds(found, "budget")
    tells_them_all = len(verdicts) == 1 and not any(group.is_original for group in groups)
    told = tuple(verdicts) if tells_them_all else ()
    evidence = [meaning_of(groups[0].budget, groups[0].unit), *(finding.evidence for finding in told)]
    return Sentence(text, tone_of_verdicts(groups), (" ".join(evidence).rstrip(),), told)


def _who(names: list[str], out_of: int) -> str:
    if len(names) == out_of and out_of > 1:
        return "Both" if out_of == 2 else f"All {out_of:,}"
    if len(names) > MOST_NAMED:
        return f"{len(names):,} of the {out_of:,}"
    return listing(names)


def _by_verdict(groups: list[Group], out_of: int, budget: str, it: Group | None) -> str:
    """As in "a and b keep the budget; c misses it"."""
    clauses: list[str] = []
    for verdict, (one_does, several_do) in VERBS.items():
        alike = [group for group in groups if group.verdict == verdict]
        if not alike:
            continue
        is_the_subject = alike == [it] and not clauses
        who = "It" if is_the_subject else _who([group.name for group in alike], out_of)
        verb = one_does if len(alike) == 1 else several_do
        clauses.append(f"{who} {verb} {'it' if clauses else budget}")
    text = "; ".join(clauses)
    missing = [group for group in groups if group.verdict in MISSED]
    has_the_last_word = len(missing) == 1 and all(group.verdict != "inconclusive" for group in groups)
    if has_the_last_word:
        text += f" {how_often_it_misses(missing[0])}"
    return text


def _how_often(own: list[Group], noun: str) -> tuple[str, str]:
    """A verdict that stands for all of one target's cases, and the words for how many it holds in."""
    kept = [group for group in own if group.verdict in KEPT]
    missed = [group for group in own if group.verdict in MISSED]
    if not kept and not missed:
        return "inconclusive", ""
    counted = kept or missed
    is_sure = all(group.verdict in ("pass", "fail") for group in counted)
    verdict = "pass" if kept else "fail"
    if not is_sure:
        verdict = f"likely_{verdict}"
    if len(counted) < len(own):
        return verdict, f" in {len(counted):,} of {len(own):,} {noun}s"
    if len(own) == 1:
        return verdict, f" in its one {noun}"
    return verdict, f" in both {noun}s" if len(own) == 2 else f" in all {len(own):,} {noun}s"


def _by_count(by_name: dict[str, list[Group]], budget: str, noun: str) -> str:
    """As in "a keeps the budget in all 12 cases; b keeps it in 9 of 12 cases". The best come first."""

    def share_kept(name: str) -> float:
        return sum(group.verdict in KEPT for group in by_name[name]) / len(by_name[name])

    alike: dict[tuple[str, str], list[str]] = {}
    for name in sorted(by_name, key=share_kept, reverse=True):
        alike.setdefault(_how_often(by_name[name], noun), []).append(name)
    clauses: list[str] = []
    for (verdict, how_often), names in list(alike.items())[:MOST_NAMED]:
        one_does, several_do = VERBS[verdict]
        verb = one_does if len(names) == 1 else several_do
        clauses.append(f"{_who(names, len(by_name))} {verb} {'it' if clauses else budget}{how_often}")
    if len(alike) > MOST_NAMED:
        clauses.append("the others do no better")
    return "; ".join(clauses)


def _without_verdict(groups: list[Group], figure_is_named: bool) -> Sentence:
    scores = [group.tally.score for group in groups if group.budget.limit_ns is not None]
    most_judged = max((count for _, count in scores), default=0)
    if most_judged != 1:
        return Sentence()
    each = " each" if len(groups) > 1 else ""
    return Sentence(
        f"One {groups[0].unit}{each} is too few to judge by {the_budget(groups[0].budget, figure_is_named)}."
    )


def who_keeps_it(
    groups: list[Group],
    found: list[Finding],
    figure_is_named: bool = False,
    it: Group | None = None,
    name_of: Callable[[Group], str] = attrgetter("target"),
    noun: str = "case",
) -> Sentence:
    """`it` is the group that the sentence before was about. Groups with one name are counted, as so many of `noun`."""
    with_verdict = judged(groups)
    if not with_verdict:
        return _without_verdict(groups, figure_is_named)
    budget = the_budget(with_verdict[0].budget, figure_is_named)
    none_can_be_judged = len(groups) > 1 and all(group.verdict == "inconclusive" for group in groups)
    if none_can_be_judged:
        return backed(f"The run cannot tell who keeps {budget}.", with_verdict, found)
    loads = {with_load(group) for group in with_verdict}
    if len(loads) == 1 and with_verdict[0].is_under_load:
        budget = f"{budget} {loads.pop()}".rstrip()

    by_name: dict[str, list[Group]] = {}
    for group in with_verdict:
        by_name.setdefault(name_of(group), []).append(group)
    all_alike = all(len({group.verdict for group in own}) == 1 for own in by_name.values())
    few_enough_to_name = len(with_verdict) <= MOST_NAMED and not all_alike
    if len(by_name) == len(with_verdict) or few_enough_to_name:
        text = _by_verdict(with_verdict, len(groups), budget, it)
        return backed(f"{text}.", with_verdict, found)
    # The counts do not say which cases missed, so the finding that does is left standing.
    return backed(f"{_by_count(by_name, budget, noun)}.", with_verdict, found if all_alike else [])
