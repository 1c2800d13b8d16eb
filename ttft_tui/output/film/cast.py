"""A clip as an asciicast, version 2. The only escape codes in it are ours."""

from collections.abc import Iterator

import msgspec
from rich.cells import cell_len
from rich.style import Style

from ttft_tui.config import themes
from ttft_tui.core.units import SECOND
from ttft_tui.figures.words import ANSWER_IN_LIST, REASONING, WAITING
from ttft_tui.output.drawing.marks import Ink, color_of
from ttft_tui.output.drawing.wrapping import cut_at_end, cut_in_middle, wrap
from ttft_tui.output.film.captions import Captions
from ttft_tui.output.film.reel import FINAL_REST_NS, Reel, Take

Run = tuple[str, Ink]
Row = list[Run]

COLUMNS = 120
GAP = 3
ROWS_OF_TEXT = 6
TRACK = (WAITING, REASONING, ANSWER_IN_LIST)
CLEAR = "\x1b[2J"
HIDE_CURSOR = "\x1b[?25l"
SHOW_CURSOR = "\x1b[?25h"
ERASE_REST = "\x1b[K"


def _go_to(row: int) -> str:
    return f"\x1b[{row + 1};1H"


def _width(row: Row) -> int:
    return sum(cell_len(text) for text, _ in row)


class _Pane:
    def __init__(self, take: Take, width: int, duration_ns: int) -> None:
        self._take = take
        self._width = width
        self._duration_ns = duration_ns
        self._captions = Captions(take.arrivals, width, cell_len, ROWS_OF_TEXT)

    def _cell(self, at_ns: int) -> int:
        return round(self._width * at_ns / self._duration_ns)

    def rows(self, at_ns: int) -> list[Row]:
        """Each is filled out to the pane's width and the gap after it."""
        take = self._take
        stopwatch = take.stopwatch(at_ns)
        name = cut_in_middle(take.label, self._width - len(take.usual) - 1, cell_len)
        usual = take.usual.rjust(self._width - cell_len(name))
        text: list[Row] = [[run] for run in self._captions.at(at_ns)]
        stretches = zip(TRACK, take.stretches(at_ns), strict=True)
        rows: list[Row] = [
            [(name, take.series), (usual, "muted")],
            [(f"{stopwatch.figure} s ", stopwatch.ink), (stopwatch.caption, stopwatch.caption_ink)],
            [(sign * (self._cell(end_ns) - self._cell(start_ns)), ink) for sign, (start_ns, end_ns, ink) in stretches],
            *text,
            *([] for _ in range(ROWS_OF_TEXT - len(text) + 1)),
        ]
        return [[*row, (" " * (self._width + GAP - _width(row)), "text")] for row in rows]


def _screens(reel: Reel) -> Iterator[tuple[int, list[Row]]]:
    width = (COLUMNS + GAP) // reel.columns - GAP
    panes = [_Pane(take, width, reel.duration_ns) for take in reel.takes]
    heading = cut_at_end(reel.heading, COLUMNS - len(reel.simulated) - GAP, cell_len)
    above: list[Row] = [
        [(heading, "text"), (reel.simulated.rjust(COLUMNS - cell_len(heading)), "warn")],
        [(cut_at_end(reel.prompt, COLUMNS, cell_len), "muted")],
        [],
    ]
    below: list[Row] = [[(line, "muted")] for line in wrap(reel.about, COLUMNS, cell_len)]
    for at_ns in reel.instants:
        screen = list(above)
        for first in range(0, len(panes), reel.columns):
            side_by_side = [pane.rows(at_ns) for pane in panes[first : first + reel.columns]]
            for parts in zip(*side_by_side, strict=True):
                *runs, _ = (run for part in parts for run in part)  # the last gap would pass the screen's edge
                screen.append(runs)
        yield at_ns, screen + below


def _event(at_ns: int, output: str) -> bytes:
    return msgspec.json.encode([at_ns / SECOND, "o", output]) + b"\n"


def cast(reel: Reel) -> bytes:
    colors = themes.built_in().colors

    def painted(row: Row) -> str:
        return "".join(Style.parse(color_of(ink, colors)).render(text) for text, ink in row if text)

    events = [_event(0, CLEAR + HIDE_CURSOR)]
    shown: dict[int, Row] = {}
    for at_ns, screen in _screens(reel):
        changed = {place: row for place, row in enumerate(screen) if row != shown.get(place)}
        shown |= changed
        if changed:
            events.append(_event(at_ns, "".join(_go_to(at) + ERASE_REST + painted(row) for at, row in changed.items())))
    events.append(_event(reel.instants[-1] + FINAL_REST_NS, _go_to(len(shown)) + SHOW_CURSOR))
    header = {"version": 2, "width": COLUMNS, "height": len(shown) + 1, "title": reel.heading}
    return b"".join([msgspec.json.encode(header), b"\n", *events])
