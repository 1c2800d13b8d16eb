"""A reply broken into rows once, so that no word moves as the rest arrives."""

from bisect import bisect_right
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ttft_tui.core.units import MS
from ttft_tui.output.drawing.marks import Ink
from ttft_tui.output.drawing.wrapping import Measure, line_spans
from ttft_tui.output.excerpts import Arrival

INKS = {"answer": "answer", "reasoning": "reasoning", "tool": "accent", "result": "muted", "trouble": "bad"}
SIGNS = {"reasoning": "Thinking: ", "tool": "→ ", "result": "← "}
# Nobody reads a page in less, and every page adds to a GIF's size.
SHORTEST_PAGE_NS = 600 * MS


class _Row(NamedTuple):
    """`times` has the arrival of each letter."""

    text: str
    ink: Ink
    times: list[int]


def _rows(arrivals: list[Arrival], width: float, measure: Measure) -> list[_Row]:
    rows = []
    for kind, grouped in groupby(arrivals, key=attrgetter("kind")):
        alike = list(grouped)
        alike.insert(0, alike[0]._replace(text=SIGNS.get(kind, "")))
        text = "".join(arrival.text for arrival in alike).replace("\t", " ")
        times = [arrival.at_ns for arrival in alike for _ in arrival.text]
        for span in line_spans(text, width, measure):
            line = text[span].strip()
            indent = len(text[span]) - len(text[span].lstrip())
            if line:
                rows.append(_Row(line, INKS[kind], times[span][indent:]))
    return rows


class _Page(NamedTuple):
    shown_ns: int
    top: int


def _pages(rows: list[_Row], height: int) -> list[_Page]:
    """A page starts with the row before the latest, but the last is always full."""
    starts = [row.times[0] for row in rows]
    last_top = len(rows) - height
    pages = [_Page(shown_ns=-SHORTEST_PAGE_NS, top=0)]
    while pages[-1].top < last_top:
        page = pages[-1]
        overflows_ns = starts[page.top + height]
        due_ns = min(max(overflows_ns, page.shown_ns + SHORTEST_PAGE_NS), starts[-1])
        latest = bisect_right(starts, due_ns) - 1
        pages.append(_Page(due_ns, top=min(latest - 1, last_top)))
    return pages


class Captions:
    """A full pane turns over like a page. Scrolling would make a GIF many times as large."""

    def __init__(self, arrivals: list[Arrival], width: float, measure: Measure, height: int) -> None:
        self._rows = _rows(arrivals, width, measure)
        self._pages = _pages(self._rows, height)
        self._height = height

    def at(self, at_ns: int) -> list[tuple[str, Ink]]:
        turned = bisect_right(self._pages, at_ns, key=attrgetter("shown_ns"))
        top = self._pages[turned - 1].top
        begun = [row for row in self._rows[top : top + self._height] if row.times[0] <= at_ns]
        return [(row.text[: bisect_right(row.times, at_ns)], row.ink) for row in begun]
