"""Recorded requests laid out in time for a replay."""

import dataclasses
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from ttft_tui.config.grammar import unique
from ttft_tui.core.allotment import CaseKey
from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError
from ttft_tui.core.options import Settings
from ttft_tui.core.periods import ALWAYS, Period
from ttft_tui.core.record import Record, Target
from ttft_tui.figures import metrics
from ttft_tui.figures.calls import LONGEST_GAP_NS, CallLog
from ttft_tui.figures.ledger import case_of
from ttft_tui.figures.stats import Figure
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.turns import TurnGatherer
from ttft_tui.recording import planned
from ttft_tui.recording.store import Stored
from ttft_tui.replay import spacing
from ttft_tui.replay.bookkeeping import Bookkeeper, Intent
from ttft_tui.replay.clip import Clip, Passage, passages
from ttft_tui.replay.typical import Showing, most_typical

# The rounds that a player can go to, by the percentile of their wait.
JUMPS = {"median": 0.5, "p95": 0.95, "worst": 1.0}


class CaseTotals(NamedTuple):
    """A case's figures, and for each of its turns how many of the track's clips had ended with it."""

    tally: Tally
    ended: list[int]

    def after(self, clips: int) -> Tally:
        return self.tally.head(bisect_right(self.ended, clips))


class Totals(NamedTuple):
    """A track's clips in the order they end, with running totals, so that any instant is a look-up.

    `turns[n]` and `cost_usd[n]` are the totals over the first n clips.
    """

    clips: list[Clip]
    ends: list[int]
    cases: dict[CaseKey, CaseTotals]
    turns: list[int]
    cost_usd: list[float]


@dataclass
class Track:
    """What one pane plays. With a `view`, it keeps that one whichever the user picks."""

    target: Target
    budget: Budget
    clips: list[Clip] = field(default_factory=list)
    view: str | None = None
    intent: Intent = field(default_factory=Intent)

    @cached_property
    def begins(self) -> list[int]:
        return sorted(clip.began_ns for clip in self.clips)

    @cached_property
    def shown(self) -> list[Clip]:
        """Of several streams at once, a pane shows the one in slot 0."""
        return sorted((clip for clip in self.clips if clip.record.slot == 0), key=lambda clip: clip.began_ns)

    @cached_property
    def passages(self) -> list[Passage]:
        return passages(self.shown)

    def shown_at(self, at_ns: int) -> Clip | None:
        begun = self._shown_by(at_ns)
        return self.shown[begun - 1] if begun else None

    def story_at(self, at_ns: int) -> list[Clip]:
        """The shown clip, after those of its conversation that led up to it."""
        end = self._shown_by(at_ns)
        start = max(0, end - 1)
        conversation = self.shown[start].record.conversation if end else None
        if conversation is not None:
            while start > 0 and self.shown[start - 1].record.conversation == conversation:
                start -= 1
        return self.shown[start:end]

    def shown_after(self, at_ns: int) -> Clip | None:
        begun = self._shown_by(at_ns)
        return self.shown[begun] if begun < len(self.shown) else None

    def _shown_by(self, at_ns: int) -> int:
        return bisect_right(self.shown, at_ns, key=lambda clip: clip.began_ns)

    @cached_property
    def totals(self) -> Totals:
        clips = sorted(self.clips, key=lambda clip: clip.end_ns)
        records = [clip.record for clip in clips]
        costs = (0.0 if record.cost_usd is None else record.cost_usd for record in records)
        finished = list(map(TurnGatherer().finished_by, records))
        return Totals(
            clips=clips,
            ends=[clip.end_ns for clip in clips],
            cases=self._by_case(finished),
            turns=list(accumulate((turn is not None for turn in finished), initial=0)),
            cost_usd=list(accumulate(costs, initial=0.0)),
        )

    def _by_case(self, finished: list[Record | None]) -> dict[CaseKey, CaseTotals]:
        cases: defaultdict[CaseKey, CaseTotals] = defaultdict(lambda: CaseTotals(Tally(self.budget), []))
        for ended, turn in enumerate(finished, 1):
            if turn and metrics.counts(turn):
                totals = cases[case_of(turn)]
                totals.tally.add(turn)
                totals.ended.append(ended)
        return dict(cases)

    def median_beside(self, record: Record) -> Figure:
        """The typical wait of the whole run, by the budget's metric, in the case that this request or turn is of."""
        totals = self.totals.cases.get(case_of(record))
        if totals is None:
            return Figure(None)
        return totals.tally.sample(self.budget.metric).percentile(JUMPS["median"])

    @cached_property
    def recorded_turns(self) -> list[Record]:
        """In the order that they end, and with their own times, since the clips have been moved."""
        recorded = (clip.part.records[clip.index] for clip in self.totals.clips)
        finished = map(TurnGatherer().finished_by, recorded)
        return list(filter(None, finished))

    @cached_property
    def bookkeeper(self) -> Bookkeeper:
        return Bookkeeper(self.intent, self.recorded_turns)


class Round(NamedTuple):
    number: int
    start_ns: int
    end_ns: int
    passages: dict[str, Passage]

    @classmethod
    def of(cls, number: int, by_label: dict[str, Passage]) -> "Round":
        start_ns = min(passage.began_ns for passage in by_label.values())
        end_ns = max(passage.end_ns for passage in by_label.values())
        return cls(number, start_ns, end_ns, by_label)


@dataclass
class Timeline:
    """An `excerpt` has a single round, and so no figures over many requests.

    A tap's has its `calls`, and that of a run under `load` its settings.
    """

    tracks: dict[str, Track]
    budget: Budget
    excerpt: bool = False
    calls: CallLog | None = None
    load: Settings | None = None

    @cached_property
    def rounds(self) -> list[Round]:
        """Of the requests that panes show, in order of time. Warm-ups make no round, unless there is nothing else."""
        by_number: dict[int, dict[str, Passage]] = {}
        for label, track in self.tracks.items():
            for passage in track.passages:
                by_number.setdefault(passage.clips[0].record.round, {})[label] = passage
        if len(by_number) > 1:
            by_number.pop(spacing.WARMUP_ROUND, None)
        rounds = [Round.of(number, by_label) for number, by_label in by_number.items()]
        return sorted(rounds, key=lambda one: one.start_ns)

    @cached_property
    def duration_ns(self) -> int:
        return max((clip.end_ns for track in self.tracks.values() for clip in track.clips), default=0)

    @property
    def views(self) -> dict[str, str]:
        """The panes that have a view of their own. Such panes all show the same request."""
        return {label: track.view for label, track in self.tracks.items() if track.view}

    def wait_of(self, one: Round, label: str | None = None) -> int | None:
        """The round's longest wait by the budget's metric, or one target's."""
        waits = []
        for name, passage in one.passages.items():
            if label is None or name == label:
                wait_ns, _ = metrics.wait(passage.record, self.budget.metric)
                if wait_ns is not None:
                    waits.append(wait_ns)
        return max(waits, default=None)

    def round_at(self, share: float, label: str | None = None) -> Round | None:
        """The round whose wait is nearest that percentile. The median of all targets together is the typical round."""
        wants_typical = share == JUMPS["median"] and label is None
        if wants_typical and self._typical_round:
            return self._typical_round
        ranked = []
        for place, one in enumerate(self.rounds):
            wait_ns = self.wait_of(one, label)
            if wait_ns is not None:
                ranked.append((wait_ns, place))
        if not ranked:
            return None
        ranked.sort()
        _, place = ranked[round(share * (len(ranked) - 1))]
        return self.rounds[place]

    @cached_property
    def _typical_round(self) -> Round | None:
        return self.typical_among(self.rounds)

    def typical_among(self, rounds: list[Round]) -> Round | None:
        """None if no request of them ended well."""
        place = most_typical([self._showings(one) for one in rounds])
        return None if place is None else rounds[place]

    def _showings(self, one: Round) -> list[Showing]:
        showings = []
        for label, passage in one.passages.items():
            record = passage.record
            if record.status != "ok" or record.unusable or not metrics.counts(record):
                continue
            wait_ns, _ = metrics.wait(record, self.budget.metric)
            median_ns = self.tracks[label].median_beside(record).value
            if wait_ns is not None and median_ns is not None:
                showings.append(Showing(wait_ns, median_ns))
        return showings


def build(
    parts: list[Stored], budget: Budget | None = None, line_up: bool = False, period: Period = ALWAYS
) -> Timeline:
    """A track for each target of each recording. Targets that did not run together are lined up in rounds."""
    budget = budget or parts[0].info.settings.budget
    recordings: dict[str, list[Stored]] = {}
    for part in parts:
        recordings.setdefault(part.name, []).append(part)

    clips_of_each = [spacing.on_one_clock(own_parts, period) for own_parts in recordings.values()]
    ran_apart = len(recordings) > 1 or any(part.info.settings.serial for part in parts)
    calls = None
    settings = parts[0].info.settings
    plays_as_load = settings.is_load and len(parts) == 1 and not line_up
    load = settings if plays_as_load else None
    if line_up or (ran_apart and not load):
        clips_of_each = spacing.lined_up(clips_of_each)
    elif settings.tapped:
        spacing.even_out_idle_time(clips_of_each[0], longest_ns=LONGEST_GAP_NS)
        calls = _calls_of(clips_of_each[0])
    else:
        spacing.even_out_idle_time(clips_of_each[0])

    targets = {name: _targets_of(own_parts) for name, own_parts in recordings.items()}
    recordings_with = Counter(label for own_targets in targets.values() for label in own_targets)
    tracks: dict[str, Track] = {}
    for name, clips in zip(recordings, clips_of_each, strict=True):
        intents = _intents(recordings[name][-1])
        for track in _tracks(targets[name], clips, budget):
            label = track.target.label
            track.intent = intents.get(label, Intent())
            if recordings_with[label] > 1:
                label = f"{label} · {name}"
            label = unique(label, tracks)
            simulated = track.target.simulated or any("simulated" in clip.record.flags for clip in track.clips)
            track.target = replace(track.target, label=label, simulated=simulated)
            tracks[label] = track
    if not tracks:
        raise FileError(f"There is nothing to replay in {parts[0].name}: it has no measured request. Choose another.")
    return Timeline(tracks, budget, calls=calls, load=load)


def _calls_of(clips: list[Clip]) -> CallLog:
    """They keep their true gaps, and begin by the replay's clock."""
    log = CallLog.of(clip.part.records[clip.index] for clip in clips)
    began_ns = {clip.record.request: clip.began_ns for clip in clips}
    for call in log.calls:
        call.began_ns = began_ns[call.request]
    return log


def _targets_of(parts: list[Stored]) -> dict[str, Target]:
    return {target.label: target for part in parts for target in part.info.targets}


def _intents(part: Stored) -> dict[str, Intent]:
    """Only a watch has several parts, and it has no plan, so one part tells all."""
    allotments = planned.allotments(part)
    return {
        target.label: Intent(
            allotments=[allotment for allotment in allotments if target.label in allotment.targets],
            every_ns=part.info.settings.every_ns,
            ending=planned.ending(part),
        )
        for target in part.info.targets
    }


def _tracks(targets: dict[str, Target], clips: list[Clip], budget: Budget) -> list[Track]:
    """A track for each target that has a clip, whether or not the recording lists that target."""
    tracks = {label: Track(target, budget) for label, target in targets.items()}
    for clip in clips:
        label = clip.record.target
        if label not in tracks:
            tracks[label] = Track(Target(label=label, model=clip.record.model), budget)
        tracks[label].clips.append(clip)
    return [track for track in tracks.values() if track.clips]


def alone(by_label: dict[str, Passage], budget: Budget, views: bool = False) -> Timeline:
    """These requests or turns side by side, from their starts. With `views`, each label names its pane's view."""
    tracks = {}
    for label, passage in by_label.items():
        record = passage.record
        target = Target(label=label, model=record.model, simulated="simulated" in record.flags)
        tracks[label] = Track(target, budget, clips=passage.moved(0, record.round), view=label if views else None)
    return Timeline(tracks, budget, excerpt=True)


def rejudged(timeline: Timeline, budget: Budget) -> Timeline:
    tracks = {label: dataclasses.replace(track, budget=budget) for label, track in timeline.tracks.items()}
    return dataclasses.replace(timeline, tracks=tracks, budget=budget)
