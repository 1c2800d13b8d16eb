"""Which target to choose for these conversations, in one sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, Tone, listing
from ttft_tui.analysis.findings.ranking import Lead, among_the_new, by_median, open_races, standing_of
from ttft_tui.analysis.group import Group
from ttft_tui.core.units import plural
from ttft_tui.figures.stats import ALLOWED_MISSES
from ttft_tui.figures.words import METRICS

MOST_NAMED = 3
# These leave the rounds that two targets both had a fair race.
FAIR_SHORTFALLS = ("under_way", "cut_short", "unreached")


def _show_bad_turns(group: Group) -> str:
    tally = group.tally
    if tally.unusable == tally.fell_short:
        what = "unusable"
    elif tally.failed == tally.fell_short:
        what = "failed"
    else:
        what = "failed, unusable or unanswered"
    return f"{tally.fell_short:,} of {plural(len(tally), group.unit)} {what}"


def is_unreliable(group: Group) -> bool:
    return group.tally.fell_short > ALLOWED_MISSES * len(group.tally)


def _flaw(group: Group, one_keeps_the_budget: bool) -> str | None:
    """What rules a target out, however quick it is."""
    broken_off = sum(bool(turns[-1].whole.turns_unreached) for turns in group.conversations)
    if broken_off and 2 * broken_off >= len(group.conversations):
        return f"{broken_off:,} of {len(group.conversations):,} conversations broken off"
    if is_unreliable(group):
        return _show_bad_turns(group)
    if group.verdict == "fail" and one_keeps_the_budget:
        return "over budget"
    return None


def _had_a_fair_run(group: Group) -> bool:
    has_waits = bool(group.tally.sample(group.budget.metric))
    return has_waits and all(shortfall.kind in FAIR_SHORTFALLS for shortfall in group.shortfalls)


def _has_a_better_tail(rival: Group, chosen: Group) -> bool:
    """The choice goes by the usual turn, and the budget by the slow ones."""
    return rival.verdict == "pass" and chosen.verdict != "pass"


def _misgivings(chosen: Group, rivals: list[Group]) -> str:
    """What someone who takes the advice should know."""
    found = []
    if chosen.verdict == "fail":
        found.append("it misses the budget")
    if chosen.tally.fell_short:
        found.append(f"it ended with {_show_bad_turns(chosen)}")
    if surer := [rival.name for rival in rivals if _has_a_better_tail(rival, chosen)]:
        found.append(f"only {listing(surer, MOST_NAMED)} surely kept the budget")
    caller = max(rivals, key=lambda rival: rival.turns_with_calls)
    if caller.turns_with_calls and not chosen.turns_with_calls:
        found.append(f"it never called a tool, as {caller.name} did in {plural(caller.turns_with_calls, caller.unit)}")
    return f", though {listing(found)}" if found else ""


def show_ruled_out(flaws: dict[Group, str]) -> str:
    named = listing([f"{group.name} ({flaw})" for group, flaw in flaws.items()], MOST_NAMED)
    return f"{named} {'is' if len(flaws) == 1 else 'are'} ruled out"


class Choice(NamedTuple):
    """`flaws` rule targets out. The rest are `ranked`, quickest first, unless the run left some of them `unjudged`."""

    flaws: dict[Group, str]
    unjudged: list[Group]
    ranked: list[Group]
    lead: Lead | None = None
    misgivings: str = ""


def weigh(groups: list[Group], race_count: int, span_ns: int | None) -> Choice:
    one_keeps_the_budget = any(group.verdict in ("pass", "likely_pass") for group in groups)
    flaws = {group: flaw for group in groups if (flaw := _flaw(group, one_keeps_the_budget))}
    sound = [group for group in groups if group not in flaws]
    unjudged = [group for group in sound if not _had_a_fair_run(group)]
    if unjudged or not sound:
        return Choice(flaws, unjudged, ranked=[])
    ranked = by_median(sound)
    best = ranked[0]
    lead = Lead.of(ranked, race_count, span_ns) if len(ranked) > 1 else None
    misgivings = _misgivings(best, [group for group in groups if group is not best])
    return Choice(flaws, unjudged, ranked, lead, misgivings)


def _told(choice: Choice) -> Finding:
    flaws, unjudged, ranked, lead, misgivings = choice
    if unjudged:
        names = listing([group.name for group in unjudged], MOST_NAMED)
        return Finding("no_choice", f"No choice is sure, as the run cannot judge {names}.", tone="warn")
    if not ranked:
        return Finding("no_choice", f"None can be chosen: {show_ruled_out(flaws)}.", tone="bad")

    best = ranked[0]
    tone: Tone = "warn" if misgivings else "good"
    numbers = standing_of(ranked, lead)
    if len(ranked) == 1:
        text = f"Choose {best.name}{misgivings}, as {show_ruled_out(flaws)}."
        return Finding("choice", text, tone=tone, figures=numbers)
    others = f"; {show_ruled_out(flaws)}" if flaws else ""
    if lead and lead.is_sure:
        text = f"Choose {best.name}: it is {lead}{misgivings}{others}."
        return Finding("choice", text, lead.evidence, tone, figures=numbers)
    text = f"It is too close to call between {best.name} and {ranked[1].name} by {METRICS[best.budget.metric]}{others}."
    if lead is None:
        return Finding("tie", text, "They share too few turns.", advice="Raise -n.", figures=numbers)
    return Finding("tie", text, lead.evidence, figures=numbers)


def choices(data: Dataset) -> Iterator[Finding]:
    races = open_races(data.whole)
    for groups in races:
        if any(group.has_conversations for group in groups):
            finding = _told(weigh(groups, len(races), data.span_ns))
            yield among_the_new(finding, data)._replace(about=groups[0].name)
