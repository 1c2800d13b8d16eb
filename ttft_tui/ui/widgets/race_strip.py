"""The round on one time axis."""

from rich.cells import cell_len
from rich.segment import Segment

from ttft_tui.core.fitting import divide_up, even_group_size
from ttft_tui.core.text import one_line
from ttft_tui.core.units import FINE_STEPS, SECOND, round_up, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.figures.state import Board, Lane
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, clip, fit, ruler, size
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid
from ttft_tui.ui.widgets.waterfall import waterfall

# The rows of lanes that a screen of at least this height can spare, the highest screen first.
LANE_ROWS_BY_SCREEN_HEIGHT = {56: 12, 32: 6, 16: 3}
AXIS_ROWS = 1
# If all the lanes would need more columns than this, only those on the grid's page are drawn.
MOST_COLUMNS_FOR_ALL = 2
# A name is cut to a third of its column, but not below this.
SHORTEST_CUT_NAME = 6
AROUND_NAME = 2
SHORTEST_TRACK = 4
FEWEST_TICKS = 4
CELLS_PER_TICK = 12


def rows_for(count: int, screen_height: int) -> int:
    """A row per lane and one for the axis; on a low screen, lanes fold into columns of the same scale."""
    if not count:
        return 0
    for least_height, lane_rows in LANE_ROWS_BY_SCREEN_HEIGHT.items():
        if screen_height >= least_height:
            return even_group_size(count, most=lane_rows) + AXIS_ROWS
    return 0


def _axis(span_ns: float, width: int) -> str:
    scale = Scale(0, span_ns)
    ticks = scale.ticks(max(FEWEST_TICKS, width // CELLS_PER_TICK))
    return ruler([(scale.share(tick), show_round_duration(tick) if tick else "0") for tick in ticks], width)


class RaceStrip(Canvas):
    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid
        self._board: Board | None = None
        self._now_ns = 0

    def show(self, board: Board, now_ns: int) -> None:
        self._board = board
        self._now_ns = now_ns
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        board = self._board
        rows = height - AXIS_ROWS
        if board is None or rows < 1:
            return []
        labels = self._labels(board, rows)
        if not labels:
            return []
        ink = self.ink
        lanes = [board.lanes[label] for label in labels if label in board.lanes]
        span_ns = self._span_ns(board, lanes, labels)

        # The strip has a space at its left, and each column has a name, a track and a space.
        columns = divide_up(len(lanes), rows)
        column_width = (width - 1) // max(1, columns)
        longest_name = max(cell_len(one_line(label)) for label in labels)
        name_room = min(longest_name, max(SHORTEST_CUT_NAME, column_width // 3))
        name_width = name_room + AROUND_NAME
        track_width = max(SHORTEST_TRACK, column_width - name_width - 1)

        lines = [[Segment(" ", ink())] for _ in range(height)]
        for place, lane in enumerate(lanes):
            color = self._grid.color_of(lane.target.label)
            name = Segment(" " + clip(one_line(lane.target.label), name_room), ink(color))
            entry = fit([name], name_width, ink()) + self._bar(lane, span_ns, track_width, color)
            lines[place % rows] += fit(entry, column_width, ink())
        axis = " " * name_width + _axis(span_ns, track_width) + " "
        lines[-1].append(Segment(axis * columns, ink("muted")))
        return lines

    def _labels(self, board: Board, rows: int) -> list[str]:
        all_fit = len(board.lanes) <= MOST_COLUMNS_FOR_ALL * rows
        labels = list(board.lanes) if all_fit else self._grid.labels
        return [label for label in labels if label in self._grid.gauges]

    def _span_ns(self, board: Board, lanes: list[Lane], labels: list[str]) -> float:
        """The axis holds this round so far, and a typical whole request, so that it seldom has to grow."""
        # A lane left behind in an earlier round would squeeze this one into a corner.
        latest_round = board.round
        current = [lane.turn for lane in lanes if lane.turn and lane.turn.round == latest_round]
        lengths_ns: list[float] = [turn.elapsed(self._now_ns) for turn in current]
        for label in labels:
            typical_ns = self._grid.gauges[label].typical_total
            if typical_ns is not None:
                lengths_ns.append(typical_ns)
        longest_ns = max(lengths_ns, default=0)
        return round_up(longest_ns or SECOND, FINE_STEPS)

    def _bar(self, lane: Lane, span_ns: float, width: int, color: int) -> Line:
        turn = lane.turn
        if turn is None:
            return []
        failed = turn.unusable or (turn.record is not None and metrics.failed(turn.record))
        bar: Line = []
        for step in turn.steps:
            offset_ns = turn.offset_ns(step)
            is_last = step is turn.latest
            end_ns = offset_ns + step.elapsed(self._now_ns)
            marks = (_moved(step.first_token_ns, offset_ns), _moved(step.first_answer_ns, offset_ns), end_ns)
            bar = _carried_on(bar, waterfall(marks, span_ns, width, color, self.ink, failed=failed and is_last))
        if turn.awaits_tools:
            bar = _carried_on(bar, waterfall((None, None, turn.elapsed(self._now_ns)), span_ns, width, color, self.ink))
        return bar


def _moved(at_ns: int | None, by_ns: int) -> int | None:
    return None if at_ns is None else at_ns + by_ns


def _carried_on(bar: Line, longer: Line) -> Line:
    """The bar so far, and then what lies beyond it of a bar that starts at the same place."""
    if not bar:
        return longer
    if size(longer) <= size(bar):
        return bar
    _, beyond = Segment.divide(longer, [size(bar), size(longer)])
    return [*bar, *beyond]
