"""What is said when an episode starts or ends."""

from ttft_tui.analysis.findings.finding import listing
from ttft_tui.core.budget import Budget
from ttft_tui.core.text import one_line, shorten
from ttft_tui.core.units import SECOND, plural, show_duration, show_round_duration
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.detector import Episode, watched_metric
from ttft_tui.figures.words import METRICS, iso_time, show_span


def in_ms(ns: float | None) -> float | None:
    return None if ns is None else round(ns * 1000 / SECOND, 1)


def _others(disturbed: dict[str, bool | None], failing: bool) -> str:
    affected = [label for label, state in disturbed.items() if state]
    if not any(state is not None for state in disturbed.values()):
        return ""
    if not affected:
        return " The other targets are normal."
    verb = "in trouble" if failing else "slower"
    if len(affected) == len(disturbed):
        return f" The other targets are {verb} too ({listing(affected)}), so suspect your own network."
    return f" {listing(affected)} {'is' if len(affected) == 1 else 'are'} {verb} too; the rest are not."


def describe(
    label: str,
    episode: Episode,
    now_ns: float | None,
    budget: Budget,
    error: str | None,
    disturbed: dict[str, bool | None],
) -> Alert:
    words, since = METRICS[watched_metric(budget)], iso_time(episode.since)
    normal = f"normally {show_duration(episode.normal_ns)}" if episode.normal_ns else "no normal learned yet"
    now_ns = episode.now_ns if episode.until is None else now_ns
    now = f"{words} in {show_duration(now_ns)}"
    if episode.until is not None:
        lasted = show_span(max(0, episode.until - episode.since))
        lasted += f", in which {plural(episode.lost, 'probe')} failed" * bool(episode.lost)
        if episode.accepted:
            text = f"{label} has not recovered in {lasted}: {now} ({normal}) is taken as its new normal."
        else:
            text = f"{label} has recovered after {lasted}: {now} ({normal}). It began at {since}."
    elif episode.kind == "failing":
        count = f"{episode.failures} of the last {episode.probes} probes failed"
        text = f"{label} is failing since {since}: {count} ({normal}).{_others(disturbed, True)}"
        text += f" Last error: {shorten(error or 'none', 300)}"
    else:
        state = "slow" if episode.kind == "slow" else f"over its budget of {show_round_duration(budget.limit_ns or 0)}"
        text = f"{label} is {state} since {since}: {now}, {normal}.{_others(disturbed, False)}"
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
        others_affected=[name for name, state in disturbed.items() if state and episode.until is None],
    )
