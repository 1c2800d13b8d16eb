"""Each target of a recording across all the runs like it: a box with a sentence and a chart."""

from pathlib import Path

from rich.segment import Segment

from ttft_tui.browsing.trend import Trend
from ttft_tui.core.fitting import divide_up, split_evenly
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_duration, show_round_duration
from ttft_tui.figures.words import MARKS, METRICS
from ttft_tui.output.scales import Scale
from ttft_tui.ui.lines import Line, boxed, first_fitting, wrap
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets import trend_plot
from ttft_tui.ui.widgets.canvas import BOX_COLUMNS, BOX_ROWS, blank_lines
from ttft_tui.ui.widgets.histories import side_by_side

# Neither is made smaller than this. The sheet scrolls instead.
BOX_WIDTH = 58
LEAST_PLOT_ROWS = 5
# Boxes go side by side sooner than be lower than this.
COMFORTABLE_HEIGHT = 15
LEGEND_ROWS = 1


def _legend(trend: Trend, width: int, ink: Palette) -> Line:
    metric = METRICS[trend.budget.metric]
    marks = [f"{trend_plot.P95} p95", f"{trend_plot.CHOSEN} this run", f"{trend_plot.FAILED} failures"]
    if trend.budget.limit_ns:
        marks.append(f"{trend_plot.BUDGET} budget {show_round_duration(trend.budget.limit_ns)}")
    starts = [f"each run's median {metric}, in order", f"median {metric}", "median"]
    choices = [f"  {trend_plot.MEDIAN} {start}  {'  '.join(marks)}" for start in starts]
    return [Segment(first_fitting(choices, width) or choices[-1], ink("muted"))]


def _sentences(trend: Trend, width: int, ink: Palette) -> list[Line]:
    finding = trend.finding
    mark = Segment(f"{MARKS[finding.tone]} ", ink(finding.tone))
    indent = Segment("  ", ink())
    lines: list[Line] = []
    for text, role in ((finding.text, "text"), (finding.evidence, "muted")):
        if not text:
            continue
        for line in wrap(one_line(text), width - indent.cell_length):
            lines.append([indent if lines else mark, Segment(line.rstrip(" "), ink(role))])
    return lines


def _latest(trend: Trend) -> str:
    wait = trend.runs[-1].wait if trend.runs else None
    return f"latest {show_duration(wait.median_ns, wait.at_least)}" if wait else ""


def _box(trend: Trend, chosen: Path, scale: Scale, width: int, height: int, ink: Palette) -> list[Line]:
    inner = width - BOX_COLUMNS
    room = height - BOX_ROWS
    body = _sentences(trend, inner, ink)
    body += trend_plot.plot(trend, chosen, scale, inner, room - len(body), trend.place, ink)
    body += blank_lines(room - len(body))
    name = [Segment(one_line(trend.name), ink(trend.place, bold=True))]
    badge = [Segment("simulated", ink("warn"))] if trend.simulated else []
    counts = plural(len(trend.runs), "run")
    if trend.unlike:
        counts += f" · {trend.unlike:,} more not alike"
    latest = [Segment(_latest(trend), ink())] if _latest(trend) else []
    return boxed(body, width, ink("lines"), top=(name, badge), bottom=(latest, [Segment(counts, ink("muted"))]))


def _columns_for(count: int, width: int, height: int) -> int:
    rows = max(1, height // COMFORTABLE_HEIGHT)
    return min(max(1, width // BOX_WIDTH), divide_up(count, rows))


def _height_of_words(row: list[Trend], width: int, ink: Palette) -> int:
    return BOX_ROWS + max(len(_sentences(trend, width // len(row) - BOX_COLUMNS, ink)) for trend in row)


def trend_lines(trends: list[Trend], chosen: Path, width: int, height: int, ink: Palette) -> list[Line]:
    """They fill the room, and run beyond it if they must."""
    room = height - LEGEND_ROWS
    columns = _columns_for(len(trends), width, room)
    rows = [trends[first : first + columns] for first in range(0, len(trends), columns)]
    scale = trend_plot.scale_of(trends)
    lines = [_legend(trends[0], width, ink)]
    # A single run needs no chart, where another target has a use for the room.
    charted = [row for row in rows if any(len(trend.runs) > 1 for trend in row)] or rows
    heights = [_height_of_words(row, width, ink) for row in rows]
    spare = max(room - sum(heights), LEAST_PLOT_ROWS * len(charted))
    for row, down in zip(charted, split_evenly(spare, len(charted)), strict=True):
        heights[rows.index(row)] += len(down)
    for row, tall in zip(rows, heights, strict=True):
        boxes = []
        for trend, across in zip(row, split_evenly(width, len(row)), strict=True):
            boxes.append(_box(trend, chosen, scale, len(across), tall, ink))
        lines += side_by_side(boxes)
    return lines
