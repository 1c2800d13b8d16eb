"""A table that draws only the rows in sight, so that 100,000 of them cost nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.message import Message

from ttft_tui.core.fitting import drop_by_rank
from ttft_tui.ui.lines import Line, fit, size, spread, wrapped
from ttft_tui.ui.widgets.canvas import Canvas

T = TypeVar("T")
Cell = tuple[str, str | int]


@dataclass
class Field(Generic[T]):
    """`cell` gives a text and its colour's role, unless `paint` draws the cell. High ranks go first."""

    title: str
    width: int
    cell: Callable[[T], Cell] | None = None
    order: Callable[[T], Any] | None = None
    rank: int = 0
    right: bool = False
    grows: bool = False
    paint: Callable[[T, int, bool], Line] | None = None


class Listing(Canvas, Generic[T]):
    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.fields: list[Field[T]] = []
        self.rows: list[T] = []
        self.empty = ""
        self.cursor = self._top = 0
        self.sorted_by: str | None = None
        self.descending = False
        self._laid: list[tuple[Field[T], int]] = []

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    def fill(self, fields: list[Field[T]], rows: Sequence[T], identity: Callable[[T], object]) -> None:
        """The cursor stays on its row, if that is still there."""
        before = None if self.current is None else identity(self.current)
        self.fields, self.rows = fields, list(rows)
        self._sort()
        place = next((i for i, row in enumerate(self.rows) if identity(row) == before), self.cursor)
        self.move_to(place)

    def _sort(self) -> None:
        if order := next((field.order for field in self.fields if field.title == self.sorted_by), None):
            known = [row for row in self.rows if order(row) is not None]
            self.rows = sorted(known, key=order, reverse=self.descending) + [r for r in self.rows if order(r) is None]

    def sort(self, title: str | None, descending: bool) -> None:
        self.sorted_by, self.descending = title, descending
        self._sort()
        self.move_to(0)

    def sort_by_next(self) -> None:
        if fields := [field for field, _ in self._laid if field.order]:
            titles = [field.title for field in fields]
            place = (titles.index(self.sorted_by) + 1) % len(titles) if self.sorted_by in titles else 0
            self.sort(titles[place], descending=fields[place].right and place > 0)

    def move_to(self, place: int) -> None:
        self.cursor = max(0, min(place, len(self.rows) - 1))
        self.redraw()
        self.post_message(self.Moved())

    def move(self, step: int, pages: bool = False) -> None:
        self.move_to(self.cursor + step * (max(1, self.size.height - 2) if pages else 1))

    def _lay_out(self, width: int) -> list[tuple[Field[T], int]]:
        fields = drop_by_rank(
            self.fields, rank=lambda field: field.rank, fits=lambda kept: sum(f.width + 2 for f in kept) <= width
        )
        spare = (width - sum(f.width + 2 for f in fields)) // max(1, sum(f.grows for f in fields))
        return [(field, max(3, field.width + spare) if field.grows else field.width) for field in fields]

    def _row(self, row: T, here: bool, width: int) -> Line:
        ink = self.ink
        blank = ink(raised=here)
        line = [Segment("▌" if here else " ", ink("accent", raised=here))]
        for field, room in self._laid:
            if field.paint:
                part = field.paint(row, room, here)
            else:
                assert field.cell
                text, role = field.cell(row)
                part = [Segment(text, ink(role, raised=here))]
            aligned = spread([], part, room, blank) if field.right and size(part) < room else fit(part, room, blank)
            line += [Segment(" ", blank), *aligned, Segment(" ", blank)]
        return fit(line, width, blank)

    def draw(self, width: int, height: int) -> list[Line]:
        ink = self.ink
        if not self.rows:
            text = wrapped(self.empty, min(width - 4, 60), ink("muted"))
            return [[]] * ((height - len(text)) // 2) + [
                [Segment(" " * ((width - size(t)) // 2), ink()), *t] for t in text
            ]
        self._laid = self._lay_out(width - 2)
        header = [Segment(" ", ink())]
        for field, room in self._laid:
            chosen = field.title == self.sorted_by
            title = field.title + ("▾" if self.descending else "▴") * chosen
            title = title.rjust(room) if field.right else title.ljust(room)
            header.append(Segment(f" {title} "[: room + 2], ink("accent" if chosen else "muted", bold=True)))
        room = max(1, height - 1)
        self._top = max(0, min(max(self._top, self.cursor - room + 1), self.cursor, len(self.rows) - room))
        thumb = self.cursor * (room - 1) // max(1, len(self.rows) - 1) if len(self.rows) > room else None
        lines = [header]
        for y, row in enumerate(self.rows[self._top : self._top + room]):
            bar = Segment(" " if thumb is None else "┃" if y == thumb else "│", ink("muted" if y == thumb else "lines"))
            lines.append([*self._row(row, self._top + y == self.cursor, width - 1), bar])
        return lines

    def on_click(self, event: events.Click) -> None:
        if event.y == 0:
            edge = 1
            for field, room in self._laid:
                if edge <= event.x < edge + room + 2 and field.order:
                    self.sort(field.title, not self.descending if field.title == self.sorted_by else field.right)
                edge += room + 2
        elif self._top + event.y <= len(self.rows):
            self.move_to(self._top + event.y - 1)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def on_mouse_scroll_down(self) -> None:
        self.move(3)

    def on_mouse_scroll_up(self) -> None:
        self.move(-3)
