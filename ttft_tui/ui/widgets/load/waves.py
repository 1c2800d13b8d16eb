"""The latest waits under load, a column each, against the budget's line."""

import math

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.units import FINE_STEPS, round_up, show_round_duration
from ttft_tui.figures.crowd import Crowd, Recent
from ttft_tui.figures.words import METRICS
from ttft_tui.ui.lines import BARS, Line, runs
from ttft_tui.ui.palette import Palette

LABEL_WIDTH = 8
STEPS_PER_ROW = len(BARS) - 1
# The axis shows at least so many times the budget, so that its line is in sight.
ABOVE_THE_BUDGET = 1.25


def _cell(one: Recent, top_ns: float, row: int, height: int, color: int, ink: Palette) -> tuple[str, Style] | None:
    if one.wait_ns is None:
        return ("×", ink("bad")) if row == 0 else None
    steps = math.ceil(one.wait_ns / top_ns * height * STEPS_PER_ROW) - row * STEPS_PER_ROW
    if steps <= 0:
        return None
    role: str | int = "warn" if one.within is False else color
    return BARS[min(steps, STEPS_PER_ROW)], ink(role if one.counts else "lines")


def waves(crowd: Crowd, width: int, height: int, color: int, ink: Palette) -> list[Line]:
    """Those of a ramp are grey."""
    room, rows = width - LABEL_WIDTH, height - 1
    recent = list(crowd.recent)[-room:]
    limit_ns = crowd.budget.limit_ns
    longest_ns = max((one.wait_ns or 0 for one in recent), default=0)
    top_ns = round_up(max(longest_ns, ABOVE_THE_BUDGET * (limit_ns or 0), 1), FINE_STEPS)
    budget_row = min(rows - 1, int(limit_ns / top_ns * rows)) if limit_ns else None
    labels = {rows - 1: show_round_duration(top_ns)}
    if limit_ns and budget_row is not None:
        labels[budget_row] = show_round_duration(limit_ns)

    title = f"The latest waits for a {METRICS[crowd.budget.metric]}"
    if any(not one.counts for one in recent):
        title += ", in grey while a level settles"
    lines = [[Segment(title, ink("muted"))]]
    for row in reversed(range(rows)):
        empty = ("┄", ink("muted")) if row == budget_row else (" ", ink())
        columns = [_cell(one, top_ns, row, rows, color, ink) or empty for one in recent]
        label = Segment(f"{labels.get(row, '')} ".rjust(LABEL_WIDTH), ink("muted"))
        lines.append([label, *runs([empty] * (room - len(columns)) + columns)])
    return lines
