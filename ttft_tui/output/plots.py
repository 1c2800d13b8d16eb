"""Charts drawn in the terminal, by plotext."""

from collections.abc import Sequence

from rich.color import Color
from rich.text import Text

from ttft_tui.output.charts import Chart

# Without colour, each series has a mark of its own.
MARKS = "●▲■◆✚▼○□"


def _rgb(color: str) -> tuple[int, ...]:
    return tuple(Color.parse(color).get_truecolor())


def legend(chart: Chart, colors: Sequence[str], plain: bool = False) -> Text:
    keys = [
        Text(f"{MARKS[index % len(MARKS)] if plain else '●'}\xa0{name}", colors[index % len(colors)])
        for index, name in enumerate(chart.series)
    ]
    return Text("  ").join([*keys, *[Text("┄\xa0budget")] * bool(chart.x.budget or chart.y.budget)])


def draw(chart: Chart, width: int, height: int, colors: Sequence[str], ink: str, plain: bool = False) -> Text:
    """plotext has one shared figure, so call this from one thread only."""
    import plotext

    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(max(width, 24), max(height, 7))
    figure.theme("colorless")
    # We give it only shares from 0 to 1: a NaN aborts the process, and its log axes refuse a zero.
    for name, axis, most in (("x", chart.x, width // 11), ("y", chart.y, height // 2)):
        marks = axis.marks(max(2, most))
        figure.ruler(name).lim(0, 1)
        figure.ruler(name).ticks([share for share, _ in marks], [label for _, label in marks])
        if axis.budget:
            count = height if name == "x" else width
            along, fixed = [step / count for step in range(count + 1)], [axis.scale.share(axis.budget)] * (count + 1)
            line = (fixed, along, "┊") if name == "x" else (along, fixed, "┄")
            figure.draw(figure.signal(*line[:2], marker=plotext.marker(line[2], plotext.pixel(foreground=_rgb(ink)))))
    for index, points in enumerate(chart.series.values()):
        if not points:
            continue
        pixel = plotext.pixel(foreground=_rgb(colors[index % len(colors)]))
        xs, ys = [chart.x.scale.share(x) for x, _ in points], [chart.y.scale.share(y) for _, y in points]
        if chart.joined:
            figure.draw(figure.signal(xs, ys, marker=plotext.marker("braille", pixel)).lines())
        if plain or not chart.joined or chart.x.ticks:
            figure.draw(
                figure.signal(xs, ys, marker=plotext.marker(MARKS[index % len(MARKS)] if plain else "•", pixel))
            )
    text = Text.from_ansi(figure.build().string().rstrip("\n"), no_wrap=True, overflow="crop")
    text.style = ink
    return text
