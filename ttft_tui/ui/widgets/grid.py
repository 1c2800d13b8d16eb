"""The panes of a board: as many as fit at a readable size, a page at a time."""

import math
from collections.abc import Mapping, Sequence

from textual.geometry import Region
from textual.widget import Widget

from ttft_tui.core.fitting import divide_up, even_group_size, split_evenly
from ttft_tui.figures.state import Board, Lane
from ttft_tui.output.scales import Scale
from ttft_tui.ui.base import host
from ttft_tui.ui.widgets.gauges import Gauges
from ttft_tui.ui.widgets.pane import Pane
from ttft_tui.ui.widgets.scene import Scene

# The smallest pane that can be read, and the best shape for one, in cells.
LEAST_WIDTH = 26
LEAST_HEIGHT = 8
BEST_ASPECT = 3.0
# A conversation reads best in a column.
CONVERSATION_ASPECT = 1.2

# What counts against a layout, besides its panes' shape. Side by side reads as a race, so each row costs a little.
COST_OF_CRAMPING = 100
COST_PER_EMPTY_PLACE = 0.3
COST_PER_ROW = 0.1


def capacity(width: int, height: int) -> int:
    return max(1, width // LEAST_WIDTH) * max(1, height // LEAST_HEIGHT)


def _layout_cost(rows: int, count: int, width: int, height: int, aspect: float) -> float:
    columns = divide_up(count, rows)
    pane_width = width / columns
    pane_height = height / rows
    too_narrow = columns > 1 and pane_width < LEAST_WIDTH
    too_low = rows > 1 and pane_height < LEAST_HEIGHT
    cramping = COST_OF_CRAMPING if too_narrow or too_low else 0
    poor_shape = abs(math.log(pane_width / pane_height / aspect))
    empty_places = rows * columns - count
    return cramping + poor_shape + COST_PER_EMPTY_PLACE * empty_places + COST_PER_ROW * rows


def _centred(width: int, count: int, each: int) -> list[range]:
    margin = (width - each * count) // 2
    return [range(margin + each * place, margin + each * (place + 1)) for place in range(count)]


def arrange(count: int, width: int, height: int, alike: bool = False, aspect: float = BEST_ASPECT) -> list[Region]:
    """Rows of equal panes that fill the room. A short last row has wider ones, unless all must be `alike`."""
    if not (count and width and height):
        return []
    rows = min(range(1, count + 1), key=lambda rows: _layout_cost(rows, count, width, height, aspect))
    fewest_in_row, longer_rows = divmod(count, rows)
    narrowest = width // divide_up(count, rows)
    regions = []
    for row, down in enumerate(split_evenly(height, rows)):
        columns = fewest_in_row + 1 if row < longer_rows else fewest_in_row
        places = _centred(width, columns, narrowest) if alike else split_evenly(width, columns)
        regions += [Region(across.start, down.start, len(across), len(down)) for across in places]
    return regions


class Grid(Widget):
    """`labels` names the panes on the page in sight."""

    def __init__(self) -> None:
        super().__init__()
        self.selected: str | None = None
        self.zoomed = False
        self.page = 0
        self.pages = 1
        self.labels: list[str] = []
        self.gauges: dict[str, Gauges] = {}
        self._board: Board | None = None
        self._aspect = BEST_ASPECT
        self._panes: list[Pane] = []
        self._regions: list[Region] = []
        self._colors: dict[str, int] = {}

    def color_of(self, label: str) -> int:
        """A pane keeps its colour when others come and go."""
        return self._colors.setdefault(label, len(self._colors))

    @property
    def _all_labels(self) -> list[str]:
        return list(self._board.lanes) if self._board else []

    @property
    def _per_page(self) -> int:
        count = len(self._all_labels)
        if self.zoomed or not count:
            return 1
        width, height = self.size
        return even_group_size(count, most=capacity(width, height))

    def select(self, label: str | None) -> None:
        self.selected = label
        labels = self._all_labels
        if label in labels:
            self.page = labels.index(label) // self._per_page

    def select_next(self, step: int) -> None:
        labels = self._all_labels
        if not labels:
            return
        if self.selected in labels:
            place = (labels.index(self.selected) + step) % len(labels)
            self.select(labels[place])
        else:
            self.select(labels[-1] if step < 0 else labels[0])

    def turn_page(self, step: int) -> None:
        if self.zoomed:
            self.select_next(step)
        else:
            self.page = (self.page + step) % self.pages
            self.selected = None

    def zoom(self, zoomed: bool) -> None:
        self.zoomed = zoomed
        first_in_sight = self.labels[0] if self.labels else None
        self.select(self.selected or first_in_sight)

    def scroll_text(self, step: int) -> None:
        """Scrolls the selected pane, or all of them if none is selected."""
        for label, pane in zip(self.labels, self._panes, strict=False):
            if self.selected is None or self.selected == label:
                pane.scroll_text(step)

    @property
    def is_scrolled(self) -> bool:
        return any(pane.is_scrolled for pane in self._panes if pane.display)

    def follow(self) -> None:
        """Back from the scrollback."""
        for pane in self._panes:
            pane.follow()

    def show(
        self,
        board: Board,
        now_ns: int,
        view: str,
        views: Mapping[str, str] | None = None,
        *,
        live: bool = False,
        held: bool = False,
        blind: bool = False,
        figures: bool = True,
        at_rest: bool = False,
        plans: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`views` gives some panes a view of their own. `Scene` says what the keywords mean."""
        self._follow(board)
        for label, lane in board.lanes.items():
            self.color_of(label)  # colours are handed out in the board's order, whichever page is in sight
            if self._needs_new_gauges(label, lane, live):
                self.gauges[label] = Gauges(lane, host(self).clock)
        scale = self._shared_scale(board)
        self._paginate()
        # In a blind test, text that wraps differently would feel different.
        self._place_panes(alike=blind)
        for label, pane in zip(self.labels, self._panes, strict=False):
            scene = Scene(
                board=board,
                lane=board.lanes[label],
                gauges=self.gauges[label],
                scale=scale,
                now_ns=now_ns,
                color=self.color_of(label),
                view=views.get(label, view) if views else view,
                selected=label == self.selected and not self.zoomed,
                live=live,
                held=held,
                blind=blind,
                figures=figures,
                at_rest=at_rest,
                plan=plans.get(label, ()) if plans else (),
            )
            pane.show(scene)

    def _follow(self, board: Board) -> None:
        """Forgets what belonged to another board, or to a lane that has left."""
        if board is not self._board:
            self._board = board
            self.gauges = {}
            self._colors = {}
            self.selected = None
            self.page = 0
            self._aspect = BEST_ASPECT
        if (leader := board.leader) and leader.conversation is not None:
            self._aspect = CONVERSATION_ASPECT
        if self.selected not in board.lanes:
            self.selected = None
            self.zoomed = False

    def _needs_new_gauges(self, label: str, lane: Lane, live: bool) -> bool:
        gauges = self.gauges.get(label)
        if gauges is None or not gauges.is_about(lane):
            return True
        if gauges.is_true_of(lane):
            return False
        more_to_come = live and lane.open > 0
        return not more_to_come or host(self).clock.now_ns() >= gauges.fresh_until_ns

    def _shared_scale(self, board: Board) -> Scale:
        """One scale for every lane, so that their charts can be read against each other."""
        extremes = []
        for label in board.lanes:
            if ordered := self.gauges[label].sample.values:
                extremes += [ordered[0], ordered[-1]]
        return Scale.of_waits(extremes, board.budget.limit_ns)

    def _paginate(self) -> None:
        labels = self._all_labels
        per_page = self._per_page
        self.pages = max(1, divide_up(len(labels), per_page))
        self.page = min(self.page, self.pages - 1)
        first = self.page * per_page
        self.labels = labels[first : first + per_page]

    def _place_panes(self, alike: bool) -> None:
        """Panes are made as they are needed, and hidden when they are not."""
        width, height = self.size
        regions = arrange(len(self.labels), width, height, alike, self._aspect)
        if regions == self._regions:
            return
        self._regions = regions
        new_panes = [Pane() for _ in range(len(regions) - len(self._panes))]
        self._panes += new_panes
        for pane, region in zip(self._panes, regions, strict=False):
            pane.display = True
            pane.styles.offset = region.offset
            pane.styles.width = region.width
            pane.styles.height = region.height
        for pane in self._panes[len(regions) :]:
            pane.display = False
        if new_panes:
            self.mount_all(new_panes)
