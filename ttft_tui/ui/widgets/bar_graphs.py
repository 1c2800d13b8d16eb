"""A pane's histogram and sparkline, and the axis that they share."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.units import show_round_duration
from ttft_tui.figures.tally import Entry
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import BARS, STEPS_PER_ROW, Line, ruler, runs
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.gauges import Gauges

# A full bar stands for at least this many requests, so that the first one or two do not draw a wall.
LEAST_FULL_COUNT = 3
# Even the quickest request gets a bar that can be seen.
LOWEST_SHARE = 0.01
# From this width a sparkline holds enough requests even with a gap after each.
SPACED_FROM_WIDTH = 40
CELLS_PER_TICK = 3


class _Bar(NamedTuple):
    """A column on a faint floor. `share` is its height, from 0 to 1."""

    share: float
    role: str | int

    def cell(self, row: int, height: int, ink: Palette) -> tuple[str, Style]:
        # The top step stays free, so that a full bar does not touch the line above.
        steps = math.ceil(self.share * (height * STEPS_PER_ROW - 1))
        steps_in_row = min(STEPS_PER_ROW, steps - row * STEPS_PER_ROW)
        if steps_in_row > 0:
            return BARS[steps_in_row], ink(self.role)
        return "_" if row == 0 else " ", ink("lines")


class _Mark(NamedTuple):
    """A symbol in place of a bar: on the floor, or all the way up."""

    symbol: str
    role: str | int
    full_height: bool = False

    def cell(self, row: int, height: int, ink: Palette) -> tuple[str, Style]:
        shown = self.full_height or row == 0
        return self.symbol if shown else " ", ink(self.role)


def _draw(columns: Sequence[_Bar | _Mark], height: int, ink: Palette) -> list[Line]:
    return [runs(column.cell(row, height, ink) for column in columns) for row in reversed(range(height))]


def histogram(gauges: Gauges, scale: Scale, width: int, height: int, color: int, ink: Palette) -> list[Line]:
    """The budget is a cell of its own between two bins, so no bar lies on both sides of it."""
    limit_ns = gauges.budget.limit_ns
    bins = width if limit_ns is None else width - 1
    edges = [scale.low * (scale.high / scale.low) ** (step / bins) for step in range(1, bins)]
    if limit_ns is None or not edges:
        shares = _bin_shares(gauges.sample.values, edges)
        return _draw([_Bar(share, color) for share in shares], height, ink)

    bins_within = min(max(1, round(scale.share(limit_ns) * bins)), bins - 1)
    # The edge lies just past the limit, because a wait of exactly the limit is within it.
    edges[bins_within - 1] = limit_ns + 0.5
    shares = _bin_shares(gauges.sample.values, edges)
    within = [_Bar(share, color) for share in shares[:bins_within]]
    over = [_Bar(share, "warn") for share in shares[bins_within:]]
    return _draw([*within, _Mark("┊", "muted", full_height=True), *over], height, ink)


def _bin_shares(ordered: Sequence[float], edges: Sequence[float]) -> list[float]:
    """How full each bin is, as a share of the fullest."""
    cuts = [0, *(bisect_left(ordered, edge) for edge in edges), len(ordered)]
    counts = [end - start for start, end in pairwise(cuts)]
    fullest = max(*counts, LEAST_FULL_COUNT)
    return [count / fullest for count in counts]


def sparkline(gauges: Gauges, scale: Scale, width: int, height: int, color: int, ink: Palette) -> list[Line]:
    """The latest requests, or the turns of a conversation, on the histogram's scale. A cross never got that far."""
    entries = gauges.recent if gauges.by_turn is None else gauges.by_turn
    room_for_gaps = width >= SPACED_FROM_WIDTH or 2 * len(entries) <= width
    spaced = height > 1 and room_for_gaps
    most = width // 2 if spaced else width
    floor = _Bar(0, color)
    columns: list[_Bar | _Mark] = []
    for entry in entries[-most:]:
        wait_ns = entry.waits[gauges.budget.metric]
        role = _role(entry, color)
        if wait_ns is None:
            columns.append(_Mark("×", role))
        else:
            columns.append(_Bar(max(LOWEST_SHARE, scale.share(wait_ns)), role))
        if spaced:
            columns.append(floor)
    columns += [floor] * (width - len(columns))
    return _draw(columns, height, ink)


def _role(entry: Entry, color: int) -> str | int:
    if entry.failed or entry.unusable:
        return "bad"
    return "warn" if entry.within is False else color


def axis(scale: Scale, limit_ns: int | None, width: int, ink: Palette) -> Line:
    """Where labels would collide, the budget's comes first, and then those at the ends."""
    ticks = [scale.low, scale.high, *scale.ticks(width // CELLS_PER_TICK)]
    if limit_ns:
        ticks.insert(0, limit_ns)
    labels = [(scale.share(tick), show_round_duration(tick)) for tick in ticks]
    return [Segment(ruler(labels, width), ink("muted"))]
