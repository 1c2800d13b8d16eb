"""Lays a load's parts out for the room that its pane has."""

from rich.segment import Segment

from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.figures.crowd import Crowd
from ttft_tui.figures.words import show_per_s
from ttft_tui.ui.lines import Line, boxed, first_fitting, fit
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, BOX_ROWS, blank_lines
from ttft_tui.ui.widgets.gauges import verdict_badge
from ttft_tui.ui.widgets.load import cells
from ttft_tui.ui.widgets.load.ladder import Ladder, show_load
from ttft_tui.ui.widgets.load.rungs import RungFigures
from ttft_tui.ui.widgets.load.waves import waves
from ttft_tui.ui.widgets.pane_border import edge_role, name_of
from ttft_tui.ui.widgets.scene import Scene
from ttft_tui.ui.widgets.stopwatch import large_digits

LARGE_FROM_ROWS = 13
LARGE_FROM_WIDTH = 44
SIDE_BY_SIDE_FROM = 130
BETWEEN_SIDES = 4
FEWEST_WAVE_ROWS = 4
# The cells may take this share of the rows, and the ladder what it needs of the rest.
CELLS_SHARE = 0.35
# Beside the ladder, the heading and the cells have this much of the width.
LEFT_PERCENT = 40
# What follows the level's figure, by its unit.
NOUNS = {"rate": "a second", "users": "users", "streams": "at once"}


def _unit(crowd: Crowd) -> str:
    if crowd.settings.rate:
        return "rate"
    return "users" if crowd.settings.has_pauses else "streams"


class LoadPane:
    def __init__(self, scene: Scene, crowd: Crowd, rungs: list[RungFigures], ink: Palette) -> None:
        self._scene = scene
        self._crowd = crowd
        self._rungs = rungs
        self._ink = ink
        self._now = next((rung for rung in rungs if rung.load == crowd.load), None)
        self._is_over = scene.board.idle or (not scene.live and scene.at_rest)
        if self._is_over and crowd.settings.is_search:
            self._now = self._highest_kept() or self._now
        self._load = self._now.load if self._now else crowd.load

    def _highest_kept(self) -> RungFigures | None:
        kept = None
        for rung in self._rungs:
            if rung.verdict in ("fail", "likely_fail"):
                break
            if rung.verdict in ("pass", "likely_pass"):
                kept = rung
        return kept

    def draw(self, width: int, height: int, notice: list[Line]) -> list[Line]:
        room = height - BOX_ROWS
        notice = notice[: max(1, room // 3)]
        body_rows = room - len(notice)
        body = self._body(width - BOX_COLUMNS, body_rows)[:body_rows]
        body += blank_lines(body_rows - len(body))
        scene, ink = self._scene, self._ink
        cost = [Segment(show_cost(scene.lane.cost_usd), ink("muted"))] if scene.lane.cost_usd else []
        top = (name_of(scene, ink), self._badge())
        bottom = ([Segment(self._progress(), ink("muted"))], cost)
        return boxed(body + notice, width, ink(edge_role(scene)), top, bottom, heavy=scene.selected)

    def _progress(self) -> str:
        ledger = self._scene.lane.ledger
        unit = "turn" if self._crowd.settings.has_conversations else "request"
        planned = ledger.sending(ledger.planned_cases).planned
        return f"{self._crowd.done:,} of {plural(planned, unit)}" if planned else plural(self._crowd.done, unit)

    def _badge(self) -> Line:
        """Of the present level alone."""
        now = self._now
        if now is None or now.p95.value is None:
            return []
        text = f"p95 {show_duration(now.p95.value, now.p95.at_least)}"
        return verdict_badge(text, now.verdict, self._ink)

    def _body(self, width: int, room: int) -> list[Line]:
        states = [] if self._is_over else cells.states_of(self._crowd, self._scene.now_ns)
        is_large = room >= LARGE_FROM_ROWS and width >= LARGE_FROM_WIDTH
        most_cell_rows = max(1, round(room * CELLS_SHARE))
        if width >= SIDE_BY_SIDE_FROM:
            left_width = (width - BETWEEN_SIDES) * LEFT_PERCENT // 100
            left = self._heading(left_width, is_large) + self._streams(states, left_width, most_cell_rows, is_large)
            right = self._ladder(width - left_width - BETWEEN_SIDES, room - FEWEST_WAVE_ROWS - 1)
            lines = self._side_by_side(left, right, left_width + BETWEEN_SIDES)
        else:
            lines = self._heading(width, is_large) + self._streams(states, width, most_cell_rows, is_large)
            if is_large:
                lines.append([])
            lines += self._ladder(width, room - len(lines))
        spare_rows = room - len(lines) - 1
        if spare_rows >= FEWEST_WAVE_ROWS:
            lines += [[], *waves(self._crowd, width, spare_rows, self._scene.color, self._ink)]
        return lines

    def _side_by_side(self, left: list[Line], right: list[Line], left_width: int) -> list[Line]:
        rows = max(len(left), len(right))
        left = left + blank_lines(rows - len(left))
        right = right + blank_lines(rows - len(right))
        return [[*fit(one, left_width, self._ink()), *other] for one, other in zip(left, right, strict=True)]

    def _streams(self, states: list[str], width: int, most_rows: int, is_large: bool) -> list[Line]:
        if not states:
            return []
        color, ink = self._scene.color, self._ink
        rows = min(most_rows, cells.rows_needed(len(states), width))
        lines = [*cells.cells(states, width, rows, color, ink), cells.legend(states, width, color, ink)]
        return [[], *lines] if is_large else lines

    def _ladder(self, width: int, height: int) -> list[Line]:
        if height < 2 or not self._rungs:
            return []
        ladder = Ladder(self._rungs, self._crowd.budget, width, self._scene.color, self._ink)
        return ladder.lines(_unit(self._crowd), self._load, height)

    def _state(self) -> str:
        crowd = self._crowd
        noun = NOUNS[_unit(crowd)]
        if self._is_over:
            is_the_answer = crowd.settings.is_search and self._highest_kept() is not None
            return f"{noun} · the most that kept the budget" if is_the_answer else f"{noun} · done"
        return f"{noun} · {'settling' if crowd.settling else 'measuring'}"

    def _pace(self, width: int) -> str:
        now = self._now
        if now is None or now.tokens_per_s is None or now.requests_per_s is None:
            return ""
        tokens = show_per_s(now.tokens_per_s)
        requests = show_per_s(now.requests_per_s)
        return first_fitting([f"{tokens} tokens and {requests} replies a second", f"{tokens} tok/s"], width)

    def _server(self, width: int) -> str:
        state = self._crowd.server
        if state is None or self._is_over:
            return ""
        counts = {"running": state.running, "queued": state.waiting}
        facts = [f"{count:,.0f} {words}" for words, count in counts.items() if count is not None]
        if state.memory_used is not None:
            facts.append(f"cache {state.memory_used:.0%} full")
        return first_fitting([f"The server says: {', '.join(facts)}", ", ".join(facts)], width)

    def _heading(self, width: int, is_large: bool) -> list[Line]:
        ink, load = self._ink, self._load
        if load is None:
            return [[Segment("Waiting for its turn.", ink("muted"))]]
        style = ink(self._scene.color, bold=True)
        figure = show_load(load).removesuffix("/s")
        if not is_large:
            return [[Segment(figure, style), Segment(f" {self._state()}", ink("muted"))]]
        digits = large_digits(figure.replace(",", ""))
        room = width - len(digits[0]) - 2
        beside = [(self._state(), "muted"), (self._pace(room), "text"), (self._server(room), "muted")]
        return [
            [Segment(f"{row}  ", ink(self._scene.color)), Segment(one_line(text), ink(role))]
            for row, (text, role) in zip(digits, beside, strict=True)
        ]
