"""The round on one time axis."""

import math

from rich.cells import cell_len
from rich.segment import Segment

from ttft_tui.core.text import one_line
from ttft_tui.core.units import FINE_STEPS, SECOND, round_up, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.state import Board, Lane
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, clip, fit, ruler
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.widgets.waterfall import waterfall


def rows_for(count: int, screen_height: int) -> int:
    """A row per lane and one for the axis; on a low screen, lanes fold into columns of the same scale."""
    most = 0 if screen_height < 16 else 3 if screen_height < 32 else 6 if screen_height < 56 else 12
    return math.ceil(count / math.ceil(count / most)) + 1 if count and most else 0


class RaceStrip(Canvas):
    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid
        self._board: Board | None = None
        self._now_ns = 0

    def show(self, board: Board, now_ns: int) -> None:
        self._board, self._now_ns = board, now_ns
        self.redraw()

    def _labels(self, board: Board) -> list[str]:
        grid = self._grid
        return list(board.lanes) if len(board.lanes) <= 2 * (self.size.height - 1) else grid.labels

    def _bar(self, lane: Lane, span_ns: float, width: int) -> Line:
        if not (attempt := lane.shown):
            return []
        marks = attempt.first_token_ns, attempt.first_answer_ns, attempt.elapsed(self._now_ns)
        failed = bool(attempt.record and metrics.failed(attempt.record))
        return waterfall(marks, span_ns, width, self._grid.color_of(lane.target.label), self.ink, failed)

    def draw(self, width: int, height: int) -> list[Line]:
        board, ink, grid = self._board, self.ink, self._grid
        if not board or height < 2 or not (labels := [name for name in self._labels(board) if name in grid.gauges]):
            return []
        lanes = [board.lanes[label] for label in labels if label in board.lanes]
        # A lane left behind in an earlier round would squeeze this one into a corner.
        current = [lane.shown for lane in lanes if lane.shown and lane.shown.round == board.round]
        usual = [grid.gauges[label].typical_total or 0 for label in labels]
        span_ns = round_up(max([*(attempt.elapsed(self._now_ns) for attempt in current), *usual]) or SECOND, FINE_STEPS)
        rows = height - 1
        column = (width - 1) // max(1, math.ceil(len(lanes) / rows))
        names = min(max(cell_len(one_line(label)) for label in labels), max(6, column // 3)) + 2
        track = max(4, column - names - 1)
        lines: list[Line] = [[Segment(" ", ink())] for _ in range(height)]
        for place, lane in enumerate(lanes):
            label = lane.target.label
            name = fit([Segment(" " + clip(one_line(label), names - 2), ink(grid.color_of(label)))], names, ink())
            lines[place % rows] += fit(name + self._bar(lane, span_ns, track), column, ink())
        scale = Scale(0, span_ns)
        marks = [
            (scale.share(tick), show_round_duration(tick) if tick else "0") for tick in scale.ticks(max(4, track // 12))
        ]
        labelled = " " * names + ruler(marks, track) + " "
        lines[-1].append(Segment(labelled * math.ceil(len(lanes) / rows), ink("muted")))
        return lines
