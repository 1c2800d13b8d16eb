"""Every watched target's history, over the list of episodes."""

from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from rich.segment import Segment

from ttft_tui.core.fitting import divide_up, split_evenly
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.drift.detector import Episode
from ttft_tui.drift.memory import Watched
from ttft_tui.figures.words import show_span, show_time
from ttft_tui.ui.lines import Line, first_fitting, spread
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.history import episode_words, history_box
from ttft_tui.ui.widgets.history_plot import Span, episode_role

if TYPE_CHECKING:
    from ttft_tui.watch.live import WatchRun
    from ttft_tui.watch.past import PastWatch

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
LEGEND = "Shaded: normal.  ↑ stall  × failure  ━ episode"


class _Target(NamedTuple):
    label: str
    watched: Watched
    color: int


def _columns_for(count: int, width: int, most_rows: int) -> int:
    rows = min(most_rows, ROWS_ON_WIDE_SCREEN) if width >= WIDE_SCREEN else most_rows
    most_columns = max(1, width // BOX_WIDTH)
    return min(most_columns, divide_up(count, rows))


def side_by_side(boxes: list[list[Line]]) -> list[Line]:
    return [list(chain.from_iterable(lines)) for lines in zip(*boxes, strict=True)]


def _lasted(episode: Episode, stopped: bool) -> str:
    if episode.until is None:
        return "until the watch stopped" if stopped else "still going"
    return f"for {show_span(max(0, episode.until - episode.since))}"


def _details(episode: Episode, stopped: bool) -> str:
    details = [_lasted(episode, stopped)]
    if episode.now_ns and episode.normal_ns:
        details.append(f"{show_duration(episode.now_ns)} against {show_duration(episode.normal_ns)}")
    if episode.lost:
        details.append(f"{plural(episode.lost, 'probe')} failed")
    return ", ".join(details)


def _boxes(
    targets: list[_Target], span: Span, columns: int, width: int, height: int, ink: Palette, stopped: bool
) -> list[Line]:
    """They fill the room, so a short last row has wider ones."""
    rows = [targets[first : first + columns] for first in range(0, len(targets), columns)]
    lines = []
    for row, down in zip(rows, split_evenly(height, len(rows)), strict=True):
        boxes = []
        for (label, watched, color), across in zip(row, split_evenly(width, len(row)), strict=True):
            box = history_box(
                label, watched, span=span, width=len(across), height=len(down), color=color, ink=ink, stopped=stopped
            )
            boxes.append(box)
        lines += side_by_side(boxes)
    return lines


def _episode_line(episode: Episode, target: _Target, ink: Palette, stopped: bool) -> Line:
    return [
        Segment(f"  {show_time(episode.since, '%b %d %H:%M')}  ", ink("muted")),
        Segment(episode_words(episode).ljust(KIND_WIDTH), ink(episode_role(episode))),
        Segment(one_line(target.label), ink(target.color)),
        Segment(f" {_details(episode, stopped)}", ink()),
    ]


def _episodes(targets: list[_Target], most: int, ink: Palette, stopped: bool) -> list[Line]:
    """The latest ones of all targets, newest first."""
    found = [(episode, target) for target in targets for episode in target.watched.all_episodes]
    if not found:
        return [[Segment("  There was no episode." if stopped else "  No episode so far.", ink("muted"))]]
    found.sort(key=lambda pair: pair[0].since, reverse=True)
    return [_episode_line(episode, target, ink, stopped) for episode, target in found[:most]]


@dataclass
class HistoryView:
    """Which page of targets is in sight, and whether only their `latest` probes."""

    page: int = 0
    latest: bool = False

    def draw(
        self,
        watched_by_label: dict[str, Watched],
        every_ns: int,
        caption: Segment,
        size: tuple[int, int],
        ink: Palette,
        stopped: bool = False,
    ) -> list[Line]:
        width, height = size
        targets = [_Target(label, watched, color) for color, (label, watched) in enumerate(watched_by_label.items())]
        episodes = _episodes(targets, max(1, height // ROWS_PER_EPISODE), ink, stopped)
        room = height - CAPTION_ROWS - len(episodes)
        if room < LEAST_HEIGHT or width < LEAST_WIDTH or not targets:
            return []

        most_rows = max(1, room // BOX_HEIGHT)
        columns = _columns_for(len(targets), width, most_rows)
        per_page = most_rows * columns
        pages = divide_up(len(targets), per_page)
        self.page %= pages
        first = self.page * per_page
        span = Span.of(watched_by_label.values(), every_ns, self.latest, whole=stopped)
        boxes = _boxes(targets[first : first + per_page], span, columns, width, room, ink, stopped)

        paging = [Segment(f"page {self.page + 1}/{pages} ", ink("accent"))] if pages > 1 else []
        return [spread([caption], paging, width, ink()), *boxes, *episodes]

    def of_the_past(self, watch: "PastWatch", width: int, height: int, ink: Palette) -> list[Line]:
        ends = [watched.history[-1].at for watched in watch.targets.values() if watched.history]
        last = show_time(max(ends, default=0), "%b %d %H:%M")
        state = f"Still going; read at {last}." if watch.live else f"Stopped {last}."
        every = f"A probe every {show_span(watch.every_ns)}."
        caption = first_fitting([f"  {state} {every} {LEGEND}"], width) or f"  {state} {LEGEND}"
        said = Segment(caption, ink("muted"))
        return self.draw(watch.targets, watch.every_ns, said, (width, height), ink, stopped=not watch.live)


class Histories(Canvas):
    def __init__(self, watch: "WatchRun") -> None:
        super().__init__()
        self._watch = watch
        self.view = HistoryView()

    @property
    def _every_ns(self) -> int:
        every_ns = self._watch.setup.settings.every_ns
        assert every_ns is not None, "a watch has an interval"
        return every_ns

    def draw(self, width: int, height: int) -> list[Line]:
        targets = self._watch.monitor.memory.targets
        return self.view.draw(targets, self._every_ns, self._caption(), (width, height), self.ink)

    def _caption(self) -> Segment:
        watch = self._watch
        if watch.board.halted:
            return Segment(f"  {one_line(watch.board.halted.message)}", self.ink("bad"))
        if watch.monitor.memory.capped:
            cap = show_cost(watch.setup.settings.max_cost)
            return Segment(f"  Paused until midnight UTC: the daily cap of {cap} is spent.", self.ink("warn"))
        every = show_span(self._every_ns)
        return Segment(f"  A probe every {every}. {LEGEND}", self.ink("muted"))
