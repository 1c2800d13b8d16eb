"""The answer of a search: how many users, at what throughput, and what gives way beyond that."""

from collections.abc import Iterator

from ttft_tui.analysis import standing
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import (
    Finding,
    commonest_failure,
    figures,
    show_median,
    show_p95,
    so_many,
    within_budget,
)
from ttft_tui.analysis.findings.gave_way import cause_of, limit_figures
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.core.options import Settings
from ttft_tui.core.units import plural, show_round_duration
from ttft_tui.figures import metrics, shortfalls
from ttft_tui.figures.words import METRICS, NEARLY_ALL, show_per_s
from ttft_tui.recording import planned

KEPT = ("pass", "likely_pass")
MISSED = ("fail", "likely_fail")
# A limit is known once the levels on each side of it are this close, as a share or as a count.
NARROW = 0.1
NEIGHBOURS = 2
RAN_TO_THE_END = (shortfalls.FINISHED, "worker_lost")


def _users(level: Group) -> int:
    return int(level.key["concurrency"])


def _settings(level: Group) -> Settings:
    return level.pieces[0].part.info.settings


def _within(level: Group) -> str:
    assert level.budget.limit_ns, "a search has a limit"
    budget = level.budget
    timed = "the whole reply" if budget.metric == "total" else f"the {METRICS[budget.metric]}"
    text = f"with {timed} within {show_round_duration(level.budget.limit_ns)}"
    return f"{text} and the rest at a reader's pace" if budget.keep_pace else text


def _conditions(level: Group) -> str:
    """What the answer holds for."""
    steps = [step for piece in level.pieces for turn in level.counted for step in piece.part.steps_of(turn)]
    read = median([step.input_tokens for step in steps])
    written = median([step.output_tokens for step in steps])
    if read is None or written is None:
        return ""
    holds = "likely holds" if level.verdict == "likely_pass" else "holds"
    text = f"That {holds} for prompts of about {read:,.0f} tokens and replies of about {written:,.0f}"
    if 2 * sum("capped" in step.flags for step in steps) > len(steps):
        text += ", which is their cap"
    if level.budget.metric != "total":
        text += f", finished in about {show_median(level.tally.sample('total'))}"
    settings = _settings(level)
    if settings.has_pauses:
        ends = dict.fromkeys(map(show_round_duration, (settings.pause_ns, settings.pause_max_ns or settings.pause_ns)))
        text += f", and users who pause for {' to '.join(ends)}"
    return f"{text}."


def _figures(level: Group) -> str:
    p95 = show_p95(level.tally.sample(level.budget.metric))
    metric = METRICS[level.budget.metric]
    return f"At {_users(level):,}, {within_budget(level)} were in time, and {NEARLY_ALL} had their {metric} by {p95}."


def _sureness(kept: Group, levels: list[Group]) -> str:
    if kept.verdict == "pass":
        return ""
    sure = [level for level in levels if level.verdict == "pass" and _users(level) < _users(kept)]
    return f"That is likely, and {_users(sure[-1]):,} is sure." if sure else "That is likely, but not sure."


def _is_beyond_us(level: Group) -> bool:
    return any(shortfall.kind == "beyond_us" for shortfall in level.shortfalls)


def _is_the_limit(level: Group) -> bool:
    """It missed, or was left hanging. One that only lost a worker, or was cut short, says nothing."""
    settled = standing.level_of(level.pieces[0])
    has_hung = settled is not None and not settled.shortfall and level.verdict == "inconclusive"
    return level.verdict in MISSED or has_hung or _is_beyond_us(level)


def _stopped_at(levels: list[Group]) -> Group | None:
    return next((level for level in levels if any(record.stopped for record in level.records)), None)


def _was_cut_short(levels: list[Group]) -> bool:
    """Until a search ends, the levels that it has kept may rest on a few requests each."""
    piece = levels[0].pieces[0]
    was_being_searched = piece.part.records[-1].target == piece.target
    return was_being_searched and planned.ending(piece.part) not in RAN_TO_THE_END


def _on_a_busy_machine(limit: Group) -> bool:
    missed = [record for record in limit.counted if metrics.within(record, limit.budget) is False]
    return 2 * sum("client_lag" in record.flags for record in missed) > len(missed)


def _sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def _with_none_kept(name: str, levels: list[Group], limit: Group | None) -> Finding | None:
    if limit is None:
        return None
    cause = cause_of(limit, levels[0]) if limit.tally.failed else None
    text = f"{name} misses the budget even with {so_many(limit)}{f', as {cause.clause}' if cause else ''}."
    scope = _conditions(limit)
    evidence = _sentences(scope, _figures(limit), cause.evidence if cause else "")
    brief = f"{name} misses it even with {so_many(limit)}"
    return Finding(
        "no_capacity", text, evidence, "bad", brief, scope, figures=limit_figures(limit.target, None, limit, cause)
    )


def _kept_and_limit(levels: list[Group]) -> tuple[Group | None, Group | None]:
    limit = next(filter(_is_the_limit, levels), None)
    below = levels[: levels.index(limit)] if limit else levels
    kept = next((level for level in reversed(below) if level.verdict in KEPT), None)
    return kept, limit


def _answer(name: str, tried: list[Group]) -> Finding | None:
    levels = [level for level in tried if level.verdict]
    kept, limit = _kept_and_limit(levels)
    target = tried[0].target
    at_least = limit_figures(target, kept)
    if limit and _is_beyond_us(limit):
        text = f"No capacity can be given for {name}: at {_users(limit):,}, {shortfalls.show(limit.shortfalls)}."
        known = f"It kept the budget with {so_many(kept)}." if kept else ""
        brief = f"{name} takes more than this machine could send"
        advice = "To send more, raise --workers or use --cluster."
        return Finding("client_limit", text, known, "bad", brief, advice=advice, figures=at_least)
    if kept and (stopped := _stopped_at(tried)):
        text = f"The limit of {name} is not known: it stopped answering with {so_many(stopped)}."
        brief = f"{name} stopped answering with {so_many(stopped)}"
        failed = [record for record in stopped.records if record.error]
        known = f"It had kept the budget with {_users(kept):,}. See whether the server is still up."
        return Finding(
            "limit_unknown", text, _sentences(known, commonest_failure(failed)), "bad", brief, figures=at_least
        )
    if kept is None:
        return _with_none_kept(name, levels, limit)

    scope = _conditions(kept)
    evidence = _sentences(scope, _figures(kept), _sureness(kept, levels))
    pace = kept.flow.output_tokens_per_s
    at_pace = f", at {show_per_s(pace)} tokens a second" if pace else ""
    if limit is None and _users(kept) == _settings(kept).up_to:
        text = f"{name} serves at least {so_many(kept)} {_within(kept)}{at_pace}, the most that was tried."
        brief = f"{name} serves at least {so_many(kept)}"
        advice = "To go on, raise --up-to."
        return Finding("headroom", text, evidence, "good", brief, scope, advice=advice, figures=at_least)

    is_narrowed = limit is not None and _users(limit) - _users(kept) <= max(NEIGHBOURS, NARROW * _users(kept))
    if limit is None or not is_narrowed or _was_cut_short(tried):
        missed = f", and missed it at {_users(limit):,}" if limit else ""
        text = f"The limit of {name} is not known: it kept the budget with {so_many(kept)}{missed}."
        brief = f"{name} serves {so_many(kept)} or more (its limit is not known)"
        return Finding(
            "limit_unknown", text, evidence, "warn", brief, scope, figures=limit_figures(target, kept, limit)
        )

    cause = cause_of(limit, levels[0])
    beyond = f"at {_users(limit):,}, {cause.clause if cause else 'it misses the budget'}"
    text = f"{name} serves about {so_many(kept)} {_within(kept)}{at_pace}; {beyond}."
    evidence = _sentences(evidence, _figures(limit), cause.evidence if cause else "")
    numbers = limit_figures(target, kept, limit, cause)
    if _on_a_busy_machine(limit):
        doubt = "This machine was too busy during most of those misses, so search again on a quieter one."
        brief = f"{name} serves about {so_many(kept)} (though this machine was too busy to be sure)"
        return Finding("capacity", f"{text} {doubt}", evidence, "warn", brief, figures=numbers)
    return Finding("capacity", text, evidence, "good", f"{name} serves about {so_many(kept)}", scope, figures=numbers)


def _levels_by_target(data: Dataset) -> dict[str, list[Group]]:
    by_target: dict[str, list[Group]] = {}
    for group in data.groups:
        is_one_level = len(group.pieces) == 1 and group.key["concurrency"]
        if is_one_level and _settings(group).is_search and not data.by:
            name = data.name_without(group, "concurrency")
            by_target.setdefault(name, []).append(group)
    return by_target


def most_kept(data: Dataset) -> dict[str, int]:
    """For each target that kept the budget at all, the most users with which it did."""
    found = {}
    for name, tried in _levels_by_target(data).items():
        kept, _ = _kept_and_limit([level for level in tried if level.verdict])
        if kept:
            found[name] = _users(kept)
    return found


def search_answers(data: Dataset) -> Iterator[Finding]:
    for name, levels in _levels_by_target(data).items():
        if finding := _answer(name, levels):
            yield finding


def lost_workers(data: Dataset) -> Iterator[Finding]:
    for part in data.parts:
        if lost := part.info.lost_workers:
            text = f"{len(lost):,} of {plural(len(part.info.workers), 'worker')} went missing: {', '.join(lost)}."
            evidence = "The requests that they had delivered are kept, and those that were open are not."
            numbers = figures(count=len(lost), n=len(part.info.workers))
            yield Finding("worker_lost", text, evidence, "bad", figures=numbers)
