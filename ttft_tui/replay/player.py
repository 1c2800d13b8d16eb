"""Plays a timeline into a board: the state at any instant, forwards or back. It reads no clock."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from ttft_tui.core import events
from ttft_tui.core.budget import Budget
from ttft_tui.core.plan import BREATH_NS
from ttft_tui.core.units import MS
from ttft_tui.figures.state import Board, Lane
from ttft_tui.figures.turns import turn_key
from ttft_tui.recording.store import Stored
from ttft_tui.replay.clip import Clip, Cue, Passage
from ttft_tui.replay.crowd_cursor import CrowdCursor
from ttft_tui.replay.recorded_past import RecordedPast
from ttft_tui.replay.timeline import Round, Timeline, Track, build

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
# A round that has played for less than this is skipped when going back, or a second press would never get past it.
JUST_BEGUN_NS = 500 * MS


@dataclass
class _Cursor:
    """How far one lane has got: how many clips have `ended`, and how many of the `cues` are `played`."""

    track: Track
    lane: Lane
    ended: int = 0
    clip: Clip | None = None
    cues: list[Cue] = field(default_factory=list)
    played: int = 0
    crowd: CrowdCursor | None = None
    _tallied: object = None

    def __post_init__(self) -> None:
        self._past = RecordedPast(self.track)
        self.lane.past = self._past

    def move(self, at_ns: int) -> None:
        self._count(at_ns)
        self._cue_up(at_ns)
        self._play(at_ns)
        if not self.crowd:  # which has figures of its own
            self._tally()

    def _tally(self) -> None:
        """Only the case in sight is worked out."""
        lane = self.lane
        if self._tallied == (self.ended, lane.case):
            return
        self._tallied = (self.ended, lane.case)
        cases = self.track.totals.cases
        lane.tallies = {lane.case: cases[lane.case].after(self.ended)} if lane.case in cases else {}

    def open_ledger(self, at_the_end: bool) -> None:
        bookkeeper = self.track.bookkeeper
        if at_the_end:
            self.lane.ledger = bookkeeper.at_the_end
        else:
            self.lane.ledger = bookkeeper.after(self.track.totals.turns[self.ended])

    def _count(self, at_ns: int) -> None:
        lane = self.lane
        totals = self.track.totals
        ended = bisect_right(totals.ends, at_ns)
        if ended != self.ended:
            self.ended = ended
            lane.last = totals.clips[ended - 1].record if ended else None
            lane.cost_usd = totals.cost_usd[ended]
        begun = bisect_right(self.track.begins, at_ns)
        lane.open = begun - ended

    def _cue_up(self, at_ns: int) -> None:
        """Changes to the clip of that instant. Events cannot be undone, so going back starts its conversation again."""
        went_back = self.played > 0 and self.cues[self.played - 1][0] > at_ns
        if self.track.shown_at(at_ns) is self.clip and not went_back:
            return
        story = self.track.story_at(at_ns)
        is_next_step = len(story) > 1 and story[-2] is self.clip
        if is_next_step:
            self.cues = self.cues[self.played :]
            story = story[-1:]
        else:
            self.cues = []
            self.lane.turns = []
            self._past.until_ns = story[0].began_ns if story else 0
        for clip in story:
            self.cues += clip.events(self.lane.target.label)
        self.clip = story[-1] if story else None
        self.played = 0

    def _play(self, at_ns: int) -> None:
        while self.played < len(self.cues):
            due_ns, event = self.cues[self.played]
            if due_ns > at_ns:
                break
            self.lane.follow(event)
            self.played += 1


class Player:
    """It `is_following` while its recording may still grow."""

    is_following = False

    def __init__(self, timeline: Timeline, parts: list[Stored], title: str, speed: float = 1.0) -> None:
        self.title = title
        self.speed = speed
        self.now_ns = 0
        self.paused = False
        self.loop: Round | None = None
        self._ticked_ns: int | None = None
        self.board = Board(timeline.budget, targets=[], rounds=0)
        self._load(timeline, parts)

    def _load(self, timeline: Timeline, parts: list[Stored]) -> None:
        self.timeline = timeline
        self._parts = parts
        tracks = timeline.tracks
        self.board.rounds = 0 if timeline.excerpt else max((one.number for one in timeline.rounds), default=0)
        self.board.calls = timeline.calls
        self.board.load = timeline.load
        for track in tracks.values():
            self.board.apply(events.Joined(track.target))
        self._cursors = {label: _Cursor(track, self.board.lanes[label]) for label, track in tracks.items()}
        for cursor in self._cursors.values():
            cursor.crowd = CrowdCursor(cursor.track, timeline.load) if timeline.load else None
        self._show(min(self.now_ns, timeline.duration_ns))

    @classmethod
    def of(cls, parts: list[Stored], budget: Budget | None = None, speed: float = 1.0) -> "Player":
        names = dict.fromkeys(part.name for part in parts)
        return cls(build(parts, budget), parts, title=" + ".join(names), speed=speed)

    def rejudge(self, timeline: Timeline) -> None:
        """Goes on from the same instant, with the same requests under another budget."""
        self.board = Board(timeline.budget, targets=[], rounds=0)
        self._load(timeline, self._parts)

    def parts(self) -> list[Stored]:
        return self._parts

    @property
    def finished_requests(self) -> int:
        """All of them, wherever the replay has got to."""
        return sum(len(part.records) for part in self._parts)

    @property
    def finished(self) -> bool:
        return self.now_ns >= self.timeline.duration_ns and not self.loop

    @property
    def moving(self) -> bool:
        return not (self.paused or self.finished)

    @property
    def round(self) -> Round | None:
        """The round that is playing. During the warm-ups, it is the first."""
        rounds = self.timeline.rounds
        if not rounds:
            return None
        begun = bisect_right(rounds, self.now_ns, key=lambda one: one.start_ns)
        return rounds[max(0, begun - 1)]

    def passage_of(self, label: str) -> Passage | None:
        """The request or the whole turn that this pane is showing."""
        cursor = self._cursors.get(label)
        if cursor is None or cursor.clip is None:
            return None
        if cursor.clip.record.conversation is None:
            return Passage([cursor.clip])
        key = turn_key(cursor.clip.record)
        return Passage([clip for clip in cursor.track.shown if turn_key(clip.record) == key])

    def _show(self, at_ns: int) -> None:
        self.now_ns = at_ns
        at_the_end = at_ns >= self.timeline.duration_ns
        for cursor in self._cursors.values():
            cursor.move(at_ns)
            cursor.open_ledger(at_the_end)
            if cursor.crowd:
                cursor.lane.crowd = cursor.crowd.at(at_ns, cursor.ended, at_the_end)

    def tick(self, clock_ns: int) -> None:
        """Moves on by as much as the caller's clock has since the last tick, so a slow frame does not slow it."""
        if not self.moving:
            self.hold()
            return
        if self._ticked_ns is not None:
            self._play_for(clock_ns - self._ticked_ns)
        self._ticked_ns = clock_ns

    def _play_for(self, passed_ns: int) -> None:
        at_ns = self.now_ns + round(passed_ns * self.speed)
        if not self.loop:
            at_ns = min(at_ns, self.timeline.duration_ns)
        elif at_ns >= self.loop.end_ns + BREATH_NS:
            at_ns = self.loop.start_ns
        self._show(at_ns)

    def hold(self) -> None:
        """Lets no time pass until the next tick."""
        self._ticked_ns = None

    def seek(self, at_ns: int) -> None:
        self._show(min(max(0, at_ns), self.timeline.duration_ns))
        self.hold()
        if self.loop:
            self.loop = self.round

    def toggle(self) -> None:
        if self.finished:
            self.seek(0)
            self.paused = False
        else:
            self.paused = not self.paused
            self.hold()

    def toggle_loop(self) -> None:
        self.loop = None if self.loop else self.round
        # A loop of the last round rests beyond the timeline's end.
        self._show(min(self.now_ns, self.timeline.duration_ns))

    def faster(self) -> None:
        self.speed = min((speed for speed in SPEEDS if speed > self.speed), default=max(SPEEDS))

    def slower(self) -> None:
        self.speed = max((speed for speed in SPEEDS if speed < self.speed), default=min(SPEEDS))

    def next_round(self) -> None:
        starts = [one.start_ns for one in self.timeline.rounds]
        begun = bisect_right(starts, self.now_ns)
        self.seek(starts[begun] if begun < len(starts) else self.timeline.duration_ns)

    def previous_round(self) -> None:
        """Goes to the start of this round first, as a music player does."""
        starts = [one.start_ns for one in self.timeline.rounds]
        before_ns = self.now_ns if self.paused else self.now_ns - JUST_BEGUN_NS
        earlier = bisect_left(starts, before_ns)
        self.seek(starts[earlier - 1] if earlier else 0)

    def next_token(self) -> None:
        """Pauses at the next thing that happens in any pane."""
        self.paused = True
        moments = self._moments()
        for track in self.timeline.tracks.values():
            if coming := track.shown_after(self.now_ns):
                moments.append(coming.began_ns)
        self.seek(min((at_ns for at_ns in moments if at_ns > self.now_ns), default=self.timeline.duration_ns))

    def previous_token(self) -> None:
        """Pauses at the last thing that happened in any pane."""
        self.paused = True
        from_ns = self.now_ns
        self.seek(from_ns - 1)  # at the very start of a request, this brings back the one before it
        self.seek(max((at_ns for at_ns in self._moments() if at_ns < from_ns), default=0))

    def _moments(self) -> list[int]:
        """When the requests in the panes begin, and when each of their tokens comes."""
        return [
            at_ns
            for cursor in self._cursors.values()
            for at_ns, event in cursor.cues
            if isinstance(event, events.Began | events.Streamed)
        ]

    def jump(self, share: float, label: str | None = None) -> Round | None:
        """Plays the round whose wait is at that percentile, if any round has a wait."""
        found = self.timeline.round_at(share, label)
        if found:
            self.seek(found.start_ns)
            self.paused = False
        return found
