"""A track's crowd at any instant of a replay, as the live run had it."""

from bisect import bisect_left, bisect_right

from ttft_tui.core.options import Settings
from ttft_tui.figures import metrics
from ttft_tui.figures.crowd import Crowd, Load, Phase, Stream
from ttft_tui.replay.clip import Clip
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


class CrowdCursor:
    """Figures cannot be undone, so going back adds them up again from the nearest bookmark."""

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
        self._bookmarks = [self._crowd.bookmark()]
        self._added = 0

    def _count_up_to(self, count: int) -> None:
        nearest = min(count // TURNS_PER_BOOKMARK, len(self._bookmarks) - 1)
        goes_back = count < self._added
        bookmark_is_further_on = nearest * TURNS_PER_BOOKMARK > self._added
        if goes_back or bookmark_is_further_on:
            self._crowd = Crowd(self._track.budget, self._settings)
            self._crowd.return_to(self._bookmarks[nearest])
            self._added = nearest * TURNS_PER_BOOKMARK
        for turn in self._track.recorded_turns[self._added : count]:
            self._crowd.add(turn)
            self._added += 1
            if self._added == len(self._bookmarks) * TURNS_PER_BOOKMARK:
                self._bookmarks.append(self._crowd.bookmark())

    def at(self, at_ns: int, ended: int, is_the_end: bool) -> Crowd:
        """`ended` is how many of the track's clips have."""
        self._count_up_to(self._track.totals.turns[ended])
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
