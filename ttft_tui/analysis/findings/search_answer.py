"""The answer of a search: how many users, at what throughput, and what gives way beyond that."""

from collections.abc import Iterator

from ttft_tui.analysis import standing
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, show_p95, within_budget
from ttft_tui.analysis.findings.gave_way import cause_of
from ttft_tui.analysis.group import Group
from ttft_tui.analysis.inference import median
from ttft_tui.core.options import Settings
from ttft_tui.core.units import plural, show_round_duration
from ttft_tui.figures import shortfalls
from ttft_tui.figures.words import METRICS, show_per_s

KEPT = ("pass", "likely_pass")
MISSED = ("fail", "likely_fail")
# A limit is known once the levels on each side of it are this close, as a share or as a count.
NARROW = 0.1
NEIGHBOURS = 2


def _users(level: Group) -> int:
    return int(level.key["concurrency"])


def _settings(level: Group) -> Settings:
    return level.pieces[0].part.info.settings


def _so_many(level: Group) -> str:
    """With no time to think, each is a request that is always open, and stands for several people."""
    settings = _settings(level)
    if settings.has_pauses:
        return plural(_users(level), "user")
    return f"{plural(_users(level), 'request')} at once"


def _within(level: Group) -> str:
    assert level.budget.limit_ns, "a search has a limit"
    return f"within {show_round_duration(level.budget.limit_ns)}"


def _conditions(level: Group) -> str:
    """What the answer holds for."""
    steps = [step for piece in level.pieces for turn in level.counted for step in piece.part.steps_of(turn)]
    read, written = (median([getattr(step, name) for step in steps]) for name in ("input_tokens", "output_tokens"))
    if read is None or written is None:
        return ""
    text = f"That holds for prompts of about {read:,.0f} tokens and replies of about {written:,.0f}"
    if 2 * sum("capped" in step.flags for step in steps) > len(steps):
        text += ", which is their cap"
    settings = _settings(level)
    if settings.has_pauses:
        ends = dict.fromkeys(map(show_round_duration, (settings.pause_ns, settings.pause_max_ns or settings.pause_ns)))
        text += f", with {' to '.join(ends)} to think"
    return f"{text}."


def _figures(level: Group) -> str:
    p95 = show_p95(level.tally.sample(level.budget.metric))
    metric = METRICS[level.budget.metric]
    return f"At {_users(level):,}, {within_budget(level)} were in time, with a {metric} p95 of {p95}."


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


def _sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def _with_none_kept(name: str, levels: list[Group], limit: Group | None) -> Finding | None:
    if limit is None:
        return None
    cause = cause_of(limit, levels[0]) if limit.tally.failed else None
    text = f"{name} misses the budget even with {_so_many(limit)}{f', as {cause.clause}' if cause else ''}."
    evidence = _sentences(_figures(limit), cause.evidence if cause else "", _conditions(limit))
    return Finding("no_capacity", text, evidence, "bad")


def _answer(name: str, levels: list[Group]) -> Finding | None:
    limit = next(filter(_is_the_limit, levels), None)
    below = levels[: levels.index(limit)] if limit else levels
    kept = next((level for level in reversed(below) if level.verdict in KEPT), None)
    if limit and _is_beyond_us(limit):
        text = f"No capacity can be given for {name}: at {_users(limit):,}, {shortfalls.show(limit.shortfalls)}."
        known = f"It kept the budget with {_so_many(kept)}." if kept else ""
        return Finding(
            "client_limit", text, _sentences(known, "To send more, raise --workers or use --cluster."), "bad"
        )
    if kept is None:
        return _with_none_kept(name, levels, limit)

    evidence = _sentences(_figures(kept), _sureness(kept, levels))
    pace = kept.flow.output_tokens_per_s
    at_pace = f", at {show_per_s(pace)} tokens a second" if pace else ""
    if limit is None and _users(kept) == _settings(kept).up_to:
        text = f"{name} serves at least {_so_many(kept)} {_within(kept)}{at_pace}, the most that was tried."
        return Finding("headroom", text, _sentences(evidence, _conditions(kept), "To go on, raise --up-to."), "good")

    is_narrowed = limit is not None and _users(limit) - _users(kept) <= max(NEIGHBOURS, NARROW * _users(kept))
    if limit is None or not is_narrowed:
        missed = f", and missed it at {_users(limit):,}" if limit else ""
        text = f"The limit of {name} is not known: it kept the budget with {_so_many(kept)}{missed}."
        return Finding("limit_unknown", text, _sentences(evidence, _conditions(kept)), "warn")

    cause = cause_of(limit, levels[0])
    beyond = f"at {_users(limit):,}, {cause.clause if cause else 'it misses the budget'}"
    text = f"{name} serves about {_so_many(kept)} {_within(kept)}{at_pace}; {beyond}."
    evidence = _sentences(_conditions(kept), evidence, _figures(limit), cause.evidence if cause else "")
    return Finding("capacity", text, evidence, "good")


def search_answers(data: Dataset) -> Iterator[Finding]:
    by_target: dict[str, list[Group]] = {}
    for group in data.groups:
        is_one_level = len(group.pieces) == 1 and group.key["concurrency"] and group.verdict
        if is_one_level and _settings(group).is_search and not data.by:
            name = data.name_without(group, "concurrency")
            by_target.setdefault(name, []).append(group)
    for name, levels in by_target.items():
        if finding := _answer(name, levels):
            yield finding


def lost_workers(data: Dataset) -> Iterator[Finding]:
    for part in data.parts:
        if lost := part.info.lost_workers:
            text = f"{len(lost):,} of {plural(len(part.info.workers), 'worker')} went missing: {', '.join(lost)}."
            evidence = "The requests that they had delivered are kept, and those that were open are not."
            yield Finding("worker_lost", text, evidence, "bad")
