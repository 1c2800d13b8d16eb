"""The latest waits under load, a column each, against the budget's line."""

import math

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.units import FINE_STEPS, round_up, show_round_duration
from ttft_tui.figures.crowd import Crowd, Recent
from ttft_tui.figures.words import METRICS
from ttft_tui.ui.lines import BARS, STEPS_PER_ROW, Line, runs
from ttft_tui.ui.palette import Palette

Cell = tuple[str, Style]

LABEL_WIDTH = 8
# The axis shows at least so many times the budget, so that its line is in sight.
ABOVE_THE_BUDGET = 1.25


def _column(one: Recent, top_ns: float, height: int, color: int, ink: Palette) -> list[Cell]:
    """Its filled cells, from the bottom up."""
    if one.wait_ns is None:
        return [("×", ink("bad"))]
    role: str | int = "warn" if one.within is False else color
    style = ink(role if one.counts else "lines")
    steps = math.ceil(one.wait_ns / top_ns * height * STEPS_PER_ROW)
    full_rows, steps_left = divmod(steps, STEPS_PER_ROW)
    cells = [(BARS[-1], style)] * full_rows
    if steps_left:
        cells.append((BARS[steps_left], style))
    return cells


def _top_ns(recent: list[Recent], limit_ns: int | None) -> float:
    """The axis holds every wait and the budget. It is never zero, as columns are drawn as shares of it."""
    held_ns: list[float] = [one.wait_ns for one in recent if one.wait_ns is not None]
    if limit_ns:
        held_ns.append(ABOVE_THE_BUDGET * limit_ns)
    return round_up(max([1, *held_ns]), FINE_STEPS)


def waves(crowd: Crowd, width: int, height: int, color: int, ink: Palette) -> list[Line]:
    """Those of a ramp are grey."""
    room = width - LABEL_WIDTH
    rows = height - 1  # under the title
    recent = list(crowd.recent)[-room:]
    limit_ns = crowd.budget.limit_ns
    top_ns = _top_ns(recent, limit_ns)
    labels = {rows - 1: show_round_duration(top_ns)}
    budget_row = None
    if limit_ns:
        budget_row = min(rows - 1, int(limit_ns / top_ns * rows))
        labels[budget_row] = show_round_duration(limit_ns)

    title = f"The latest waits for a {METRICS[crowd.budget.metric]}"
    if any(not one.counts for one in recent):
        title += " (grey: settling)"
    lines = [[Segment(title, ink("muted"))]]
    columns = [_column(one, top_ns, rows, color, ink) for one in recent]
    for row in reversed(range(rows)):
        empty = ("┄", ink("muted")) if row == budget_row else (" ", ink())
        cells = [column[row] if row < len(column) else empty for column in columns]
        label = Segment(f"{labels.get(row, '')} ".rjust(LABEL_WIDTH), ink("muted"))
        lines.append([label, *runs([empty] * (room - len(cells)) + cells)])
    return lines
