"""A tap's timeline in a printed report."""

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.core.text import one_line, shorten
from ttft_tui.core.units import plural
from ttft_tui.figures.calls import Call
from ttft_tui.output.call_bars import LEGEND, Phase, Run, Window, show_times
from ttft_tui.output.console import Tones

MOST_ROWS = 20
NAME_CHARS = 20
# The number, the three times, and the spaces between the columns.
BESIDE_THE_BAR = 42
NARROWEST_BAR = 10
TONES: dict[Phase, str] = {"gap": "warn", "waiting": "muted", "reasoning": "muted", "answer": "good", "failed": "bad"}


def _painted(runs: list[Run], tones: Tones) -> Text:
    return Text.assemble(*[(text, tones[TONES[phase]]) for text, phase in runs], no_wrap=True)


def timeline(calls: list[Call], width: int, tones: Tones) -> list[RenderableType]:
    """The last calls. The app and the page have them all."""
    shown = calls[-MOST_ROWS:]
    names = [shorten(one_line(call.target), NAME_CHARS) for call in shown]
    bar_width = max(NARROWEST_BAR, width - BESIDE_THE_BAR - max(len("model"), *map(len, names)))
    window = Window.around(shown)

    table = Table(box=None, pad_edge=False, header_style=tones["muted"])
    table.add_column("call", justify="right", style=tones["muted"])
    table.add_column("model", no_wrap=True)
    for title in ("gap", "first token", "total"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column(width=bar_width)
    for call, name in zip(shown, names, strict=True):
        table.add_row(str(call.request), Text(name), *show_times(call), _painted(window.bar(call, bar_width), tones))

    legend = _painted(LEGEND, tones)
    if len(shown) < len(calls):
        legend.append(f"    The last {len(shown)} of {plural(len(calls), 'call')}.", tones["muted"])
    return [table, legend]
