"""A table that draws only the rows in sight, so that 100,000 of them cost nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.message import Message

from ttft_tui.core.fitting import ESSENTIAL, drop_by_rank
from ttft_tui.ui.lines import Line, fit, size, spread
from ttft_tui.ui.widgets.canvas import Canvas, centred_message

T = TypeVar("T")
Cell = tuple[str, str | int]

HEADER_ROWS = 1
CURSOR_WIDTH = 1
SCROLLBAR_WIDTH = 1
AROUND_CELL = 2  # a space on each side
NARROWEST_GROWN = 3
# A page leaves one row of the last in sight.
PAGE_OVERLAP = 1
WHEEL_ROWS = 3


@dataclass
class Field(Generic[T]):
    """A column. `cell` gives a text and its colour's role, unless `paint` draws the cell.

    `order` is the key to sort by. Where room is short, the highest `rank` is dropped first. One that `grows` shares
    the spare room, up to its `widest`. Figures are on the `right`, and sort with the largest first unless `descending`
    says otherwise.
    """

    title: str
    width: int
    cell: Callable[[T], Cell] | None = None
    order: Callable[[T], Any] | None = None
    rank: int = ESSENTIAL
    right: bool = False
    grows: bool = False
    paint: Callable[[T, int, bool], Line] | None = None
    widest: int | None = None
    descending: bool | None = None

    @property
    def starts_descending(self) -> bool:
        return self.right if self.descending is None else self.descending


def _width_of(fields: list[Field[T]]) -> int:
    return sum(field.width + AROUND_CELL for field in fields)


def _lay_out(fields: list[Field[T]], width: int) -> list[tuple[Field[T], int]]:
    """The fields that fit, each with its width."""
    fields = drop_by_rank(fields, rank=lambda field: field.rank, fits=lambda kept: _width_of(kept) <= width)
    rooms = [field.width for field in fields]
    spare = width - _width_of(fields)
    growing = [place for place, field in enumerate(fields) if field.grows]

    def wants(place: int) -> int:
        widest = fields[place].widest
        return width if widest is None else widest - fields[place].width

    # Those that want least go first, and leave the rest of their share to the others.
    for served, place in enumerate(sorted(growing, key=wants)):
        extra = min(wants(place), spare // (len(growing) - served))
        rooms[place] = max(NARROWEST_GROWN, rooms[place] + extra)
        spare -= extra
    return list(zip(fields, rooms, strict=True))


class Listing(Canvas, Generic[T]):
    """`empty` is what it says when it has no rows."""

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.fields: list[Field[T]] = []
        self.rows: list[T] = []
        self.empty = ""
        self.cursor = 0
        self.sorted_by: str | None = None
        self.descending = False
        self._top = 0
        self._columns: list[tuple[Field[T], int]] = []

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def in_sight(self) -> list[T]:
        return self.rows[self._top : self._top + max(1, self.size.height - HEADER_ROWS)]

    def fill(self, fields: list[Field[T]], rows: Sequence[T], identity: Callable[[T], object]) -> None:
        """The cursor stays on its row, if that is still there."""
        before = None if self.current is None else identity(self.current)
        self.fields = fields
        self.rows = list(rows)
        self._sort()
        matches = (place for place, row in enumerate(self.rows) if identity(row) == before)
        self.move_to(next(matches, self.cursor))

    def _sort(self) -> None:
        """Rows with no value come last, whichever way the others run."""
        orders = {field.title: field.order for field in self.fields}
        order = None if self.sorted_by is None else orders.get(self.sorted_by)
        if order is None:
            return
        known = [row for row in self.rows if order(row) is not None]
        unknown = [row for row in self.rows if order(row) is None]
        self.rows = sorted(known, key=order, reverse=self.descending) + unknown

    def sort(self, title: str | None, descending: bool) -> None:
        self.sorted_by = title
        self.descending = descending
        self._sort()
        self.move_to(0)

    def reverse(self) -> None:
        self.sort(self.sorted_by, not self.descending)

    def sort_by_next(self) -> None:
        sortable = [field for field, _ in self._columns if field.order]
        if not sortable:
            return
        titles = [field.title for field in sortable]
        place = 0
        if self.sorted_by in titles:
            place = (titles.index(self.sorted_by) + 1) % len(titles)
        field = sortable[place]
        # Figures start with the largest. The first column only numbers the rows, so it counts up.
        self.sort(field.title, descending=field.starts_descending and place > 0)

    def move_to(self, place: int) -> None:
        self.cursor = max(0, min(place, len(self.rows) - 1))
        self.redraw()
        self.post_message(self.Moved())

    def move(self, step: int, pages: bool = False) -> None:
        if pages:
            step *= max(1, self.size.height - HEADER_ROWS - PAGE_OVERLAP)
        self.move_to(self.cursor + step)

    def draw(self, width: int, height: int) -> list[Line]:
        if not self.rows:
            return centred_message(self.empty, width, height, self.ink)
        self._columns = _lay_out(self.fields, width - CURSOR_WIDTH - SCROLLBAR_WIDTH)
        room = max(1, height - HEADER_ROWS)
        self._scroll_to_cursor(room)
        lines = [self._header()]
        for y, row in enumerate(self.rows[self._top : self._top + room]):
            at_cursor = self._top + y == self.cursor
            lines.append([*self._row(row, at_cursor, width - SCROLLBAR_WIDTH), self._scrollbar(y, room)])
        return lines

    def _scroll_to_cursor(self, room: int) -> None:
        """Scrolls as little as it can, and never past the last row."""
        lowest_top = self.cursor - room + 1
        highest_top = min(self.cursor, len(self.rows) - room)
        self._top = max(0, min(max(self._top, lowest_top), highest_top))

    def _header(self) -> Line:
        ink = self.ink
        header = [Segment(" " * CURSOR_WIDTH, ink())]
        for field, room in self._columns:
            title = field.title
            role = "muted"
            if field.title == self.sorted_by:
                title += "▾" if self.descending else "▴"
                role = "accent"
            aligned = title.rjust(room) if field.right else title.ljust(room)
            # A long title may run into the space after it, but no further.
            text = f" {aligned} "[: room + AROUND_CELL]
            header.append(Segment(text, ink(role, bold=True)))
        return header

    def _row(self, row: T, at_cursor: bool, width: int) -> Line:
        ink = self.ink
        blank = ink(raised=at_cursor)
        space = Segment(" ", blank)
        line = [Segment("▌" if at_cursor else " ", ink("accent", raised=at_cursor))]
        for field, room in self._columns:
            content = self._cell(field, row, room, at_cursor)
            if field.right and size(content) < room:
                aligned = spread([], content, room, blank)
            else:
                aligned = fit(content, room, blank)
            line += [space, *aligned, space]
        return fit(line, width, blank)

    def _cell(self, field: Field[T], row: T, room: int, at_cursor: bool) -> Line:
        if field.paint:
            return field.paint(row, room, at_cursor)
        assert field.cell
        text, role = field.cell(row)
        return [Segment(text, self.ink(role, raised=at_cursor))]

    def _scrollbar(self, y: int, room: int) -> Segment:
        if len(self.rows) <= room:
            return Segment(" ", self.ink("lines"))
        thumb = self.cursor * (room - 1) // (len(self.rows) - 1)
        if y == thumb:
            return Segment("┃", self.ink("muted"))
        return Segment("│", self.ink("lines"))

    def on_click(self, event: events.Click) -> None:
        if event.y == 0:
            self._sort_by_click(event.x)
            return
        place = self._top + event.y - HEADER_ROWS
        if place < len(self.rows):
            self.move_to(place)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def _sort_by_click(self, x: int) -> None:
        """Figures start with the largest, and a second click turns the order round."""
        field = self._field_at(x)
        if field is None or field.order is None:
            return
        descending = not self.descending if field.title == self.sorted_by else field.starts_descending
        self.sort(field.title, descending)

    def _field_at(self, x: int) -> Field[T] | None:
        start = CURSOR_WIDTH
        for field, room in self._columns:
            end = start + room + AROUND_CELL
            if start <= x < end:
                return field
            start = end
        return None

    def on_mouse_scroll_down(self) -> None:
        self.move(WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.move(-WHEEL_ROWS)
