"""The one-line bars above and below every page."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from rich.segment import Segment
from textual import events

from ttft_tui.core.fitting import ESSENTIAL, drop_by_rank
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_cost
from ttft_tui.figures.calls import CallLog
from ttft_tui.figures.state import Board
from ttft_tui.figures.words import show_budget
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import Action, show_key
from ttft_tui.ui.lines import Line, clip, size, spread
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.source import Feed
from ttft_tui.ui.widgets.canvas import Canvas

TABS = ("race", "stats", "requests", "library")
# A narrower bar leaves out the program's name.
WIDE_BAR = 100
LONGEST_TITLE = 48
# Help and quit end the footer, and are never dropped.
ESSENTIAL_HINTS = 2


class Bar(Canvas):
    """A line whose parts can be clicked."""

    def __init__(self, act: Callable[[str], object]) -> None:
        super().__init__()
        self._act = act
        self._spots: list[tuple[range, str]] = []

    def append_clickable(self, line: Line, part: Line, action: str) -> None:
        start = size(line)
        self._spots.append((range(start, start + size(part)), action))
        line.extend(part)

    def on_click(self, event: events.Click) -> None:
        for columns, action in self._spots:
            if event.x in columns:
                self._act(action)
                return


class Status(NamedTuple):
    """A part of the top bar's right side. The highest ranks go first when room is short."""

    segment: Segment
    rank: int


def simulated_mark(ink: Palette) -> Segment:
    return Segment(" simulated ", ink("warn", bold=True, filled=True))


class TopBar(Bar):
    tab = "race"

    def draw(self, width: int, height: int) -> list[Line]:
        ink = self.ink
        self._spots = []
        left: Line = []
        if width >= WIDE_BAR:
            left.append(Segment(" ttft-tui ", ink("accent", bold=True)))
        for tab in TABS:
            self.append_clickable(left, self._draw_tab(tab), tab)
        room = width - size(left)
        statuses = drop_by_rank(
            self._statuses(), rank=lambda status: status.rank, fits=lambda kept: size(self._spaced(kept)) <= room
        )
        return [spread(left, self._spaced(statuses), width, ink())]

    def _draw_tab(self, tab: str) -> Line:
        ink = self.ink
        app = host(self)
        key = f" {app.key_for(tab)} "
        name = f"{self._first_tab() if tab == 'race' else tab.title()} "
        if tab == self.tab:
            return [Segment(key, ink("accent", raised=True)), Segment(name, ink("text", bold=True, raised=True))]
        return [Segment(key, ink("muted")), Segment(name, ink("muted"))]

    def _first_tab(self) -> str:
        work = host(self).work
        if work.source and work.source.board.calls:
            return "Calls"
        if work.source and work.source.board.load:
            return "Load"
        return "Watch" if work.watching else "Race"

    def _spaced(self, statuses: list[Status]) -> Line:
        space = Segment(" ", self.ink())
        line: Line = []
        for status in statuses:
            line += [space, status.segment, space]
        return line

    def _statuses(self) -> list[Status]:
        ink = self.ink
        work = host(self).work
        if work.player:
            title = Segment(clip(one_line(work.player.title), LONGEST_TITLE), ink("muted"))
            state = Segment("● following" if work.player.is_following else "▶ replay", ink("accent"))
            return [Status(title, rank=5), *self._about_board(work.player.board), Status(state, rank=3)]
        if work.feed:
            words, role = _state_of(work.feed)
            return [*self._about_board(work.feed.board), Status(Segment(words, ink(role)), rank=3)]
        return []

    def _about_board(self, board: Board) -> list[Status]:
        ink = self.ink
        statuses = []
        if any(lane.is_simulated for lane in board.lanes.values()):
            statuses.append(Status(simulated_mark(ink), rank=ESSENTIAL))
        statuses.append(Status(Segment(one_line(show_budget(board.budget)), ink("muted")), rank=4))
        if board.calls:
            statuses += self._latest_call(board.calls)
        elif board.round and not board.load and not host(self).work.watching:
            progress = f"round {board.round:,}"
            if board.rounds >= board.round:
                progress += f"/{board.rounds:,}"
            statuses.append(Status(Segment(progress, ink()), rank=1))
        if board.cost_usd:
            statuses.append(Status(Segment(show_cost(board.cost_usd), ink()), rank=2))
        return statuses

    def _latest_call(self, log: CallLog) -> list[Status]:
        source = host(self).work.source
        latest = log.latest(1, source.now_ns) if source else []
        return [Status(Segment(f"call {call.request:,}", self.ink()), rank=1) for call in latest]


def _state_of(feed: Feed) -> tuple[str, str]:
    """The words, and their colour's role."""
    if feed.over or feed.board.halted:
        return "■ stopped", "bad"
    if not feed.running:
        return "○ starting" if feed.started else "○ ready", "muted"
    if feed.paused:
        return "‖ paused", "warn"
    if feed.board.idle:
        return "✓ done", "good"
    return "● recording", "bad"


class Hint(NamedTuple):
    line: Line
    action: str


class Footer(Bar):
    """The hints that fit, which are dropped from the right."""

    offered: tuple[Action, ...] = ()

    def draw(self, width: int, height: int) -> list[Line]:
        self._spots = []
        line = [Segment(" ", self.ink())]
        hints = self._hints()
        optional = hints[:-ESSENTIAL_HINTS]
        essential = hints[-ESSENTIAL_HINTS:]
        room = width - size(line) - _width_of(essential)
        while optional and _width_of(optional) > room:
            optional.pop()
        for hint in optional + essential:
            self.append_clickable(line, hint.line, hint.action)
        return [line]

    def _hints(self) -> list[Hint]:
        """Neighbours with the same word share a hint, as in "← → seek". A click runs the last of them."""
        ink = self.ink
        hinted = [action for action in self.offered if action.hint]
        hints = []
        for word, neighbours in groupby(hinted, key=lambda action: action.hint):
            actions = list(neighbours)
            keys = " ".join(show_key(action.keys) for action in actions)
            line = [Segment(f" {keys} ", ink("accent", bold=True)), Segment(f"{word} ", ink("muted"))]
            hints.append(Hint(line, actions[-1].id))
        return hints


def _width_of(hints: list[Hint]) -> int:
    return sum(size(hint.line) for hint in hints)
