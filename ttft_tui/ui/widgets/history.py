"""One watched target: its waits over time, its normal band and its episodes."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND, UNITS, plural, show_duration, show_round_duration
from ttft_tui.drift.detector import LEARN
from ttft_tui.drift.memory import Watched
from ttft_tui.figures.words import EPISODES, show_time
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, boxed, first_fitting, ruler, runs, size
from ttft_tui.ui.palette import Palette

STATES = {
    "normal": ("✓ normal", "good"),
    **{
        kind: (f"✗ {words}", "bad") if kind == "failing" else (f"▲ {words}", "warn") for kind, words in EPISODES.items()
    },
}
# Braille dots from the bottom of a cell to its top, in the left and the right column.
DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))
GUTTER = 8


class Span(NamedTuple):
    """The stretch of time that every target's chart shows, so that they can be read against each other."""

    first_at: int
    last_at: int
    every_ns: int
    latest: bool

    @classmethod
    def of(cls, targets: Iterable[Watched], every_ns: int, latest: bool) -> "Span":
        """Probes from before a long break are left out, as they would squeeze the rest into a corner."""
        times = sorted(point.at for watched in targets for point in watched.history) or [0]
        first, long_ns = times[-1], max(UNITS["h"], 10 * every_ns)
        for at in reversed(times):
            if first - at > max(long_ns, (times[-1] - times[0]) / 2):
                break
            first = at
        return cls(first, times[-1], max(1, every_ns), latest)

    def edges(self, count: int) -> list[int]:
        """The times between columns. A column is never less than one probe's interval."""
        step = max(self.every_ns, 0 if self.latest else -(-(self.last_at - self.first_at) // max(1, count - 1)))
        start = max(self.first_at, self.last_at - step * (count - 1)) - step // 2
        return [start + step * x for x in range(count + 1)]


def _plot(watched: Watched, width: int, height: int, color: int, ink: Palette, span: Span) -> list[Line]:
    """A dot per probe on a log scale, over the shaded band. The row beneath marks episodes, stalls and failures."""
    edges, band = span.edges(width), watched.detector.band_ns
    history = sorted(watched.history, key=attrgetter("at"))  # the clock may have been set back
    cuts = [bisect_left(history, edge, key=attrgetter("at")) for edge in edges]
    columns = [history[start:end] for start, end in pairwise(cuts)]
    usual = [point.wait_ns for column in columns for point in column if point.wait_ns and not point.mark]
    scale = Scale.of_waits([*([min(usual), max(usual)] if usual else []), *(band or ())], None)
    rows = height - 1
    shaded = range(scale.cell(band[0], rows), scale.cell(band[1], rows) + 1) if band else range(0)
    episodes = watched.all_episodes
    cells = [[(" ", ink(raised=y in shaded)) for _ in range(width)] for y in range(rows)]
    marks: list[tuple[str, Style]] = [("─", ink("lines"))] * width
    for x, column in enumerate(columns):
        during = [e for e in episodes if e.since < edges[x + 1] and edges[x] < (e.until or span.last_at)]
        tone: str | int = STATES[during[-1].kind][1] if during else color
        dots = [0] * rows
        for place, point in enumerate(column):
            if point.wait_ns is not None and point.mark != "failed":
                row, level = divmod(scale.cell(point.wait_ns, rows * 4), 4)
                dots[row] |= DOTS[2 * place >= len(column)][level] | (DOTS[1][level] if len(column) == 1 else 0)
        for y, pattern in enumerate(dots):
            if pattern:
                cells[y][x] = chr(0x2800 + pattern), ink(tone, bold=True, raised=y in shaded)
        found = {point.mark for point in column}
        if "failed" in found or "stall" in found:
            marks[x] = ("×", ink("bad")) if "failed" in found else ("↑", ink("warn"))
        elif during:
            marks[x] = "━", ink(tone)
    labels = {scale.cell(tick, rows): show_round_duration(tick) for tick in reversed(scale.ticks(rows))}
    lines = [
        [Segment(f"{labels.get(y, ''):>{GUTTER - 1}} ", ink("muted")), *runs(cells[y])] for y in reversed(range(rows))
    ]
    return [*lines, [Segment(" " * GUTTER, ink()), *runs(marks)]]


def _times(width: int, ink: Palette, span: Span) -> Line:
    edges = span.edges(width)
    form = "%H:%M:%S" if edges[-1] - edges[0] < 1200 * SECOND else "%H:%M"
    marks = [(x / width, show_time(edges[x], form)) for x in range(0, width, 18) if span.last_at]
    return [Segment(" " * GUTTER + ruler(marks, width), ink("muted"))]


def history_box(
    label: str, watched: Watched, width: int, height: int, color: int, ink: Palette, span: Span
) -> list[Line]:
    detector, room, inner = watched.detector, height - 2, width - 4
    if watched.state in STATES:
        words, tone = STATES[watched.state]
        since = f" since {show_time(watched.open.since, '%H:%M')}" if watched.open and width >= 50 else ""
        badge = [
            Segment(f" {words}{since} ", ink(tone, bold=True, filled=True))
            if watched.open
            else Segment(words, ink(tone))
        ]
    else:
        badge = [Segment(f"learning {detector.learned}/{LEARN}", ink("muted"))]
    failing = watched.history and watched.history[-1].mark == "failed" and room >= 3
    problem = [[Segment(one_line(watched.last_error or ""), ink("bad"))]] if failing else []
    times = [_times(inner - GUTTER, ink, span)] if room - len(problem) >= 5 else []
    plot = _plot(watched, inner - GUTTER, max(2, room - len(times) - len(problem)), color, ink, span)
    band = detector.band_ns
    figures = f"now {show_duration(detector.now_ns)} · normal {show_duration(detector.normal_ns)}"
    spread = f" ({show_duration(band[0])} to {show_duration(band[1])})" if band else ""
    left = [Segment(first_fitting([figures + spread, figures], width - 6), ink())]
    stalls = sum(point.mark == "stall" for point in watched.history)
    counts = " · ".join(
        [
            plural(len(watched.episodes) + bool(watched.open), "episode"),
            *[f"↑ {plural(stalls, 'stall')}"] * bool(stalls),
        ]
    )
    right = [Segment(counts, ink("muted"))] * (size(left) + len(counts) + 10 <= width)
    name = [Segment(one_line(label), ink(color, bold=True))]
    return boxed([*plot, *times, *problem][:room], width, ink("lines"), (name, badge), (left, right))
