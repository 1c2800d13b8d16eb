"""What is said when an episode starts or ends."""

from ttft_tui.analysis.findings.finding import listing
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line, shorten
from ttft_tui.core.units import MS, plural, show_duration
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.detector import Episode, watched_metric
from ttft_tui.figures import metrics
from ttft_tui.figures.words import METRICS, iso_time, show_budget, show_span

# A provider's error can be a whole page, and an alert is read in a chat.
LONGEST_ERROR = 300

# Whether each other target is in trouble too, by its label. None where there is no telling.
Disturbed = dict[str, bool | None]


def in_ms(ns: float | None) -> float | None:
    return None if ns is None else round(ns / MS, 1)


def _affected(others: Disturbed) -> list[str]:
    return [label for label, disturbed in others.items() if disturbed]


def _about_others(others: Disturbed, trouble: str) -> str:
    """A sentence to follow another, or nothing if nothing is known of them."""
    if all(disturbed is None for disturbed in others.values()):
        return ""
    affected = _affected(others)
    if not affected:
        return " The other targets are normal."
    if len(affected) == len(others):
        return f" The other targets are {trouble} too ({listing(affected)}), so suspect your own network."
    verb = "is" if len(affected) == 1 else "are"
    return f" {listing(affected)} {verb} {trouble} too; the rest are not."


def _normally(episode: Episode) -> str:
    return f"normally {show_duration(episode.normal_ns)}" if episode.normal_ns else "no normal learned yet"


def _wait(wait_ns: float | None, budget: Budget) -> str:
    return f"{METRICS[watched_metric(budget)]} in {show_duration(wait_ns)}"


def _alert(label: str, episode: Episode, text: str, now_ns: float | None, others_affected: list[str]) -> Alert:
    since = iso_time(episode.since)
    return Alert(
        text=one_line(text),
        event="start" if episode.until is None else "end",
        id=f"{label}@{since}",
        target=label,
        kind=episode.kind,
        since=since,
        until=None if episode.until is None else iso_time(episode.until),
        normal_ms=in_ms(episode.normal_ns),
        now_ms=in_ms(now_ns),
        others_affected=others_affected,
    )


def _how_it_missed(record: Record, budget: Budget) -> str:
    assert budget.limit_ns is not None  # only a limit can be missed
    figure = METRICS[budget.metric]
    wait_ns, _ = metrics.wait(record, budget.metric)
    if wait_ns is None:
        return f"had no {figure}"
    if wait_ns > budget.limit_ns:
        return f"had a {figure} of {show_duration(wait_ns)}"
    if record.unusable:
        return f"was unusable, as {record.unusable}"
    return "streamed more slowly than people read"


def started(record: Record, episode: Episode, budget: Budget, last_error: str | None, others: Disturbed) -> Alert:
    """`record` is of the probe that decided it."""
    label = record.target
    since = iso_time(episode.since)
    if episode.kind == "failing":
        count = f"{episode.failures} of the last {episode.probes} probes failed"
        text = f"{label} is failing since {since}: {count} ({_normally(episode)})."
        text += _about_others(others, "in trouble")
        text += f" Last error: {shorten(last_error or 'none', LONGEST_ERROR)}"
    elif episode.kind == "budget":
        text = f"{label} is over its budget ({show_budget(budget, long=True)}) since {since}: "
        text += f"{episode.misses} of the last {episode.probes} answers missed it, "
        text += f"and the latest {_how_it_missed(record, budget)}."
        text += f" The median is a {_wait(episode.now_ns, budget)}, {_normally(episode)}."
        if _affected(others):  # those that are not may be missing the budget all the same
            text += _about_others(others, "slower")
    else:
        text = f"{label} is slow since {since}: {_wait(episode.now_ns, budget)}, {_normally(episode)}."
        text += _about_others(others, "slower")
    return _alert(label, episode, text, now_ns=episode.now_ns, others_affected=_affected(others))


def ended(label: str, episode: Episode, budget: Budget, now_ns: float | None) -> Alert:
    assert episode.until is not None
    lasted = show_span(max(0, episode.until - episode.since))
    if episode.lost:
        lasted += f", in which {plural(episode.lost, 'probe')} failed"
    figures = f"{_wait(now_ns, budget)} ({_normally(episode)})"
    if episode.accepted:
        text = f"{label} has not recovered in {lasted}: {figures} is taken as its new normal."
    elif episode.kind == "budget":
        text = f"{label} keeps its budget again after {lasted}: {figures}. It began at {iso_time(episode.since)}."
    else:
        text = f"{label} has recovered after {lasted}: {figures}. It began at {iso_time(episode.since)}."
    return _alert(label, episode, text, now_ns=now_ns, others_affected=[])
