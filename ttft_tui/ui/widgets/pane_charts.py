"""The foot of a pane: its histogram and sparkline, laid out for the room."""

from rich.segment import Segment

from ttft_tui.core.units import show_duration
from ttft_tui.figures.words import METRICS, STATUSES
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, fit, spread
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.gauges import Gauges, axis
from ttft_tui.ui.widgets.waterfall import waterfall


def pane_charts(gauges: Gauges, scale: Scale, color: int, ink: Palette, width: int, room: int) -> list[Line]:
    return (_tall if room >= 14 and width >= 40 else _flat)(gauges, scale, color, ink, width, room)


def _flat(gauges: Gauges, scale: Scale, color: int, ink: Palette, width: int, room: int) -> list[Line]:
    notes = [
        f"p50 {show_duration(*gauges.p50)}",
        f"{gauges.failed} failed" if gauges.failed else f"n {gauges.count:,}",
    ]
    aside = 11 if width >= 30 else 0
    graph = width - 7 - aside
    drawn = [draw(scale, graph, 1, color, ink)[0] for draw in (gauges.histogram, gauges.sparkline)]
    lines = [
        spread([Segment(title, ink("muted")), *line], [Segment(note, ink("muted"))] * bool(aside), width, ink())
        for title, line, note in zip(("spread ", "recent "), drawn, notes, strict=True)
    ]
    if room >= 12:
        lines.insert(1, [Segment(" " * 7, ink()), *axis(scale, gauges.budget.limit_ns, graph, ink)])
    return lines


def _tall(gauges: Gauges, scale: Scale, color: int, ink: Palette, width: int, room: int) -> list[Line]:
    height, right = min(6, (room - 7) // 3), (width - 3) * 9 // 20
    left = width - 3 - right

    def title(name: str, note: str, size: int) -> Line:
        return spread([Segment(name, ink("muted"))], [Segment(note, ink())], size, ink())

    failed = f"{gauges.failed} failed · " * bool(gauges.failed)
    first = [
        title("spread", f"p50 {show_duration(*gauges.p50)}", left),
        *gauges.histogram(scale, left, height, color, ink),
        axis(scale, gauges.budget.limit_ns, left, ink),
    ]
    worst = f"max {show_duration(*gauges.sample.percentile(1))}"
    second = [
        title("recent", f"{failed}n {gauges.count:,}", right),
        *gauges.sparkline(scale, right, height, color, ink),
        spread([], [Segment(worst, ink("muted"))], right, ink()),
    ]
    lines = [[*fit(a, left + 3, ink()), *b] for a, b in zip(first, second, strict=True)]
    return _latest(gauges, color, ink, width, min(room - 24, (room - 14) // 2)) + lines


def _latest(gauges: Gauges, color: int, ink: Palette, width: int, rows: int) -> list[Line]:
    """In a tall pane, the latest requests as bars."""
    entries = gauges.recent[-max(1, rows - 2) :]
    if rows < 4 or not entries:
        return []
    ends = [entry.total or entry.first_answer or entry.ttft or 0 for entry in entries]
    lines = [[Segment(f"{'latest':>6}{'token':>9}{'answer':>9}{'total':>9}", ink("muted"))]]
    for number, (entry, end) in enumerate(zip(entries, ends, strict=True), gauges.count - len(entries) + 1):
        times = [show_duration(getattr(entry, name), name in entry.censored) for name in METRICS]
        times[2] = STATUSES["error"] if entry.failed else times[2]
        marks = (
            (None, None, end)
            if "ttft" in entry.censored
            else (entry.ttft, entry.first_answer if entry.reasoned else entry.ttft, end)
        )
        bar = waterfall(marks, max(ends) or 1, width - 35, color, ink, entry.failed, solid="■")
        figures = Segment(
            "".join(f"{text:>9}" for text in times) + "  ", ink("warn" if entry.within is False else "text")
        )
        lines.append([Segment(f"{number:>6}", ink("muted")), figures, *bar])
    return [*lines, []]
