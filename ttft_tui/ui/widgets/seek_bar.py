"""A replay's timeline: where it is, and a handle for the mouse."""

from typing import TYPE_CHECKING

from rich.segment import Segment
from textual import events

from ttft_tui.core.fitting import divide_up
from ttft_tui.core.units import SECOND
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, runs, size
from ttft_tui.ui.widgets.canvas import Canvas

if TYPE_CHECKING:  # it loads polars, which the first frame should not wait for
    from ttft_tui.replay.player import Player

TENTHS_PER_MINUTE = 600
BUTTON_WIDTH = 4
SPEED_WIDTH = 5
SHORTEST_TRACK = 2
# With less room than this for each round, their marks would hide the track.
CELLS_PER_MARKED_ROUND = 3


def show_clock(ns: int) -> str:
    minutes, tenths = divmod(ns * 10 // SECOND, TENTHS_PER_MINUTE)
    return f"{minutes}:{tenths / 10:04.1f}"


def _state_symbol(player: "Player") -> str:
    if player.moving:
        return "▶"
    if player.finished:
        return "●" if player.is_following else "■"
    return "‖"


class Transport(Canvas):
    """The play button and the time, then the track, then the length and the speed."""

    _track_cells = range(1)

    def draw(self, width: int, height: int) -> list[Line]:
        player = host(self).work.player
        if player is None:
            return []
        ink = self.ink
        duration_ns = max(1, player.timeline.duration_ns)
        length = show_clock(duration_ns)
        now = show_clock(min(player.now_ns, duration_ns)).rjust(len(length))
        button = f"{_state_symbol(player)} ".rjust(BUTTON_WIDTH)
        left = [Segment(button, ink("accent", bold=True)), Segment(f"{now} ", ink())]
        speed_style = ink("muted") if player.speed == 1 else ink("accent", bold=True)
        right = [
            Segment(f" {length} ", ink("muted")),
            Segment(f"{player.speed:g}x".rjust(SPEED_WIDTH), speed_style),
            Segment(" loop " if player.loop else " ", ink("accent")),
        ]
        track_width = max(SHORTEST_TRACK, width - size(left) - size(right))
        self._track_cells = range(size(left), size(left) + track_width)
        return [left + self._track(player, duration_ns, track_width) + right]

    def _track(self, player: "Player", duration_ns: int, width: int) -> Line:
        last_cell = width - 1
        rounds = player.timeline.rounds
        round_starts = set()
        if len(rounds) * CELLS_PER_MARKED_ROUND <= width:
            round_starts = {one.start_ns * last_cell // duration_ns for one in rounds}
        handle = min(last_cell, player.now_ns * last_cell // duration_ns)
        played_style = self.ink("accent")
        ahead_style = self.ink("lines")
        played = [("┿" if x in round_starts else "━", played_style) for x in range(handle)]
        ahead = [("┼" if x in round_starts else "─", ahead_style) for x in range(handle + 1, width)]
        return runs([*played, ("●", played_style), *ahead])

    def _seek(self, x: int) -> None:
        app = host(self)
        player = app.work.player
        if player is None:
            return
        cell = x - self._track_cells.start
        last_cell = len(self._track_cells) - 1
        # Drawing rounds down, so rounding up here puts the handle under the mouse.
        player.seek(divide_up(cell * player.timeline.duration_ns, last_cell))
        app.wake()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        app = host(self)
        player = app.work.player
        if player and event.x < BUTTON_WIDTH:
            player.toggle()
            app.wake()
        elif event.x in self._track_cells:
            self.capture_mouse()
            self._seek(event.x)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._seek(event.x)

    def on_mouse_up(self) -> None:
        self.release_mouse()
