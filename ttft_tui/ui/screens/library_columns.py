"""The Library's columns."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rich.cells import cell_len

from ttft_tui.browsing.gist import Depth, Result, Wait
from ttft_tui.browsing.item import Item
from ttft_tui.browsing.search import ORDERS
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_duration
from ttft_tui.figures.words import BRIEF, show_time
from ttft_tui.recording.placing import DATED
from ttft_tui.ui.widgets.listing import Cell, Field

WHEN = "when"
UNREAD = "…"
NOTHING = "–"
# What a name or the targets are sure of, on a narrow page and on any other. Longer ones get what room is spare.
NARROW_PAGE = 100
SURE_WHEN_NARROW = 16
SURE_WIDTH = 20
WHOLE_NAMES_FROM = 190
_SIMULATED_ENDING = re.compile(r"-simulated(?=(-\d+)?$)")


class _Widths(NamedTuple):
    name: int
    kind: int
    targets: int
    notes: int
    figure: int
    whole_name: int


NARROWEST = _Widths(name=8, kind=5, targets=8, notes=9, figure=5, whole_name=8)


def _results(item: Item) -> list[Result]:
    """A watch has those of its latest part."""
    return next((gist.results for gist in reversed(item.gists) if gist.results), [])


def _waits(item: Item) -> list[Wait]:
    """In the figure that its budget times, quickest first."""
    waits = [result.waits.get(item.gists[-1].budget.metric) for result in _results(item)]
    return sorted((wait for wait in waits if wait), key=lambda wait: wait.median_ns)


def _quickest_ns(item: Item) -> int | None:
    waits = _waits(item)
    return waits[0].median_ns if waits else None


def _from_to(low: str, high: str) -> str:
    return low if low == high else f"{low}–{high}"


def _headline(item: Item) -> Cell:
    """From the quickest target or case to the slowest. It ranks nobody, as that takes a test."""
    if item.problem:
        return "unreadable", "bad"
    if item.depth < Depth.MEASURED:
        return UNREAD, "muted"
    if users := item.gists[-1].capacity.values():
        fewest_to_most = _from_to(f"{min(users):,}", f"{max(users):,}")
        return f"kept {fewest_to_most} at once", "text"
    waits = _waits(item)
    if not waits:
        results = _results(item)
        all_failed = bool(results) and all(result.failed == result.count for result in results)
        return ("all failed", "bad") if all_failed else (NOTHING, "muted")
    quickest = show_duration(waits[0].median_ns, waits[0].at_least)
    slowest = show_duration(waits[-1].median_ns, waits[-1].at_least)
    return _from_to(quickest, slowest), "text"


def _figure(item: Item) -> Cell:
    """What the wait is for: the first token, answer or sentence, or the total."""
    is_a_wait = item.gists and _waits(item) and not item.gists[-1].capacity
    if not is_a_wait:
        return "", "muted"
    return BRIEF[item.gists[-1].budget.metric].removesuffix(" time"), "muted"


def _share_in_budget(item: Item) -> float | None:
    """A search breaks its budget on purpose, so its share would mislead."""
    results = [result for gist in item.gists for result in gist.results]
    judged = sum(result.judged for result in results)
    if not judged or item.kind == "capacity":
        return None
    return sum(result.met for result in results) / judged


def _in_budget(item: Item) -> Cell:
    share = _share_in_budget(item)
    if share is None:
        return "", "muted"
    # Rounded down, so that 100% means every request. The inner rounding keeps 0.29 * 100 from becoming 28.
    percent = int(round(share * 100, 6))
    return f"{percent}%", "muted"


def _kind(item: Item) -> Cell:
    return (f"sim {item.kind}", "warn") if item.simulated else (item.kind, "muted")


def _when(item: Item) -> Cell:
    return show_time(item.started_at), "muted"


def _requests(item: Item) -> Cell:
    return "" if item.requests is None else f"{item.requests:,}", "muted"


def _targets(item: Item) -> Cell:
    if item.problem:
        return one_line(item.problem), "bad"
    return one_line(", ".join(item.targets)), "text"


def _notes(item: Item) -> Cell:
    return one_line(", ".join(item.other_notes)), "muted"


def _short_name(item: Item) -> str:
    """Other columns tell the time and what is simulated, so a default name can do without those parts."""
    name = one_line(item.name)
    dated = DATED.match(name)
    return "…" + _SIMULATED_ENDING.sub("", name[dated.end() :]) if dated else name


def _name(item: Item) -> Cell:
    return _short_name(item), "text"


def _whole_name(item: Item) -> Cell:
    return one_line(item.name), "text"


def _sortable(field: Field[Item]) -> Field[Item]:
    """As `list --sort` has it."""
    key, descending = ORDERS[field.title]
    return replace(field, order=key, descending=descending)


class Columns:
    """They are as wide as the whole library needs, so that they stand still during a search."""

    def __init__(self, is_marked: Callable[[Item], bool]) -> None:
        self._is_marked = is_marked
        # An item never changes, and measuring thousands again for each batch that is read would show.
        self._widths: WeakKeyDictionary[Item, _Widths] = WeakKeyDictionary()

    def _widest(self, items: list[Item]) -> _Widths:
        for item in items:
            if item not in self._widths:
                cells = [cell(item) for cell in (_name, _kind, _targets, _notes, _figure, _whole_name)]
                self._widths[item] = _Widths(*(cell_len(text) for text, _ in cells))
        by_column = zip(NARROWEST, *(self._widths[item] for item in items), strict=True)
        return _Widths(*map(max, by_column))

    def _mark(self, item: Item) -> Cell:
        return "●" if self._is_marked(item) else "", "accent"

    def fields(self, items: list[Item], width: int) -> list[Field[Item]]:
        widest = self._widest(items)
        sure = SURE_WHEN_NARROW if width < NARROW_PAGE else SURE_WIDTH
        shows_whole_names = width >= WHOLE_NAMES_FROM
        name = _whole_name if shows_whole_names else _name
        widest_name = widest.whole_name if shows_whole_names else widest.name
        return [
            Field("", 1, self._mark),
            _sortable(Field("name", min(widest_name, sure), name, grows=True, widest=widest_name)),
            _sortable(Field(WHEN, 16, _when)),
            _sortable(Field("kind", widest.kind, _kind)),
            Field("targets", min(widest.targets, sure), _targets, rank=3, grows=True, widest=widest.targets),
            _sortable(Field("requests", 9, _requests, rank=6, right=True)),
            Field("median wait", 15, _headline, order=_quickest_ns, right=True, descending=False),
            Field("for", widest.figure, _figure, rank=2),
            Field("in budget", 10, _in_budget, order=_share_in_budget, rank=5, right=True),
            Field("notes", NARROWEST.notes, _notes, rank=4, grows=True),
        ]
