"""Answers about how much a target can take: of a search, and of levels that the user chose."""

from typing import Literal

from ttft_tui.analysis.answer.keeping import KEPT, MISSED, backed, judged, the_budget, verb_for, with_load
from ttft_tui.analysis.answer.statement import MOST_NAMED, Answer, Sentence, compose, listed, of_kinds
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.concurrency import cap_on, highest_kept
from ttft_tui.analysis.findings.finding import Finding, Tone
from ttft_tui.analysis.group import Group

Rising = Literal["length", "concurrency", "rate"]
Ladders = dict[str, list[Group]]
LIMITS = ("capacity", "no_capacity", "headroom", "limit_unknown", "client_limit")


def search(data: Dataset, found: list[Finding]) -> Answer | None:
    if not data.is_search or data.by:
        return None
    limits = of_kinds(found, *LIMITS)
    if not limits:
        return Answer("capacity", "No level of load has settled, so the capacity is not known.", view="concurrency")
    if len(limits) > 1:
        first = listed(f"Within {the_budget(data.budget)},", limits)
        return compose("capacity", first, Sentence(), view="concurrency")
    (limit,) = limits
    evidence = limit.evidence.removeprefix(limit.scope).strip()
    first = Sentence(limit.text, limit.tone, (evidence,), (limit,))
    return compose("capacity", first, Sentence(limit.scope), view="concurrency")


def ladders(data: Dataset, column: Rising) -> Ladders:
    """Each target's levels that have a verdict, lightest first."""
    found = {}
    for groups in data.across(column):
        levels = judged([group for group in groups if group.key[column]])
        if levels:
            found[data.name_without(levels[0], column)] = levels
    return found


def _at(level: Group, column: Rising) -> str:
    return f"with prompts of {level.key['length']:,} tokens" if column == "length" else with_load(level)


def _reach(name: str, levels: list[Group], column: Rising, budget: str, is_brief: bool) -> str:
    kept = highest_kept(levels)
    if kept is None:
        lightest = levels[0]
        even = "even " if lightest.verdict in MISSED else ""
        return f"{name} {verb_for(lightest)} {budget} {even}{_at(lightest, column)}"
    text = f"{name} {verb_for(kept)} {budget} {_at(kept, column)}"
    if kept is levels[-1]:
        return f"{text}, the most that was tried"
    beyond = levels[levels.index(kept) + 1]
    level = f"{beyond.key[column]:,g}"
    if beyond.verdict not in MISSED:
        return f"{text}, and cannot be judged at {level}"
    return f"{text}, but not {level}" if is_brief else f"{text}, and {verb_for(beyond)} it at {level}"


def _tone(levels_by_name: Ladders) -> Tone:
    """Levels are meant to go beyond the limit, so it is enough that one is kept."""
    verdicts = [level.verdict for levels in levels_by_name.values() for level in levels]
    if any(verdict in KEPT for verdict in verdicts):
        return "good"
    return "bad" if "fail" in verdicts else "warn"


def how_far(levels_by_name: Ladders, column: Rising, found: list[Finding]) -> Sentence:
    """How far up its levels each target keeps the budget. Those that get furthest come first."""
    if not levels_by_name:
        return Sentence()

    def furthest(name: str) -> float:
        kept = highest_kept(levels_by_name[name])
        return float(kept.key[column]) if kept else 0

    names = sorted(levels_by_name, key=furthest, reverse=True)
    every_level = [level for levels in levels_by_name.values() for level in levels]
    clauses: list[str] = []
    for name in names[:MOST_NAMED]:
        budget = "it" if clauses else the_budget(every_level[0].budget)
        clauses.append(_reach(name, levels_by_name[name], column, budget, is_brief=len(names) > 1))
    if len(names) > MOST_NAMED:
        clauses.append("the others get no further")
    sentence = backed(f"{'; '.join(clauses)}.", every_level, found if len(names) <= MOST_NAMED else [])
    return sentence._replace(tone=_tone(levels_by_name))


def levels(data: Dataset, found: list[Finding]) -> Answer | None:
    column: Rising = "rate" if "rate" in data.varying else "concurrency"
    levels_by_name = ladders(data, column)
    if not levels_by_name:
        return None
    first = how_far(levels_by_name, column, found)
    if len(levels_by_name) <= MOST_NAMED:
        limits = of_kinds(found, *LIMITS, "rate")
        evidence = (*first.evidence, *(limit.evidence for limit in limits))
        first = first._replace(evidence=evidence, told=(*first.told, *limits))
    cap = cap_on(data.measured_groups)
    return compose("load", first, Sentence(cap.sentence if cap else ""), view=column)
