"""A pane's earlier rounds, dimmed, above what it shows now. Only those in sight are laid out."""

from functools import partial
from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.core.text import one_line, shorten
from ttft_tui.core.units import plural, show_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.past import Past, PastTurn
from ttft_tui.figures.words import show_unusable
from ttft_tui.ui.lines import Line, clip, size, spread, wrapped
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.prose import painted, prose_rows
from ttft_tui.ui.widgets.scene import Scene
from ttft_tui.ui.widgets.transcript import CURSOR, REASONING_MARGIN
from ttft_tui.ui.widgets.turn_lines import CALL, EXCERPT_CHARS, FAULT

MOST_LAID_OUT = 64
# A shorter piece of the prompt would say nothing.
SHORTEST_PROMPT = 8
AROUND_PROMPT = 3


class _Position(NamedTuple):
    """A row of the turn at this place in the past."""

    place: int
    row: int


def heading(number: int, warmup: bool, prompt: str, wait: Line, width: int, ink: Palette) -> Line:
    """The rule that parts one round from the one before."""
    left = [Segment("warm-up " if warmup else f"{number:,} ", ink("muted", bold=True))]
    room = width - size(left) - size(wait) - AROUND_PROMPT
    if prompt and room >= SHORTEST_PROMPT:
        left.append(Segment(clip(one_line(shorten(prompt, EXCERPT_CHARS)), room) + " ", ink("muted", italic=True)))
    return spread(left, wait, width, ink("lines"), fill="─")


def _wait(turn: PastTurn, scene: Scene, ink: Palette) -> Line:
    if turn.record is None:
        return []
    budget = scene.board.budget
    wait_ns, at_least = metrics.wait(turn.record, budget.metric)
    role = "warn" if metrics.within(turn.record, budget) is False else "muted"
    return [Segment(f" {show_duration(wait_ns, at_least)}", ink(role, bold=True))]


def _lines_of(turn: PastTurn, scene: Scene, width: int, ink: Palette) -> list[Line]:
    lines = [heading(turn.number, turn.warmup, turn.prompt, _wait(turn, scene, ink), width, ink)]
    if turn.thought_tokens:
        lines.append([Segment(f"{REASONING_MARGIN}thought · ~{plural(turn.thought_tokens, 'token')}", ink("muted"))])
    lines += [painted(row, ink, "muted", "muted") for row in prose_rows(turn.answer, width - len(CURSOR))]
    for call in filter(None, turn.calls.splitlines()):
        lines.append([Segment(CALL + one_line(shorten(call, EXCERPT_CHARS)), ink("muted"))])
    record = turn.record
    if record and record.error:
        lines += wrapped(FAULT + one_line(record.error), width, ink("bad"))
    elif record and record.unusable:
        lines += wrapped(FAULT + one_line(show_unusable(record.unusable)), width, ink("bad"))
    return lines


class Scrollback:
    """It fills the rows that the present leaves. Once scrolled, it stands still while new rounds come."""

    def __init__(self) -> None:
        self._past = Past()
        self._made_for: object = None
        self._laid_out: dict[int, list[Line]] = {}
        self._scrolled_to: _Position | None = None
        self._steps = 0

    @property
    def is_scrolled(self) -> bool:
        return self._scrolled_to is not None or self._steps < 0

    def scroll(self, step: int) -> None:
        """It takes effect at the next drawing, which knows how long each turn is."""
        self._steps += step

    def follow(self) -> None:
        self._scrolled_to = None
        self._steps = 0

    def draw(self, present: list[Line], scene: Scene, width: int, height: int, ink: Palette) -> list[Line]:
        self._prepare(scene, width, ink)
        places = self._past.places
        resting = self._moved(_Position(places.stop, 0), len(present) - height)
        oldest = _Position(places.start, 0)
        top = self._moved(max(self._scrolled_to or resting, oldest), self._steps)
        self._steps = 0
        self._scrolled_to = top if top < resting else None
        return self._from(min(top, resting), present, height)

    def _prepare(self, scene: Scene, width: int, ink: Palette) -> None:
        past = scene.lane.past
        made_for = (past, width, ink, scene.board.budget)
        if past is not self._past:
            self.follow()
        if made_for != self._made_for or len(self._laid_out) > MOST_LAID_OUT:
            self._laid_out = {}
        self._past = past
        self._made_for = made_for
        self._lay_out = partial(_lines_of, scene=scene, width=width, ink=ink)

    def _lines_at(self, place: int) -> list[Line]:
        if place not in self._laid_out:
            self._laid_out[place] = self._lay_out(self._past.at(place))
        return self._laid_out[place]

    def _moved(self, position: _Position, rows: int) -> _Position:
        """It stops at either end of the past."""
        places = self._past.places
        place = min(position.place, places.stop)
        row = position.row + rows
        while row < 0 and place > places.start:
            place -= 1
            row += len(self._lines_at(place))
        while place < places.stop and row >= len(self._lines_at(place)):
            row -= len(self._lines_at(place))
            place += 1
        return _Position(place, max(0, row) if place < places.stop else 0)

    def _from(self, top: _Position, present: list[Line], height: int) -> list[Line]:
        lines: list[Line] = []
        for place in range(top.place, self._past.places.stop):
            if len(lines) >= top.row + height:
                break
            lines += self._lines_at(place)
        return (lines + present)[top.row : top.row + height]
