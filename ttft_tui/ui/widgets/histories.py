"""Every watched target's history, over the list of episodes."""

from itertools import chain
from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.core.fitting import divide_up, split_evenly
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.drift.detector import Episode
from ttft_tui.drift.memory import Watched
from ttft_tui.figures.words import show_span, show_time
from ttft_tui.ui.lines import Line, spread
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.history import episode_words, history_box
from ttft_tui.ui.widgets.history_plot import Span, episode_role
from ttft_tui.watch.live import WatchRun

# A box is not made smaller than this to fit in another.
BOX_HEIGHT = 6
BOX_WIDTH = 40
# With less room than this, not even one box can be drawn.
LEAST_HEIGHT = 4
LEAST_WIDTH = 24
# A wide screen starts another column sooner, as long low charts are hard to read.
WIDE_SCREEN = 140
ROWS_ON_WIDE_SCREEN = 4
CAPTION_ROWS = 1
# The list of episodes gets one row in this many.
ROWS_PER_EPISODE = 8
KIND_WIDTH = 14


class _Target(NamedTuple):
    label: str
    watched: Watched
    color: int


def _columns_for(count: int, width: int, most_rows: int) -> int:
    rows = min(most_rows, ROWS_ON_WIDE_SCREEN) if width >= WIDE_SCREEN else most_rows
    most_columns = max(1, width // BOX_WIDTH)
    return min(most_columns, divide_up(count, rows))


def _side_by_side(boxes: list[list[Line]]) -> list[Line]:
    return [list(chain.from_iterable(lines)) for lines in zip(*boxes, strict=True)]


def _lasted(episode: Episode) -> str:
    if episode.until is None:
        return "still going"
    return f"for {show_span(max(0, episode.until - episode.since))}"


def _details(episode: Episode) -> str:
    details = [_lasted(episode)]
    if episode.now_ns and episode.normal_ns:
        details.append(f"{show_duration(episode.now_ns)} against {show_duration(episode.normal_ns)}")
    if episode.lost:
        details.append(f"{plural(episode.lost, 'probe')} failed")
    return ", ".join(details)


class Histories(Canvas):
    def __init__(self, watch: WatchRun) -> None:
        super().__init__()
        self._watch = watch
        self.page = 0
        self.latest = False

    @property
    def _every_ns(self) -> int:
        every_ns = self._watch.setup.settings.every_ns
        assert every_ns is not None, "a watch has an interval"
        return every_ns

    def draw(self, width: int, height: int) -> list[Line]:
        watched_by_label = self._watch.monitor.memory.targets
        targets = [_Target(label, watched, color) for color, (label, watched) in enumerate(watched_by_label.items())]
        episodes = self._episodes(targets, most=max(1, height // ROWS_PER_EPISODE))
        room = height - CAPTION_ROWS - len(episodes)
        if room < LEAST_HEIGHT or width < LEAST_WIDTH:
            return []

        most_rows = max(1, room // BOX_HEIGHT)
        columns = _columns_for(len(targets), width, most_rows)
        per_page = most_rows * columns
        pages = divide_up(len(targets), per_page)
        self.page %= pages
        first = self.page * per_page
        span = Span.of(watched_by_label.values(), self._every_ns, self.latest)
        boxes = self._boxes(targets[first : first + per_page], span, columns, width, room)

        ink = self.ink
        paging = [Segment(f"page {self.page + 1}/{pages} ", ink("accent"))] if pages > 1 else []
        return [spread([self._caption()], paging, width, ink()), *boxes, *episodes]

    def _caption(self) -> Segment:
        watch = self._watch
        if watch.board.halted:
            return Segment(f"  {one_line(watch.board.halted.message)}", self.ink("bad"))
        if watch.monitor.memory.capped:
            cap = show_cost(watch.setup.settings.max_cost)
            return Segment(f"  Paused until midnight UTC: the daily cap of {cap} is spent.", self.ink("warn"))
        every = show_span(self._every_ns)
        return Segment(f"  A probe every {every}. Shaded: normal.  ↑ stall  × failure  ━ episode", self.ink("muted"))

    def _boxes(self, targets: list[_Target], span: Span, columns: int, width: int, height: int) -> list[Line]:
        """They fill the room, so a short last row has wider ones."""
        rows = [targets[first : first + columns] for first in range(0, len(targets), columns)]
        lines = []
        for row, down in zip(rows, split_evenly(height, len(rows)), strict=True):
            boxes = []
            for (label, watched, color), across in zip(row, split_evenly(width, len(row)), strict=True):
                box = history_box(
                    label, watched, span=span, width=len(across), height=len(down), color=color, ink=self.ink
                )
                boxes.append(box)
            lines += _side_by_side(boxes)
        return lines

    def _episodes(self, targets: list[_Target], most: int) -> list[Line]:
        """The latest ones of all targets, newest first."""
        found = [(episode, target) for target in targets for episode in target.watched.all_episodes]
        if not found:
            return [[Segment("  No episode so far.", self.ink("muted"))]]
        found.sort(key=lambda pair: pair[0].since, reverse=True)
        return [self._episode_line(episode, target) for episode, target in found[:most]]

    def _episode_line(self, episode: Episode, target: _Target) -> Line:
        ink = self.ink
        return [
            Segment(f"  {show_time(episode.since, '%b %d %H:%M')}  ", ink("muted")),
            Segment(episode_words(episode).ljust(KIND_WIDTH), ink(episode_role(episode))),
            Segment(one_line(target.label), ink(target.color)),
            Segment(f" {_details(episode)}", ink()),
        ]
