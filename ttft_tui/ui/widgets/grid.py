"""The panes of a board: as many as fit at a readable size, a page at a time."""

import math
from collections.abc import Mapping

from textual.geometry import Region
from textual.widget import Widget

from ttft_tui.core.units import clock_ns
from ttft_tui.figures.state import Board
from ttft_tui.output.scales import Scale
from ttft_tui.ui.widgets.gauges import Gauges
from ttft_tui.ui.widgets.pane import Pane, Scene

SMALLEST = 26, 8
BEST_ASPECT = 3.0


def capacity(width: int, height: int) -> int:
    return max(1, width // SMALLEST[0]) * max(1, height // SMALLEST[1])


def arrange(count: int, width: int, height: int, alike: bool = False) -> list[Region]:
    """Rows of equal panes that fill the room. A short last row has wider ones, unless all must be `alike`."""

    def fault(rows: int) -> float:
        columns = math.ceil(count / rows)
        across, down = width / columns, height / rows
        cramped = (columns > 1 and across < SMALLEST[0]) or (rows > 1 and down < SMALLEST[1])
        # Side by side reads as a race, so stacking costs a little extra.
        return 100 * cramped + abs(math.log(across / down / BEST_ASPECT)) + 0.3 * (rows * columns - count) + 0.1 * rows

    if not (count and width and height):
        return []
    rows = min(range(1, count + 1), key=fault)
    regions = []
    for row in range(rows):
        columns = count // rows + (row < count % rows)
        top, bottom = height * row // rows, height * (row + 1) // rows
        for column in range(columns):
            left, right = width * column // columns, width * (column + 1) // columns
            if alike:  # in a blind test, text that wraps differently would feel different
                each = width // math.ceil(count / rows)
                left = (width - each * columns) // 2 + each * column
                right = left + each
            regions.append(Region(left, top, right - left, bottom - top))
    return regions


class Grid(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.selected: str | None = None
        self.zoomed = False
        self.page = 0
        self.pages = 1
        self.labels: list[str] = []
        self.gauges: dict[str, Gauges] = {}
        self._board: Board | None = None
        self._panes: list[Pane] = []
        self._regions: list[Region] = []
        self._colors: dict[str, int] = {}

    def color_of(self, label: str) -> int:
        """A pane keeps its colour when others come and go."""
        return self._colors.setdefault(label, len(self._colors))

    @property
    def _per_page(self) -> int:
        count = len(self._board.lanes) if self._board else 1
        most = 1 if self.zoomed else capacity(*self.size)
        return max(1, math.ceil(count / max(1, math.ceil(count / most))))

    def select(self, label: str | None) -> None:
        self.selected = label
        if self._board and label in self._board.lanes:
            self.page = list(self._board.lanes).index(label) // self._per_page

    def select_next(self, step: int) -> None:
        if labels := list(self._board.lanes if self._board else ()):
            place = labels.index(self.selected) + step if self.selected in labels else min(0, step)
            self.select(labels[place % len(labels)])

    def turn_page(self, step: int) -> None:
        if self.zoomed:
            self.select_next(step)
        else:
            self.page, self.selected = (self.page + step) % self.pages, None

    def zoom(self, zoomed: bool) -> None:
        self.zoomed = zoomed
        self.select(self.selected or next(iter(self.labels), None))

    def scroll_text(self, step: int) -> None:
        for label, pane in zip(self.labels, self._panes, strict=False):
            if self.selected in (None, label):
                pane.transcript.scroll(step)

    def _place(self, count: int, alike: bool) -> None:
        regions = arrange(count, *self.size, alike)
        if regions == self._regions:
            return
        self._regions = regions
        fresh = [Pane() for _ in range(len(regions) - len(self._panes))]
        self._panes += fresh
        for place, pane in enumerate(self._panes):
            pane.display = place < len(regions)
            if pane.display:
                pane.styles.offset = regions[place].offset
                pane.styles.width, pane.styles.height = regions[place].size
        if fresh:
            self.mount_all(fresh)

    def show(self, board: Board, now_ns: int, view: str, views: Mapping[str, str] | None = None, **mode: bool) -> None:
        if board is not self._board:
            self._board, self.gauges, self._colors = board, {}, {}
            self.selected, self.zoomed, self.page = None, False, 0
        if self.selected not in board.lanes:
            self.selected, self.zoomed = None, False
        for label, lane in board.lanes.items():
            self.color_of(label)
            known = self.gauges.get(label)
            hurried = known and mode.get("live") and lane.open and clock_ns() < known.fresh_until_ns
            if known is None or (known.count != len(lane.tally) and not hurried):
                self.gauges[label] = Gauges(lane.tally)
        samples = [self.gauges[label].sample.values for label in board.lanes]
        scale = Scale.of_waits([v for values in samples for v in values[:1] + values[-1:]], board.budget.limit_ns)

        size = self._per_page
        self.pages = max(1, math.ceil(len(board.lanes) / size))
        self.page = min(self.page, self.pages - 1)
        self.labels = list(board.lanes)[self.page * size :][:size]
        self._place(len(self.labels), mode.get("blind", False))
        for label, pane in zip(self.labels, self._panes, strict=False):
            shown_as = (views or {}).get(label, view)
            scene = Scene(
                board, board.lanes[label], self.gauges[label], scale, now_ns, self.color_of(label), shown_as, **mode
            )
            scene.selected = label == self.selected and not self.zoomed
            pane.show(scene)
