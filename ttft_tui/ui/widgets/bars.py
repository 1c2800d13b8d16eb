"""The one-line bars above and below every page."""

from collections.abc import Callable
from itertools import groupby

from rich.segment import Segment
from textual import events

from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_cost
from ttft_tui.figures.words import show_budget
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.base import host
from ttft_tui.ui.bindings import Action, show_key
from ttft_tui.ui.lines import Line, clip, size, spread
from ttft_tui.ui.widgets.canvas import Canvas

PAGES = ("race", "stats", "requests", "library")


class Bar(Canvas):
    """A line whose parts can be clicked."""

    def __init__(self, act: Callable[[str], object]) -> None:
        super().__init__()
        self._act = act
        self._spots: list[tuple[range, str]] = []

    def spot(self, line: Line, part: Line, action: str) -> None:
        self._spots.append((range(size(line), size(line) + size(part)), action))
        line += part

    def on_click(self, event: events.Click) -> None:
        for place, action in self._spots:
            if event.x in place:
                self._act(action)
                return


class TopBar(Bar):
    page = "race"

    def _status(self) -> list[tuple[int, Segment]]:
        """Each part with its rank: the highest go first when room is short."""
        ink, source = self.ink, host(self).work.source
        if source is None:
            return []
        board = source.board
        parts = [(4, Segment(one_line(show_budget(board.budget)), ink("muted")))]
        if any(lane.target.simulated for lane in board.lanes.values()):
            parts.insert(0, (0, Segment(" simulated ", ink("warn", bold=True, filled=True))))
        if board.round and not host(self).work.watching:
            parts.append(
                (1, Segment(f"round {board.round:,}" + f"/{board.rounds:,}" * (board.rounds >= board.round), ink()))
            )
        if board.cost_usd:
            parts.append((2, Segment(show_cost(board.cost_usd), ink())))
        if not isinstance(source, LiveRun):
            name = Segment(clip(one_line(source.title), 48), ink("muted"))
            return [(5, name), *parts, (3, Segment("▶ replay", ink("accent")))]
        if source.over or board.halted:
            state = "■ stopped", "bad"
        elif not source.running:
            state = "○ starting" if source.started else "○ ready", "muted"
        else:
            state = (
                ("‖ paused", "warn") if source.paused else ("✓ done", "good") if board.idle else ("● recording", "bad")
            )
        return [*parts, (3, Segment(state[0], ink(state[1])))]

    def draw(self, width: int, height: int) -> list[Line]:
        ink, app, self._spots = self.ink, host(self), []
        line = [Segment(" ttft-tui ", ink("accent", bold=True))] * (width >= 100)
        for page in PAGES:
            here = page == self.page
            key = Segment(f" {app.key_for(page)} ", ink("accent" if here else "muted", raised=here))
            name = Segment(
                "Watch " if page == "race" and app.work.watching else f"{page.title()} ",
                ink("text" if here else "muted", bold=here, raised=here),
            )
            self.spot(line, [key, name], page)
        parts = self._status()
        while parts and size(line) + sum(size([part]) + 2 for _, part in parts) > width:
            worst = max(parts, key=lambda pair: pair[0])
            if not worst[0]:
                break
            parts.remove(worst)
        right = [piece for _, part in parts for piece in (Segment(" ", ink()), part, Segment(" ", ink()))]
        return [spread(line, right, width, ink())]


class Footer(Bar):
    """The hints that fit. The last two, help and quit, always do."""

    offered: tuple[Action, ...] = ()

    def draw(self, width: int, height: int) -> list[Line]:
        ink, self._spots = self.ink, []
        hints = []
        for hint, group in groupby((action for action in self.offered if action.hint), lambda action: action.hint):
            actions = list(group)
            keys = " ".join(show_key(action.keys) for action in actions)
            hints.append(
                ([Segment(f" {keys} ", ink("accent", bold=True)), Segment(f"{hint} ", ink("muted"))], actions[-1].id)
            )
        while len(hints) > 2 and sum(size(part) for part, _ in hints) > width - 1:
            del hints[-3]
        line = [Segment(" ", ink())]
        for part, action in hints:
            self.spot(line, part, action)
        return [line]
