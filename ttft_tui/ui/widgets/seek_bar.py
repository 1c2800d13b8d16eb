"""A replay's timeline: where it is, and a handle for the mouse."""

from rich.segment import Segment
from textual import events

from ttft_tui.core.units import SECOND
from ttft_tui.ui.base import host
from ttft_tui.ui.lines import Line, runs, size
from ttft_tui.ui.widgets.canvas import Canvas


def show_clock(ns: int) -> str:
    minutes, tenths = divmod(ns * 10 // SECOND, 600)
    return f"{minutes}:{tenths / 10:04.1f}"


class Transport(Canvas):
    _track = 0, 1

    def draw(self, width: int, height: int) -> list[Line]:
        ink, player = self.ink, host(self).work.player
        if player is None:
            return []
        duration, rounds = max(1, player.timeline.duration_ns), player.timeline.rounds
        total = show_clock(duration)
        state = "▶" if player.moving else "■" if player.finished else "‖"
        now = show_clock(min(player.now_ns, duration)).rjust(len(total))
        left = [Segment(f"  {state} ", ink("accent", bold=True)), Segment(f"{now} ", ink())]
        speed = Segment(f"{player.speed:g}x".rjust(5), ink("muted") if player.speed == 1 else ink("accent", bold=True))
        right = [Segment(f" {total} ", ink("muted")), speed, Segment(" loop " if player.loop else " ", ink("accent"))]
        cells = max(2, width - size(left) - size(right))
        self._track = size(left), cells
        head = min(cells - 1, player.now_ns * (cells - 1) // duration)
        starts = {one.start_ns * (cells - 1) // duration for one in rounds} if len(rounds) * 3 <= cells else set()
        past, future = ink("accent"), ink("lines")
        bar = [("┿" if x in starts else "━", past) for x in range(head)] + [("●", past)]
        bar += [("┼" if x in starts else "─", future) for x in range(head + 1, cells)]
        return [left + runs(bar) + right]

    def _seek(self, x: int) -> None:
        if player := host(self).work.player:
            start, cells = self._track
            player.seek(-(-(x - start) * player.timeline.duration_ns // (cells - 1)))
            host(self).wake()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.x < 4 and (player := host(self).work.player):
            player.toggle()
            host(self).wake()
        elif 0 <= event.x - self._track[0] < self._track[1]:
            self.capture_mouse()
            self._seek(event.x)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._seek(event.x)

    def on_mouse_up(self) -> None:
        self.release_mouse()
