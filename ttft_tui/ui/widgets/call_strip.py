"""A tap's latest calls and the gaps between them, on one time axis."""

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.message import Message

from ttft_tui.core.text import one_line
from ttft_tui.core.units import FINE_STEPS, round_up
from ttft_tui.figures.calls import LONGEST_GAP_NS, Call, CallLog
from ttft_tui.output.call_bars import LEGEND, Run, Window, show_times
from ttft_tui.ui.lines import Line, clip, fit, size
from ttft_tui.ui.palette import Palette
from ttft_tui.ui.widgets.canvas import Canvas
from ttft_tui.ui.widgets.grid import Grid

HEADER_ROWS = 1
# The strip takes up to this share of the page, and the panes have the rest.
MOST_OF_THE_PAGE = 0.4
FEWEST_ROWS = 3
LONGEST_NAME = 20
FIGURE_WIDTHS = {"gap": 9, "first token": 13, "total": 9}
NUMBER_WIDTH = 6
AROUND_BAR = 3
ROLES = {"gap": "warn", "waiting": "waiting", "reasoning": "reasoning", "failed": "bad"}


def rows_for_calls(log: CallLog, page_height: int) -> int:
    """A replay has its height from the start, so that the panes hold still."""
    most = max(FEWEST_ROWS, round(page_height * MOST_OF_THE_PAGE) - HEADER_ROWS)
    return HEADER_ROWS + max(FEWEST_ROWS, min(len(log.calls) + 1, most))


def painted(runs: list[Run], color: int | str, ink: Palette, raised: bool = False) -> Line:
    return [Segment(text, ink(ROLES.get(phase, color), raised=raised)) for text, phase in runs]


def _awaited(calls: list[Call], now_ns: int) -> Call | None:
    """The gap that is under way, as a call that is about to begin."""
    ends = [(call.began_ns + call.end_ns, call.at_ns + call.end_ns) for call in calls if call.end_ns is not None]
    any_in_flight = len(ends) < len(calls)
    if not calls or any_in_flight:
        return None
    ended_ns, ended_at_ns = max(ends)
    gap_ns = now_ns - ended_ns
    if gap_ns <= 0:
        return None
    return Call(request=0, target="", began_ns=now_ns, at_ns=ended_at_ns + min(gap_ns, LONGEST_GAP_NS), gap_ns=gap_ns)


class CallStrip(Canvas):
    class Chosen(Message):
        def __init__(self, request: int) -> None:
            super().__init__()
            self.request = request

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid
        self._log: CallLog | None = None
        self._now_ns = 0
        self._is_going = False
        self._rows: list[Call] = []

    def show(self, log: CallLog, now_ns: int, is_going: bool) -> None:
        self._log = log
        self._now_ns = now_ns
        self._is_going = is_going
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        place = event.y - HEADER_ROWS
        if 0 <= place < len(self._rows) and self._rows[place].request:
            self.post_message(self.Chosen(self._rows[place].request))

    def draw(self, width: int, height: int) -> list[Line]:
        rows = height - HEADER_ROWS
        calls = self._log.latest(rows, self._now_ns) if self._log else []
        if self._is_going and (awaited := _awaited(calls, self._now_ns)):
            calls = [*calls, awaited][-rows:]
        self._rows = calls
        if not calls:
            return []

        name_width = min(LONGEST_NAME, max(len("model"), *(cell_len(one_line(call.target)) for call in calls)))
        before_bar = NUMBER_WIDTH + len(" ") + name_width + sum(FIGURE_WIDTHS.values())
        bar_width = max(1, width - before_bar - AROUND_BAR)
        tight = Window.around(calls, self._now_ns)
        window = tight._replace(span_ns=round_up(tight.span_ns, FINE_STEPS))  # so that it seldom has to grow
        return [
            self._header(name_width, bar_width),
            *(self._row(call, name_width, window, bar_width) for call in calls),
        ]

    def _header(self, name_width: int, bar_width: int) -> Line:
        titles = "".join(title.rjust(cells) for title, cells in FIGURE_WIDTHS.items())
        line = [Segment(f"{'call':>{NUMBER_WIDTH}} {'model':{name_width}}{titles}  ", self.ink("muted", bold=True))]
        legend = painted(LEGEND, "muted", self.ink)
        return line + legend if size(legend) <= bar_width else line

    def _row(self, call: Call, name_width: int, window: Window, bar_width: int) -> Line:
        ink = self.ink
        color = self._grid.color_of(call.target) if call.request else 0
        figures = show_times(call)
        gap, *others = (text.rjust(cells) for text, cells in zip(figures, FIGURE_WIDTHS.values(), strict=True))
        return [
            Segment(f"{call.request or '':>{NUMBER_WIDTH}} ", ink("muted")),
            *fit([Segment(clip(one_line(call.target), name_width), ink(color))], name_width, ink()),
            Segment(gap, ink("warn")),
            Segment("".join(others) + "  ", ink()),
            *painted(window.bar(call, bar_width, self._now_ns), color, ink),
        ]
