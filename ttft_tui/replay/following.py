"""A replay of a run that is still going. A journal has only finished requests, so it plays a little behind."""

import contextlib
from pathlib import Path
from typing import NamedTuple

from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError
from ttft_tui.core.units import SECOND
from ttft_tui.recording import journal, library
from ttft_tui.recording.store import Stored
from ttft_tui.replay.player import Player
from ttft_tui.replay.timeline import Timeline, build

# A run without the app has no rests between rounds, and a replay does. So a follower this far behind skips ahead.
MOST_BEHIND_NS = 15 * SECOND


class News(NamedTuple):
    parts: list[Stored]
    timeline: Timeline


def read(path: Path, budget: Budget | None) -> News | None:
    """None while the run has yet to finish a request."""
    try:
        parts = library.open_parts(path)
        return News(parts, build(parts, budget))
    except FileError:
        journals = path.glob(f"*{journal.SUFFIX}") if path.is_dir() else [journal.beside(path)]
        if any(map(journal.is_being_written, journals)):
            return None
        raise


def _is_going(parts: list[Stored]) -> bool:
    """A watch is between two journals for a moment each day, and may be started again."""
    return parts[-1].live or parts[-1].info.settings.is_watch


def _sizes(path: Path) -> list[int]:
    """They change whenever the recording does."""
    sizes = []
    files = sorted(path.iterdir()) if path.is_dir() else [path, journal.beside(path)]
    for file in files:
        with contextlib.suppress(OSError):
            sizes.append(file.stat().st_size)
    return sizes


class Follower(Player):
    """It keeps up with the run until the user goes back, and again once the replay has caught up."""

    def __init__(self, path: Path, news: News, budget: Budget | None, speed: float) -> None:
        super().__init__(news.timeline, news.parts, title=news.parts[0].name, speed=speed)
        self.is_following = _is_going(news.parts)
        self._path = path
        self._budget = budget
        self._sizes: list[int] = []
        self._keeps_up = True
        if self.is_following:
            self._show(self._latest_round_ns)

    @property
    def _latest_round_ns(self) -> int:
        return self.timeline.rounds[-1].start_ns if self.timeline.rounds else 0

    def rejudge(self, timeline: Timeline) -> None:
        self._budget = timeline.budget
        super().rejudge(timeline)

    def seek(self, at_ns: int) -> None:
        self._keeps_up = False
        super().seek(at_ns)

    def look(self) -> News | None:
        """What the recording holds, if that may have changed. It reads files, so call it off the event loop."""
        sizes = _sizes(self._path)
        last = self._parts[-1]
        has_died = last.live and not journal.is_being_written(journal.beside(last.path))
        if sizes == self._sizes and not has_died:
            return None
        self._sizes = sizes
        return read(self._path, self._budget)

    def take(self, news: News) -> None:
        self._keeps_up = self._keeps_up or self.finished
        self._load(news.timeline, news.parts)
        self.is_following = _is_going(news.parts)
        is_far_behind = self._latest_round_ns - self.now_ns > MOST_BEHIND_NS
        if is_far_behind and self._keeps_up and not (self.paused or self.loop):
            self._show(self._latest_round_ns)
