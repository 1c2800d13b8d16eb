"""A replay's scrollback. It reads a turn's text only when that is looked at."""

from bisect import bisect_left

from ttft_tui.figures.past import Past, PastTurn
from ttft_tui.figures.state import Lane
from ttft_tui.replay.timeline import Track


class RecordedPast(Past):
    """It holds the turns that began before `until_ns`."""

    def __init__(self, track: Track) -> None:
        super().__init__()
        self.until_ns = 0
        self._track = track

    @property
    def places(self) -> range:
        return range(bisect_left(self._track.passages, self.until_ns, key=lambda passage: passage.began_ns))

    def at(self, place: int) -> PastTurn:
        track = self._track
        lane = Lane(track.target, track.budget)
        for clip in track.passages[place].clips:
            for _, event in clip.events(track.target.label):
                lane.follow(event)
        return PastTurn.of(lane.turns[-1])
