"""How much load a target takes."""

from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, figures_of, listing, show_p95, so_many, within_budget
from ttft_tui.analysis.findings.gave_way import cause_of, limit_figures
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.core.units import SECOND, plural, show_duration
from ttft_tui.figures.ledger import delay_ns
from ttft_tui.figures.shortfalls import LATE_NS
from ttft_tui.figures.words import NEARLY_ALL

MOST_LEVELS_LISTED = 8
# With fewer of the replies capped than this, the cap took little off the load.
NOTABLY_CAPPED = 0.1


def _kept(group: Group) -> bool:
    return group.verdict in ("pass", "likely_pass")


def _streams(level: Group) -> int:
    return int(level.key["concurrency"])


def _show_level(level: Group) -> str:
    p95 = show_p95(level.tally.sample(level.budget.metric))
    return f"{p95} at {_streams(level):,} ({within_budget(level)} within budget)"


def highest_kept(levels: list[Group]) -> Group | None:
    """One unlucky level does not end the count; one that surely fails does."""
    highest = None
    for level in levels:
        if level.verdict == "fail":
            break
        if _kept(level):
            highest = level
    return highest


def _capacity_of(name: str, levels: list[Group]) -> Finding | None:
    measured = [_show_level(level) for level in levels if level.tally.verdict]
    kept = highest_kept(levels)
    if kept is None and levels[0].verdict == "inconclusive":
        return None
    target = levels[0].target
    evidence = f"The wait that {NEARLY_ALL} stay under was {listing(measured, MOST_LEVELS_LISTED)}."
    if kept is None:
        text = f"{name} misses the budget even with {so_many(levels[0])}."
        return Finding("no_capacity", text, evidence, "bad", figures=limit_figures(target, None, levels[0]))
    if kept is levels[-1]:
        text = f"{name} keeps the budget with {so_many(kept)}, the most that was tried."
        return Finding("headroom", text, evidence, "good", figures=limit_figures(target, kept))
    beyond = levels[levels.index(kept) + 1]
    if beyond.verdict == "inconclusive":
        unknown = f"Its limit is not known, as the run fell short at {_streams(beyond):,}."
        text = f"{name} keeps the budget with {so_many(kept)}. {unknown}"
        return Finding("limit_unknown", text, evidence, "warn", figures=limit_figures(target, kept))
    misses = "misses" if beyond.verdict == "fail" else "likely misses"
    text = f"{name} has capacity for {so_many(kept)}: it {misses} the budget at {_streams(beyond):,}."
    if cause := cause_of(beyond, levels[0]):
        evidence += f" At {_streams(beyond):,}, {cause.clause}. {cause.evidence}"
    return Finding("capacity", text, evidence, "warn", figures=limit_figures(target, kept, beyond, cause))


class Cap(NamedTuple):
    """A reply that is cut short frees the server sooner, so what is found under a cap holds only for that cap."""

    sentence: str
    evidence: str


def cap_on(groups: list[Group]) -> Cap | None:
    replies = [record for group in groups for record in group.counted if record.status == "ok"]
    capped = [record for record in replies if "capped" in record.flags]
    if not capped or len(capped) < NOTABLY_CAPPED * len(replies):
        return None
    tokens = median([record.output_tokens for record in capped])
    size = "" if tokens is None else f" at {plural(round(tokens), 'token')}"
    evidence = f"{len(capped):,} of {len(replies):,} reached the cap. Longer ones would be more load."
    return Cap(f"That is with replies capped{size}.", evidence)


def _with_cap(finding: Finding, groups: list[Group]) -> Finding:
    cap = cap_on(groups)
    if cap is None:
        return finding
    text = f"{finding.text} {cap.sentence}"
    return finding._replace(
        text=text, evidence=f"{finding.evidence} {cap.evidence}", advice="Try a higher --max-tokens."
    )


def capacity(data: Dataset) -> Iterator[Finding]:
    for groups in data.across("concurrency"):
        levels = [group for group in groups if group.key["concurrency"] and group.verdict]
        levels = [level for level in levels if not level.pieces[0].part.info.settings.is_search]
        if len(levels) < 2:
            continue
        if finding := _capacity_of(data.name_without(levels[0], "concurrency"), levels):
            yield _with_cap(finding, levels)


def _at_rate(group: Group, rate: float, lightest: Group) -> Finding | None:
    starts = []
    delays = []
    for record in group.counted:
        delay = delay_ns(record)
        if delay is not None:
            starts.append(record.start_ns)
            delays.append(delay)
    if len(starts) < 2:
        return None

    span_ns = max(1, max(starts) - min(starts))
    actual_rate = (len(starts) - 1) * SECOND / span_ns
    evidence = (
        f"{rate:g} a second were asked for, at random moments, and by chance {actual_rate:.3g} a second were sent."
    )
    late = [delay for delay in delays if delay > LATE_NS]
    numbers = figures_of(group, rate=rate, sent_per_s=actual_rate, late=len(late), n=len(starts))
    if late:
        worst = show_duration(max(late))
        text = f"{len(late):,} of {len(starts):,} requests to {group.name} started late, by up to {worst}."
        evidence += " A user would have waited that much on top."
        return Finding("late", text, evidence, "bad", advice="An export has it as late_ms.", figures=numbers)
    if group.verdict in (None, "inconclusive"):
        return None
    verb = "keeps" if _kept(group) else "misses"
    if group.verdict not in ("pass", "fail"):
        verb = f"likely {verb}"
    text = f"{group.name} {verb} the budget at {rate:g} requests a second, all sent on time."
    if not _kept(group) and group is not lightest and (cause := cause_of(group, lightest)):
        evidence += f" At that rate, {cause.clause}. {cause.evidence}"
    return Finding("rate", text, evidence, "good" if _kept(group) else "warn", figures=numbers)


def late_starts(data: Dataset) -> Iterator[Finding]:
    lightest: dict[str, Group] = {}
    for group in data.groups:
        rate = group.key["rate"]
        if rate and (finding := _at_rate(group, rate, lightest.setdefault(group.target, group))):
            yield _with_cap(finding, [group])
