"""Charts drawn in the terminal, by plotext. It is imported late, as it is slow to load.

We give it only shares from 0 to 1: a NaN aborts the process, and its log axes refuse a zero.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from rich.color import Color
from rich.text import Text

from ttft_tui.output.axes import Axis
from ttft_tui.output.charts import Chart

# Without colour, each series has a mark of its own.
MARKS = "●▲■◆✚▼○□"
NO_BREAK_SPACE = "\xa0"
BETWEEN_KEYS = "  "
LEAST_WIDTH = 24
LEAST_HEIGHT = 5
COLUMNS_PER_TICK = 11
ROWS_PER_TICK = 2
FEWEST_TICKS = 2


def legend(chart: Chart, colors: Sequence[str], plain: bool = False, width: int | None = None) -> Text:
    """Given a `width`, it wraps between its keys. Rich would wrap inside one, even at a no-break space."""
    rows: list[Text] = []
    for key in _keys(chart, colors, plain):
        if rows and _fits_after(rows[-1], key, width):
            rows[-1].append(BETWEEN_KEYS).append(key)
        else:
            rows.append(Text.assemble(key))
    return Text("\n").join(rows)


def _fits_after(row: Text, key: Text, width: int | None) -> bool:
    return width is None or row.cell_len + len(BETWEEN_KEYS) + key.cell_len <= width


def _keys(chart: Chart, colors: Sequence[str], plain: bool) -> list[Text]:
    marks = MARKS if plain else "●"
    keys = []
    for name, mark, color in zip(chart.series, cycle(marks), cycle(colors)):
        keys.append(Text(f"{mark}{NO_BREAK_SPACE}{name}", color))
    if chart.x.budget or chart.y.budget:
        keys.append(Text(f"┄{NO_BREAK_SPACE}budget"))
    return keys


def draw(
    chart: Chart, *, width: int, height: int, colors: Sequence[str], ink: str, plain: bool = False, framed: bool = True
) -> Text:
    """`ink` colours the frame, labels and budget. plotext has one shared figure, so call this from one thread only."""
    figure = _blank_figure(max(width, LEAST_WIDTH), max(height, LEAST_HEIGHT))
    if not framed:
        figure.axes(False, axis="x", side="upper")
        figure.axes(False, axis="y", side="right")
    _set_ticks(figure.ruler("x"), chart.x, most=width // COLUMNS_PER_TICK)
    _set_ticks(figure.ruler("y"), chart.y, most=height // ROWS_PER_TICK)
    if chart.x.budget:
        ys = _across(height)
        xs = [chart.x.scale.share(chart.x.budget)] * len(ys)
        figure.draw(figure.signal(xs, ys, marker=_marker("┊", ink)))
    if chart.y.budget:
        xs = _across(width)
        ys = [chart.y.scale.share(chart.y.budget)] * len(xs)
        figure.draw(figure.signal(xs, ys, marker=_marker("┄", ink)))

    marks = MARKS if plain else "•"
    for points, mark, color in zip(chart.series.values(), cycle(marks), cycle(colors)):
        if not points:
            continue
        xs = [chart.x.scale.share(point.x) for point in points]
        ys = [chart.y.scale.share(point.y) for point in points]
        if chart.joined:
            figure.draw(figure.signal(xs, ys, marker=_marker("braille", color)).lines())
        if chart.dotted or plain:
            figure.draw(figure.signal(xs, ys, marker=_marker(mark, color)))

    drawn = figure.build().string().rstrip("\n")
    text = Text.from_ansi(drawn, no_wrap=True, overflow="crop")
    text.style = ink
    return text


def _blank_figure(width: int, height: int) -> Any:
    import plotext

    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)  # or the size is clipped to the terminal's
    figure.plot_size(width, height)
    figure.theme("colorless")
    return figure


def _marker(symbol: str, color: str) -> Any:
    import plotext

    rgb = tuple(Color.parse(color).get_truecolor())
    return plotext.marker(symbol, plotext.pixel(foreground=rgb))


def _set_ticks(ruler: Any, axis: Axis, most: int) -> None:
    marks = axis.marks(max(FEWEST_TICKS, most))
    ruler.lim(0, 1)
    ruler.ticks([share for share, _ in marks], [label for _, label in marks])


def _across(cells: int) -> list[float]:
    """Shares from one end of an axis to the other, close enough to fill each of its cells."""
    return [step / cells for step in range(cells + 1)]
