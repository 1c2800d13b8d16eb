"""Plays a timeline into a board: the state at any instant, forwards or back."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from ttft_tui.core import events
from ttft_tui.core.budget import Budget
from ttft_tui.core.plan import BREATH_NS
from ttft_tui.core.units import MS, clock_ns
from ttft_tui.figures.state import Board, Lane
from ttft_tui.recording.store import Stored
from ttft_tui.replay.clip import Clip
from ttft_tui.replay.timeline import Round, Timeline, Track, build

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


@dataclass
class _Cursor:
    """How far one lane has got."""

    track: Track
    lane: Lane
    ended: int = 0
    clip: Clip | None = None
    script: list[tuple[int, events.OfRequest]] = field(default_factory=list)
    played: int = 0

    def move(self, at_ns: int) -> None:
        track, lane, totals = self.track, self.lane, self.track.totals
        ended = bisect_right(totals.ends, at_ns)
        if ended != self.ended:
            self.ended = ended
            lane.tally = totals.tally.head(totals.counted[ended])
            lane.last = totals.clips[ended - 1].record if ended else None
            lane.cost_usd = totals.cost_usd[ended]
        lane.open = bisect_right(track.begins, at_ns) - ended

        place = bisect_right(track.shown, at_ns, key=lambda clip: clip.record.began_ns)
        clip = track.shown[place - 1] if place else None
        if clip is not self.clip:
            self.clip, self.script = clip, list(clip.events(lane.target.label)) if clip else []
            self.played, lane.shown = 0, None
        elif self.played and self.script[self.played - 1][0] > at_ns:
            self.played = 0
        while self.played < len(self.script) and self.script[self.played][0] <= at_ns:
            lane.follow(self.script[self.played][1])
            self.played += 1


class Player:
    def __init__(self, timeline: Timeline, parts: list[Stored], title: str, speed: float = 1.0) -> None:
        self.timeline, self.title, self.speed, self._parts = timeline, title, speed, parts
        targets = [track.target for track in timeline.tracks.values()]
        self.board = Board(
            timeline.budget, targets, 0 if timeline.excerpt else max((one.number for one in timeline.rounds), default=0)
        )
        self.now_ns = 0
        self.paused = False
        self.loop: Round | None = None
        self._ticked_ns: int | None = None
        self._cursors = [_Cursor(track, self.board.lanes[label]) for label, track in timeline.tracks.items()]
        self._show(0)

    @classmethod
    def of(cls, parts: list[Stored], budget: Budget | None = None, speed: float = 1.0) -> "Player":
        return cls(build(parts, budget), parts, " + ".join(dict.fromkeys(part.name for part in parts)), speed)

    def parts(self) -> list[Stored]:
        return self._parts

    @property
    def finished(self) -> bool:
        return self.now_ns >= self.timeline.duration_ns and not self.loop

    @property
    def moving(self) -> bool:
        return not (self.paused or self.finished)

    @property
    def round(self) -> Round | None:
        rounds = self.timeline.rounds
        place = bisect_right(rounds, self.now_ns, key=lambda one: one.start_ns)
        return rounds[max(0, place - 1)] if rounds else None

    def clip_of(self, label: str) -> Clip | None:
        return next((cursor.clip for cursor in self._cursors if cursor.lane.target.label == label), None)

    def _show(self, at_ns: int) -> None:
        self.now_ns = at_ns
        for cursor in self._cursors:
            cursor.move(at_ns)

    def tick(self) -> None:
        """Follows the clock, not the count of frames, so a slow frame does not slow the replay."""
        now, before = clock_ns(), self._ticked_ns
        self._ticked_ns = now if self.moving else None
        if before is None or not self.moving:
            return
        at_ns = self.now_ns + round((now - before) * self.speed)
        if self.loop and at_ns >= self.loop.end_ns + BREATH_NS:
            at_ns = self.loop.start_ns
        self._show(at_ns if self.loop else min(at_ns, self.timeline.duration_ns))

    def hold(self) -> None:
        """Lets no time pass, while the replay is out of sight."""
        self._ticked_ns = None

    def seek(self, at_ns: int) -> None:
        self._show(min(max(0, at_ns), self.timeline.duration_ns))
        self._ticked_ns = None
        self.loop = self.loop and self.round

    def toggle(self) -> None:
        if self.finished:
            self.seek(0)
            self.paused = False
        else:
            self.paused, self._ticked_ns = not self.paused, None

    def toggle_loop(self) -> None:
        self.loop = None if self.loop else self.round
        self._show(min(self.now_ns, self.timeline.duration_ns))

    def change_speed(self, step: int) -> None:
        place = bisect_right(SPEEDS, self.speed) if step > 0 else bisect_left(SPEEDS, self.speed) - 1
        self.speed = SPEEDS[min(max(0, place), len(SPEEDS) - 1)]

    def step_round(self, step: int) -> None:
        """Back goes to the start of this round first, as a music player does."""
        starts = [one.start_ns for one in self.timeline.rounds]
        if step > 0:
            place = bisect_right(starts, self.now_ns)
            self.seek(starts[place] if place < len(starts) else self.timeline.duration_ns)
        else:
            place = bisect_left(starts, self.now_ns - (0 if self.paused else 500 * MS)) - 1
            self.seek(starts[place] if place >= 0 else 0)

    def step_token(self, step: int) -> None:
        """To the next or last thing that happened in any pane, and pauses there."""
        self.paused, now = True, self.now_ns
        if step < 0:
            self.seek(now - 1)
        kinds = events.Streamed, events.Began
        times = [at for cursor in self._cursors for at, event in cursor.script if isinstance(event, kinds)]
        if step < 0:
            self.seek(max((at for at in times if at < now), default=0))
            return
        for cursor in self._cursors:
            place = bisect_right(cursor.track.shown, now, key=lambda clip: clip.record.began_ns)
            times += [clip.record.began_ns for clip in cursor.track.shown[place : place + 1]]
        self.seek(min((at for at in times if at > now), default=self.timeline.duration_ns))

    def jump(self, share: float, label: str | None = None) -> Round | None:
        if found := self.timeline.round_at(share, label):
            self.seek(found.start_ns)
            self.paused = False
        return found
