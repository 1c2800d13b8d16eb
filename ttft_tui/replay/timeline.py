"""Recorded requests laid out in time for a replay."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from ttft_tui.config.grammar import unique
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError
from ttft_tui.core.options import in_rounds
from ttft_tui.core.plan import BREATH_NS
from ttft_tui.core.record import Target
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import metrics
from ttft_tui.figures.tally import Tally
from ttft_tui.recording.store import Stored
from ttft_tui.replay.clip import Clip

LONGEST_IDLE_NS = 1200 * MS
# The rounds that a player can go to, by the percentile of their wait.
JUMPS = {"median": 0.5, "p95": 0.95, "worst": 1.0}


class Totals(NamedTuple):
    """A track's clips in the order they end, with running totals, so that any instant is a look-up."""

    clips: list[Clip]
    ends: list[int]
    tally: Tally
    counted: list[int]
    cost_usd: list[float]


@dataclass
class Track:
    target: Target
    budget: Budget
    clips: list[Clip] = field(default_factory=list)
    view: str | None = None

    @cached_property
    def begins(self) -> list[int]:
        return sorted(clip.record.began_ns for clip in self.clips)

    @cached_property
    def shown(self) -> list[Clip]:
        return sorted((clip for clip in self.clips if clip.record.slot == 0), key=lambda c: c.record.began_ns)

    @cached_property
    def totals(self) -> Totals:
        clips = sorted(self.clips, key=lambda clip: clip.end_ns)
        records = [clip.record for clip in clips]
        return Totals(
            clips,
            [clip.end_ns for clip in clips],
            Tally(self.budget, records),
            list(accumulate(map(metrics.counts, records), initial=0)),
            list(accumulate((record.cost_usd or 0.0 for record in records), initial=0.0)),
        )


class Round(NamedTuple):
    number: int
    start_ns: int
    end_ns: int
    clips: dict[str, Clip]


@dataclass
class Timeline:
    """An `excerpt` has a single round, and so no figures over many requests."""

    tracks: dict[str, Track]
    budget: Budget
    excerpt: bool = False

    @cached_property
    def rounds(self) -> list[Round]:
        """Of the requests that panes show, in order of time. Warm-ups make no round."""
        found: dict[int, dict[str, Clip]] = {}
        for label, track in self.tracks.items():
            for clip in track.shown:
                found.setdefault(clip.record.round, {})[label] = clip
        rounds = [
            Round(
                number,
                min(c.record.began_ns for c in clips.values()),
                max(c.end_ns for c in clips.values()),
                clips,
            )
            for number, clips in found.items()
            if number or len(found) == 1
        ]
        return sorted(rounds, key=lambda one: one.start_ns)

    @cached_property
    def duration_ns(self) -> int:
        return max((clip.end_ns for track in self.tracks.values() for clip in track.clips), default=0)

    def wait_of(self, one: Round, label: str | None = None) -> int | None:
        """The round's longest wait by the budget's metric, or one target's."""
        records = [clip.record for name, clip in one.clips.items() if label in (None, name)]
        waits = [metrics.wait(record, self.budget.metric)[0] for record in records]
        return max((wait for wait in waits if wait is not None), default=None)

    def round_at(self, share: float, label: str | None = None) -> Round | None:
        """The round whose wait is nearest that percentile."""
        waits = [(wait, i) for i, one in enumerate(self.rounds) if (wait := self.wait_of(one, label)) is not None]
        return self.rounds[sorted(waits)[round(share * (len(waits) - 1))][1]] if waits else None


def _clips(parts: list[Stored], since_ns: int | None) -> Iterator[Clip]:
    """One recording's requests on one clock, with rounds numbered on from part to part."""
    clock = rounds = 0
    for part in parts:
        first = min((record.round for record in part.records if record.round), default=1)
        step = rounds + 1 - first if len(parts) > 1 else 0
        for index, record in sorted(enumerate(part.records), key=lambda pair: pair[1].began_ns):
            number = record.round and record.round + step
            rounds = max(rounds, number)
            moved = replace(record, began_ns=record.began_ns + clock, start_ns=record.start_ns + clock, round=number)
            if since_ns is None or record.started_at >= since_ns:
                yield Clip(moved, part, index)
        clock += max((record.start_ns + record.end_ns for record in part.records), default=0) + SECOND


def _as_recorded(clips: list[Clip]) -> list[Clip]:
    """Keeps every overlap as it was. Only the time in which nothing was open changes."""
    shift, busy_until, number = 0, None, -1
    for clip in clips:
        record = clip.record
        if busy_until is None:
            shift = -record.began_ns
        elif (idle := record.began_ns + shift - busy_until) > 0:
            least = BREATH_NS if in_rounds(record.concurrency) and record.round != number else 0
            shift += min(max(idle, least), LONGEST_IDLE_NS) - idle
        record.began_ns += shift
        record.start_ns += shift
        busy_until, number = max(busy_until or 0, clip.end_ns), record.round
    return clips


def _lined_up(recordings: list[list[Clip]]) -> list[list[Clip]]:
    """Each recording's first round together, then each one's second, and so on."""
    rounds: list[list[tuple[int, Clip]]] = []
    for owner, clips in enumerate(recordings):
        places = {n: place for place, n in enumerate(sorted({clip.record.round for clip in clips} - {0}))}
        rounds += [[] for _ in range(len(places) - len(rounds))]
        for clip in clips:
            if clip.record.round:
                rounds[places[clip.record.round]].append((owner, clip))
    lined: list[list[Clip]] = [[] for _ in recordings]
    at_ns = 0
    for number, members in enumerate(rounds, 1):
        for owner, clip in members:
            lined[owner].append(clip.moved(at_ns, number))
        at_ns += max(clip.record.end_ns for _, clip in members) + BREATH_NS
    return lined


def build(
    parts: list[Stored], budget: Budget | None = None, line_up: bool = False, since_ns: int | None = None
) -> Timeline:
    recordings: dict[str, list[Stored]] = {}
    for part in parts:
        recordings.setdefault(part.name, []).append(part)
    budget = budget or parts[0].info.settings.budget
    clips = [list(_clips(own, since_ns)) for own in recordings.values()]
    apart = line_up or len(recordings) > 1 or any(part.info.settings.serial for part in parts)
    placed = _lined_up(clips) if apart else [_as_recorded(clips[0])]
    targets = [{t.label: t for part in own for t in part.info.targets} for own in recordings.values()]
    tracks: dict[str, Track] = {}
    for name, own_targets, own_clips in zip(recordings, targets, placed, strict=True):
        by_target = {label: Track(target, budget) for label, target in own_targets.items()}
        for clip in own_clips:
            record = clip.record
            if record.target not in by_target:
                by_target[record.target] = Track(Target(label=record.target, model=record.model), budget)
            by_target[record.target].clips.append(clip)
        for label, track in by_target.items():
            if track.clips:
                shared = sum(label in others for others in targets) > 1
                shown = unique(f"{label} · {name}" if shared else label, tracks)
                simulated = track.target.simulated or any("simulated" in c.record.flags for c in track.clips)
                track.target = replace(track.target, label=shown, simulated=simulated)
                tracks[shown] = track
    if not tracks:
        raise FileError(f"There is nothing to replay in {parts[0].name}: it has no measured request. Choose another.")
    return Timeline(tracks, budget)


def alone(clips: dict[str, Clip], budget: Budget, views: bool = False) -> Timeline:
    """These requests side by side, from their starts. With `views`, each label names its pane's view."""
    tracks = {}
    for label, clip in clips.items():
        record = clip.record
        target = Target(label=label, model=record.model, simulated="simulated" in record.flags)
        tracks[label] = Track(target, budget, [clip.moved(0, record.round)], label if views else None)
    return Timeline(tracks, budget, excerpt=True)
