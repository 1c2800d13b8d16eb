"""The episodes that a watch alerted on, told from the probes that it recorded in them."""

from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding, commonest_failure, figures, show_moment
from ttft_tui.analysis.inference import median, waits
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural, show_duration
from ttft_tui.drift.detector import Episode, watched_metric
from ttft_tui.figures import metrics
from ttft_tui.figures.words import EPISODES, METRICS, iso_time, show_span

MOST_LISTED = 10


def _headline(name: str, episode: Episode) -> str:
    state = EPISODES[episode.kind]
    since = show_moment(episode.since)
    if episode.until is None:
        return f"{name} has been {state} since {since}"
    return f"{name} was {state} for {show_span(max(0, episode.until - episode.since))} from {since}"


def _usual_wait(episode: Episode, probes: list[Record], budget: Budget) -> str:
    """Empty for an episode that is not about waits, or that has none."""
    if episode.kind == "failing":
        return ""
    metric = budget.metric if episode.kind == "budget" else watched_metric(budget)
    answered = [probe for probe in probes if not metrics.failed(probe)]
    usual = median(waits(answered, metric).values)
    if not usual:
        return ""
    text = f"{METRICS[metric]} in {show_duration(usual)}"
    if episode.normal_ns and metric == watched_metric(budget):
        text += f", against a normal {show_duration(episode.normal_ns)}"
    return text


def _told(name: str, target: str, episode: Episode, probes: list[Record], budget: Budget) -> Finding:
    facts = []
    evidence = [f"An episode of {plural(len(probes), 'recorded probe')}."]
    if failed := [probe for probe in probes if metrics.failed(probe)]:
        facts.append(f"{len(failed):,} of {plural(len(probes), 'probe')} failed")
        evidence.append(commonest_failure(failed))
    if episode.kind == "budget":
        missed = sum(metrics.within(probe, budget) is False for probe in probes)
        facts.append(f"{missed:,} of {plural(len(probes), 'probe')} missed it")
    if usual := _usual_wait(episode, probes, budget):
        facts.append(usual)
    if episode.accepted:
        evidence.append("It ended by being taken as the new normal.")

    text = _headline(name, episode)
    if facts:
        text += ": " + "; ".join(facts)
    numbers = figures(
        target=target,
        state=episode.kind,
        since=iso_time(episode.since),
        until=None if episode.until is None else iso_time(episode.until),
        failed=len(failed),
        n=len(probes),
    )
    return Finding("episode", f"{text}.", " ".join(evidence), "bad", figures=numbers)


def _is_probe_of(record: Record, target: str, episode: Episode) -> bool:
    return record.target == target and episode.holds(record.started_at) and metrics.counts(record)


def episodes(data: Dataset) -> Iterator[Finding]:
    latest = data.episodes[-MOST_LISTED:]
    for recording, target, episode in latest:
        parts = [part for part in data.parts if part.name == recording]
        records = (record for part in parts for record in data.records_of(part))
        probes = [record for record in records if _is_probe_of(record, target, episode)]
        name = f"{target} ({recording})" if len(data.names) > 1 else target
        watched_budget = parts[-1].info.settings.budget  # not the report's own, which --budget may change
        yield _told(name, target, episode, probes, watched_budget)
    if earlier := len(data.episodes) - len(latest):
        text = f"{plural(earlier, 'episode')} came before these."
        yield Finding("earlier_episodes", text, advice="To see them, use --until.", figures=figures(count=earlier))
