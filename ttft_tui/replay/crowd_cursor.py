"""A track's crowd at any instant of a replay, as the live run had it."""

from bisect import bisect_left, bisect_right

from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics
from ttft_tui.figures.crowd import Bookmark, Crowd, Load, Phase, Stream
from ttft_tui.replay.clip import Clip
from ttft_tui.replay.rewinding import Rewinder
from ttft_tui.replay.timeline import Track

TURNS_PER_BOOKMARK = 256


def _phase(clip: Clip, at_ns: int) -> Phase:
    first_token_ns, first_answer_ns, _ = metrics.phases(clip.record)
    elapsed_ns = at_ns - clip.record.start_ns
    if first_answer_ns is not None and elapsed_ns >= first_answer_ns:
        return "answer"
    if first_token_ns is not None and elapsed_ns >= first_token_ns:
        return "reasoning"
    return "waiting"


class CrowdCursor(Rewinder[Bookmark]):
    def __init__(self, track: Track, settings: Settings) -> None:
        self._track = track
        self._settings = settings
        self._by_start = sorted(track.clips, key=lambda clip: clip.began_ns)
        self._longest_ns = max(clip.end_ns - clip.began_ns for clip in track.clips)
        info = track.clips[0].part.info
        label = track.clips[0].record.target
        self._levels = {level.users: level for level in info.levels if level.target == label}
        self._states = [state for state in info.server_states if state.target == label]
        self._crowd = Crowd(track.budget, settings)
        super().__init__(track.recorded_turns, every=TURNS_PER_BOOKMARK)

    def _add(self, turn: Record) -> None:
        self._crowd.add(turn)

    def _mark(self) -> Bookmark:
        return self._crowd.bookmark()

    def _return_to(self, mark: Bookmark) -> None:
        self._crowd = Crowd(self._track.budget, self._settings)
        self._crowd.return_to(mark)

    def at(self, at_ns: int, ended: int, is_the_end: bool) -> Crowd:
        """`ended` is how many of the track's clips have."""
        self._wind_to(self._track.totals.turns[ended])
        crowd = self._crowd

        begun = bisect_right(self._track.begins, at_ns)
        surely_ended = bisect_left(self._track.begins, at_ns - self._longest_ns)
        may_be_open = self._by_start[surely_ended:begun]
        crowd.streams = {
            clip.record.slot: Stream(clip.began_ns, _phase(clip, at_ns)) for clip in may_be_open if clip.end_ns > at_ns
        }
        if begun:
            self._follow(self._by_start[begun - 1], at_ns, is_the_end)
        return crowd

    def _follow(self, latest: Clip, at_ns: int, is_the_end: bool) -> None:
        crowd = self._crowd
        record = latest.record
        if "warmup" not in record.flags:
            crowd.load = Load(record.concurrency, record.rate)
        crowd.levels = {
            users: level for users, level in self._levels.items() if is_the_end or users != record.concurrency
        }
        recorded_ns = at_ns + latest.part.records[latest.index].began_ns - latest.began_ns
        read = bisect_right(self._states, recorded_ns, key=lambda state: state.at_ns)
        crowd.server = self._states[read - 1] if read else None
