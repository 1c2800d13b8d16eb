"""A row of a file, whose cells are taken out by name as an item is made of it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ttft_tui.core import jsontext
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json
from ttft_tui.core.text import well_formed
from ttft_tui.planning.items.item import Place

# Fields that are nested deeper than this are not looked for by name.
MOST_NESTING = 3


class Row:
    """Names are asked for in their normal form, such as `prompt_label`. What is left keeps the file's spelling.

    In a table, every cell is text. In a batch file, every row is a request. A row `is_line` in plain text.
    """

    def __init__(
        self, place: Place, cells: Json, in_table: bool = False, in_batch: bool = False, is_line: bool = False
    ) -> None:
        self.place = place
        self.cells = cells
        self.in_table = in_table
        self.in_batch = in_batch
        self.is_line = is_line
        self._spellings = {normal(name): name for name in cells}

    def __contains__(self, name: str) -> bool:
        return name in self._spellings

    def get(self, name: str) -> Any:
        return self.cells[self._spellings[name]] if name in self else None

    def take(self, name: str) -> Any:
        return self.cells.pop(self._spellings.pop(name)) if name in self else None

    def take_text(self, name: str) -> str:
        """Leaves a cell that holds something else, so that it is among those named as not sent."""
        if self.get(name) is None or isinstance(self.get(name), str):
            return jsontext.as_text(self.take(name))
        return ""

    def lift(self, name: str) -> None:
        """Makes a nested field, such as `a.b`, a cell of the row under its normal name."""
        if name in self:
            return
        for spelling, holder, key in _nested_fields(self.cells):
            if normal(spelling) == name:
                self.cells[spelling] = holder.pop(key)
                self._spellings[name] = spelling
                outermost, _, _ = spelling.partition(".")
                if self.get(normal(outermost)) == {}:  # or it would be named as not sent
                    self.take(normal(outermost))
                return

    def candidates(self) -> list[str]:
        """The fields that could hold a prompt, or all of them if none could."""
        fields = _nested_fields(self.cells)
        likely = [spelling for spelling, holder, key in fields if isinstance(holder[key], str | list)]
        return likely or list(self.cells)

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.place}: {message}")


def _nested_fields(holder: Json, prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Json, str]]:
    """Each field's dotted name, the object that holds it, and its key there."""
    for key, value in holder.items():
        yield prefix + key, holder, key
        if isinstance(value, dict) and depth < MOST_NESTING:
            yield from _nested_fields(value, f"{prefix}{key}.", depth + 1)


def structure_in(value: Any) -> Any:
    """The list or object that a cell spells in JSON, as tables and many data sets store them. Or else the cell."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return jsontext.map_text(jsontext.loads(value), well_formed)
    return value
