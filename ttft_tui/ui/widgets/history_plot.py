"""The chart of a watched target: a dot per probe on a log scale, over its normal band."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.fitting import divide_up
from ttft_tui.core.units import SECOND, UNITS, show_round_duration
from ttft_tui.drift.detector import Episode
from ttft_tui.drift.memory import Point, Watched
from ttft_tui.figures.words import show_time
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, ruler, runs
from ttft_tui.ui.palette import Palette

# A Braille character is this blank one plus a bit for each dot. The dots run from the bottom of a cell to its top.
BRAILLE_BLANK = 0x2800
LEFT_DOTS = (0x40, 0x04, 0x02, 0x01)
RIGHT_DOTS = (0x80, 0x20, 0x10, 0x08)
DOTS_PER_ROW = len(LEFT_DOTS)
# The room at the left for the labels of waits.
GUTTER = 8
CELLS_PER_TIME_LABEL = 18
# Over a shorter time than this, neighbouring labels could name the same minute.
SECONDS_SHOWN_UNDER_NS = 1200 * SECOND
DAYS_SHOWN_FROM_NS = 30 * UNITS["h"]
# A break in the probes is long if it exceeds all of these, and half of the whole history.
LONG_BREAK_NS = UNITS["h"]
LONG_BREAK_PROBES = 10


class Span(NamedTuple):
    """The stretch of time that every target's chart shows, so that they can be read against each other.

    With `latest`, each probe has a column, and those that do not fit are left out.
    """

    first_at: int
    last_at: int
    every_ns: int
    latest: bool

    @classmethod
    def of(cls, targets: Iterable[Watched], every_ns: int, latest: bool, whole: bool = False) -> "Span":
        """Unless it is `whole`, probes from before a long break are left out: they would squeeze the rest."""
        times = sorted(point.at for watched in targets for point in watched.history) or [0]
        last_at = times[-1]
        long_break_ns = max(LONG_BREAK_NS, LONG_BREAK_PROBES * every_ns, (last_at - times[0]) / 2)
        first_at = last_at
        for at in reversed(times):
            if first_at - at > long_break_ns and not whole:
                break
            first_at = at
        return cls(first_at, last_at, max(1, every_ns), latest)

    def edges(self, count: int) -> list[int]:
        """The times between columns. A column is never less than one probe's interval."""
        step = self.every_ns
        if not self.latest:
            step_to_show_all = divide_up(self.last_at - self.first_at, max(1, count - 1))
            step = max(step, step_to_show_all)
        middle_of_first = max(self.first_at, self.last_at - step * (count - 1))
        start = middle_of_first - step // 2
        return [start + step * x for x in range(count + 1)]


class _Column(NamedTuple):
    """The probes of one stretch of time, and the latest episode that was open during it."""

    points: list[Point]
    episode: Episode | None


def episode_role(episode: Episode) -> str:
    return "bad" if episode.kind == "failing" else "warn"


def plot(watched: Watched, span: Span, width: int, height: int, color: int, ink: Palette) -> list[Line]:
    """The last row marks episodes, stalls and failures."""
    rows = height - 1
    columns = _columns(watched, span, width - GUTTER)
    band = watched.detector.band_ns
    scale = _scale(columns, band)
    shaded_rows = range(0)
    if band:
        low_ns, high_ns = band
        shaded_rows = range(scale.cell(low_ns, rows), scale.cell(high_ns, rows) + 1)
    # Where two ticks fall on one row, the lower one labels it.
    labels = {scale.cell(tick, rows): show_round_duration(tick) for tick in reversed(scale.ticks(rows))}
    dots = [_dots(column.points, scale, rows) for column in columns]
    roles = [episode_role(column.episode) if column.episode else color for column in columns]

    lines = []
    for row in reversed(range(rows)):
        shaded = row in shaded_rows
        blank = (" ", ink(raised=shaded))
        cells = []
        for patterns, role in zip(dots, roles, strict=True):
            if patterns[row]:
                cells.append((chr(BRAILLE_BLANK + patterns[row]), ink(role, bold=True, raised=shaded)))
            else:
                cells.append(blank)
        label = f"{labels.get(row, '')} ".rjust(GUTTER)
        lines.append([Segment(label, ink("muted")), *runs(cells)])
    marks = runs(_mark(column, ink) for column in columns)
    lines.append([Segment(" " * GUTTER, ink()), *marks])
    return lines


def _columns(watched: Watched, span: Span, count: int) -> list[_Column]:
    history = sorted(watched.history, key=attrgetter("at"))  # the clock may have been set back
    edges = span.edges(count)
    cuts = [bisect_left(history, edge, key=attrgetter("at")) for edge in edges]
    episodes = watched.all_episodes
    columns = []
    for (start_at, end_at), (first, stop) in zip(pairwise(edges), pairwise(cuts), strict=True):
        during = None
        for episode in episodes:
            until = episode.until or span.last_at
            if episode.since < end_at and until > start_at:
                during = episode
        columns.append(_Column(history[first:stop], during))
    return columns


def _scale(columns: list[_Column], band: tuple[float, float] | None) -> Scale:
    """It holds the band and the ordinary probes. A stall would flatten them, so it is drawn at the edge."""
    ordinary = [point.wait_ns for column in columns for point in column.points if point.wait_ns and not point.mark]
    extremes: list[float] = []
    if ordinary:
        extremes += [min(ordinary), max(ordinary)]
    if band:
        extremes += band
    return Scale.of_waits(extremes, limit_ns=None)


def _dots(points: list[Point], scale: Scale, rows: int) -> list[int]:
    """A Braille pattern for each row. Earlier probes go left and later ones right. A lone one takes both."""
    patterns = [0] * rows
    for place, point in enumerate(points):
        if point.wait_ns is None or point.mark == "failed":
            continue
        row, level = divmod(scale.cell(point.wait_ns, rows * DOTS_PER_ROW), DOTS_PER_ROW)
        if len(points) == 1:
            patterns[row] |= LEFT_DOTS[level] | RIGHT_DOTS[level]
        elif place < len(points) / 2:
            patterns[row] |= LEFT_DOTS[level]
        else:
            patterns[row] |= RIGHT_DOTS[level]
    return patterns


def _mark(column: _Column, ink: Palette) -> tuple[str, Style]:
    marks = {point.mark for point in column.points}
    if "failed" in marks:
        return "×", ink("bad")
    if "stall" in marks:
        return "↑", ink("warn")
    if column.episode:
        return "━", ink(episode_role(column.episode))
    return "─", ink("lines")


def _time_form(span_ns: int) -> str:
    if span_ns < SECONDS_SHOWN_UNDER_NS:
        return "%H:%M:%S"
    return "%H:%M" if span_ns < DAYS_SHOWN_FROM_NS else "%b %d %H:%M"


def time_axis(span: Span, width: int, ink: Palette) -> Line:
    count = width - GUTTER
    edges = span.edges(count)
    form = _time_form(edges[-1] - edges[0])
    apart = max(CELLS_PER_TIME_LABEL, 2 * len(show_time(edges[0], form)))
    labels = []
    any_probes = span.last_at != 0
    if any_probes:
        labels = [(x / count, show_time(edges[x], form)) for x in range(0, count, apart)]
    return [Segment(" " * GUTTER + ruler(labels, count), ink("muted"))]
