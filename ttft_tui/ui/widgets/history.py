"""One watched target: its waits over time, its normal band and its episodes."""

from rich.segment import Segment
from rich.style import Style

from ttft_tui.core.text import one_line
from ttft_tui.core.units import SECOND, plural, show_duration, show_round_duration
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, boxed, first_fitting, ruler, runs, size
from ttft_tui.ui.palette import Palette
from ttft_tui.watch.detector import LEARN
from ttft_tui.watch.memory import Point, Watched
from ttft_tui.words import show_time

STATES = {
    "normal": ("✓ normal", "good"),
    "slow": ("▲ slow", "warn"),
    "budget": ("▲ over budget", "warn"),
    "failing": ("✗ failing", "bad"),
}
# Braille dots from the bottom of a cell to its top, in the left and the right column.
DOTS = ((0x40, 0x04, 0x02, 0x01), (0x80, 0x20, 0x10, 0x08))
GUTTER = 8


def _columns(history: list[Point], count: int, latest: bool) -> list[list[Point]]:
    if latest or len(history) <= count:
        return [[point] for point in history[-count:]]
    return [history[len(history) * x // count : len(history) * (x + 1) // count] for x in range(count)]


def _plot(watched: Watched, width: int, height: int, color: int, ink: Palette, latest: bool) -> list[Line]:
    """A dot per probe on a log scale, over the shaded band. The row beneath marks episodes, stalls and failures."""
    columns, band = _columns(watched.history, width, latest), watched.detector.band_ns
    usual = [point.wait_ns for column in columns for point in column if point.wait_ns and not point.mark]
    scale = Scale.of_waits([*([min(usual), max(usual)] if usual else []), *(band or ())], None)
    rows = height - 1
    shaded = range(scale.cell(band[0], rows), scale.cell(band[1], rows) + 1) if band else range(0)
    episodes = watched.all_episodes
    cells = [[(" ", ink(raised=y in shaded)) for _ in range(width)] for y in range(rows)]
    marks: list[tuple[str, Style]] = [("─", ink("lines"))] * width
    for x, column in enumerate(columns):
        during = [e for e in episodes if e.since <= column[-1].at and (e.until is None or column[0].at < e.until)]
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


def _times(watched: Watched, width: int, ink: Palette, latest: bool) -> Line:
    columns = _columns(watched.history, width, latest)
    form = "%H:%M:%S" if columns and columns[-1][0].at - columns[0][0].at < 1200 * SECOND else "%H:%M"
    marks = [(x / width, show_time(columns[x][0].at, form)) for x in range(0, len(columns), 18)]
    return [Segment(" " * GUTTER + ruler(marks, width), ink("muted"))]


def history_box(
    label: str, watched: Watched, width: int, height: int, color: int, ink: Palette, latest: bool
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
    times = [_times(watched, inner - GUTTER, ink, latest)] if room - len(problem) >= 5 else []
    plot = _plot(watched, inner - GUTTER, max(2, room - len(times) - len(problem)), color, ink, latest)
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
