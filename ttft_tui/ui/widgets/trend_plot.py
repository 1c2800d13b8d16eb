"""The chart of a trend: each run's median in the order that they were made, under its p95."""

from itertools import pairwise, takewhile
from pathlib import Path

from rich.segment import Segment

from ttft_tui.browsing.trend import Run, Trend
from ttft_tui.core.units import FINE_STEPS, UNITS, round_numbers, show_round_duration
from ttft_tui.figures.words import show_time
from ttft_tui.output.scales import SHORTEST_WAIT_NS, Scale
from ttft_tui.ui.lines import Line, ruler, runs
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.history_plot import BRAILLE_BLANK, DOTS_PER_ROW, GUTTER, LEFT_DOTS, RIGHT_DOTS

AXIS_ROWS = 2
DOTS_PER_COLUMN = 2
ROWS_PER_LABEL = 2
# A narrower scale would make noise look like a change.
LEAST_SPAN = 2
MARGIN = 1.1
MEDIAN = "●"
CHOSEN = "◆"
P95 = "˙"
BUDGET = "┄"
FAILED = "×"
# Runs within this time are labelled with their time of day too.
HOURS_SHOWN_UNDER_NS = 3 * UNITS["d"]
YEARS_SHOWN_FROM_NS = 300 * UNITS["d"]

Cells = dict[tuple[int, int], tuple[str, str | int]]


def scale_of(trends: list[Trend]) -> Scale:
    """One for them all, so that they can be read against each other."""
    waits = [run.wait for trend in trends for run in trend.runs if run.wait]
    if not waits:
        return Scale.of_waits([], limit_ns=None)
    lowest = max(SHORTEST_WAIT_NS, min(wait.median_ns for wait in waits))
    highest = max(LEAST_SPAN * lowest, *(wait.p95_ns for wait in waits))
    return Scale(lowest / MARGIN, highest * MARGIN, log=True)


def _labels(scale: Scale, rows: int) -> dict[int, str]:
    """Round waits by their rows, with a row or more between them."""
    labels: dict[int, str] = {}
    for tick in takewhile(lambda tick: tick <= scale.high, round_numbers(scale.low, FINE_STEPS)):
        row = scale.cell(tick, rows)
        is_clear_of_the_last = not labels or row >= max(labels) + ROWS_PER_LABEL
        if tick >= scale.low and is_clear_of_the_last:
            labels[row] = show_round_duration(tick)
    return labels


def _places(count: int, columns: int) -> list[int]:
    """Each run's place among the dots across. Runs are evenly spaced, as they often come in bursts."""
    return [int((place + 0.5) / count * columns * DOTS_PER_COLUMN) for place in range(count)]


def _joined(points: list[tuple[int, int]]) -> list[tuple[int, int]]:
    between = []
    for (from_x, from_y), (to_x, to_y) in pairwise(points):
        steps = max(1, to_x - from_x, abs(to_y - from_y))
        for step in range(steps + 1):
            share = step / steps
            between.append((round(from_x + (to_x - from_x) * share), round(from_y + (to_y - from_y) * share)))
    return between


def _in_braille(dots: list[tuple[int, int]], role: str | int) -> Cells:
    patterns: dict[tuple[int, int], int] = {}
    for x, y in dots:
        column, is_right = divmod(x, DOTS_PER_COLUMN)
        row, level = divmod(y, DOTS_PER_ROW)
        bits = RIGHT_DOTS if is_right else LEFT_DOTS
        patterns[column, row] = patterns.get((column, row), 0) | bits[level]
    return {cell: (chr(BRAILLE_BLANK + pattern), role) for cell, pattern in patterns.items()}


def _cells(trend: Trend, chosen: Path, scale: Scale, columns: int, rows: int, color: int) -> Cells:
    """Later ones are drawn over earlier ones."""
    cells: Cells = {}
    limit_ns = trend.budget.limit_ns
    if limit_ns and scale.low <= limit_ns <= scale.high:
        cells = {(column, scale.cell(limit_ns, rows)): (BUDGET, "lines") for column in range(columns)}
    placed = zip(_places(len(trend.runs), columns), trend.runs, strict=True)
    waits = [(x, run.wait, run.path == chosen) for x, run in placed if run.wait]
    for x, wait, _ in waits:
        cells[x // DOTS_PER_COLUMN, scale.cell(wait.p95_ns, rows)] = (P95, "muted")
    medians = [(x, scale.cell(wait.median_ns, rows * DOTS_PER_ROW)) for x, wait, _ in waits]
    # With more runs than columns, they are a cloud of dots and not marks on a line.
    has_marks = len(trend.runs) <= columns
    cells |= _in_braille(_joined(medians) if has_marks else medians, color)
    for x, wait, is_chosen in waits:
        cell = x // DOTS_PER_COLUMN, scale.cell(wait.median_ns, rows)
        if is_chosen:
            cells[cell] = (CHOSEN, "text")
        elif has_marks:
            cells[cell] = (MEDIAN, color)
    return cells


def _date_form(found: list[Run]) -> str:
    span_ns = found[-1].at - found[0].at
    if span_ns < HOURS_SHOWN_UNDER_NS:
        return "%b %d %H:%M"
    return "%b %d" if span_ns < YEARS_SHOWN_FROM_NS else "%Y-%m-%d"


def _axis(found: list[Run], columns: int, ink: Palette) -> list[Line]:
    """A row that marks the runs with failures, over the dates. The last and the first date get their room first."""
    places = [x // DOTS_PER_COLUMN for x in _places(len(found), columns)]
    failing = {column for column, run in zip(places, found, strict=True) if run.failed or run.wait is None}
    marks = runs((FAILED, ink("bad")) if column in failing else ("─", ink("lines")) for column in range(columns))
    form = _date_form(found)
    dates = [((column + 0.5) / columns, show_time(run.at, form)) for column, run in zip(places, found, strict=True)]
    padded = [(share, f" {date} ") for share, date in [dates[-1], *dates]]
    gutter = Segment(" " * GUTTER, ink())
    return [[gutter, *marks], [gutter, Segment(ruler(padded, columns), ink("muted"))]]


def plot(trend: Trend, chosen: Path, scale: Scale, width: int, height: int, color: int, ink: Palette) -> list[Line]:
    columns = width - GUTTER
    rows = height - AXIS_ROWS
    if not trend.runs or columns < 1 or rows < 1:
        return []
    cells = _cells(trend, chosen, scale, columns, rows, color)
    labels = _labels(scale, rows)
    lines = []
    for row in reversed(range(rows)):
        across = [cells.get((column, row), (" ", "text")) for column in range(columns)]
        label = Segment(f"{labels.get(row, '')} ".rjust(GUTTER), ink("muted"))
        lines.append([label, *runs((text, ink(role)) for text, role in across)])
    return lines + _axis(trend.runs, columns, ink)
