"""The episodes that a watch alerted on, told from the probes that it recorded in them."""

from collections.abc import Iterator

from ttft_tui.analysis.dataset import Dataset, moment
from ttft_tui.analysis.findings.finding import Finding, commonest_failure
from ttft_tui.analysis.inference import median, waits
from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Record
from ttft_tui.core.units import plural, show_duration
from ttft_tui.drift.detector import Episode, watched_metric
from ttft_tui.figures import metrics
from ttft_tui.figures.words import EPISODES, METRICS, show_span

MOST_LISTED = 10


def _told(name: str, episode: Episode, probes: list[Record], budget: Budget) -> Finding:
    metric, failed = watched_metric(budget), [probe for probe in probes if metrics.failed(probe)]
    state, since = EPISODES[episode.kind], f"{moment(episode.since):%Y-%m-%d %H:%M:%S} UTC"
    if episode.until is None:
        text = f"{name} has been {state} since {since}"
    else:
        text = f"{name} was {state} for {show_span(max(0, episode.until - episode.since))} from {since}"
    figures = [f"{len(failed):,} of {plural(len(probes), 'probe')} failed"] * bool(failed)
    if episode.kind != "failing" and (usual := median(waits([p for p in probes if not metrics.failed(p)], metric))):
        normal = f", against a normal {show_duration(episode.normal_ns)}" * bool(episode.normal_ns)
        figures.append(f"{METRICS[metric]} in {show_duration(usual)}{normal}")
    evidence = [f"An episode of {plural(len(probes), 'recorded probe')}."]
    evidence += [commonest_failure(failed)] * bool(failed)
    evidence += ["It ended by being taken as the new normal."] * episode.accepted
    return Finding("episode", f"{text}{': ' * bool(figures)}{'; '.join(figures)}.", " ".join(evidence), "bad")


def episodes(data: Dataset) -> Iterator[Finding]:
    for recording, target, episode in data.episodes[-MOST_LISTED:]:
        parts = [part for part in data.parts if part.name == recording]
        records = (record for part in parts for record in data.records_of(part))
        probes = [r for r in records if r.target == target and episode.holds(r.started_at) and metrics.counts(r)]
        name = f"{target} ({recording})" if len(data.names) > 1 else target
        yield _told(name, episode, probes, parts[-1].info.settings.budget)  # the one that the watch went by
    if (earlier := len(data.episodes) - MOST_LISTED) > 0:
        yield Finding("episode", f"{plural(earlier, 'episode')} came before these.", "Report on single parts for them.")
