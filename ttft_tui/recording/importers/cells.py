"""How to read the cells of one column of a log. That is decided once, from all its values."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import Spellings
from ttft_tui.recording.importers import amounts, dates
from ttft_tui.recording.importers.mapping import COUNTS, DURATIONS, LABELS, Mapping
from ttft_tui.recording.importers.values import TIME_UNITS, text_of
from ttft_tui.wire.reading import error_message

# It raises ValueError or OverflowError for a cell that it cannot read.
Reader = Callable[[Any], Any]

# A value below this still fits in 64 bits when it is added to a date.
_TOO_LARGE = 2**58
# It makes the duration negative, and a negative one is refused.
_UNKNOWN_UNIT = -1


class Column(NamedTuple):
    """The column `name` of the file at `path`, which holds `field`. `cells` leaves out the empty ones."""

    path: Path
    name: str
    field: str
    cells: list[Any]


def _whole(amount: float) -> int:
    has_fraction = amount % 1 != 0
    if has_fraction or not 0 <= amount < _TOO_LARGE:
        raise ValueError
    return int(amount)


def _read_text(cell: Any) -> str:
    return error_message(cell) if isinstance(cell, dict) else text_of(cell)


def _label_reader() -> Reader:
    spellings = Spellings()
    return lambda cell: spellings.of(text_of(cell))


def _date_reader(column: Column) -> Reader:
    day_first = dates.day_comes_first(column.cells)
    if day_first is None:
        raise UsageError(
            f"{column.path}: '{column.cells[0]}' in {column.name} could be day or month first. "
            "Write dates as 2026-04-03."
        )
    return lambda cell: dates.instant(cell, day_first)


def _count_reader(mark: str | None) -> Reader:
    def read_count(cell: Any) -> int:
        # Counts are whole, so a doubtful mark groups thousands and the decimal mark is the other one.
        other_mark = "." if "," in str(cell) else ","
        amount, unit = amounts.number(cell, mark or other_mark)
        if unit:
            raise ValueError
        return _whole(amount)

    return read_count


def _duration_reader(column: Column, mark: str | None, column_unit: int | None) -> Reader:
    if mark is None:
        example = next(cell for cell in column.cells if re.search("[.,]", str(cell)))
        raise UsageError(
            f"{column.path}: '{example}' in {column.name} could be a decimal or thousands. "
            "Add --decimal , or --decimal ."
        )

    def read_duration(cell: Any) -> int:
        amount, unit = amounts.number(cell, mark)
        scale = TIME_UNITS.get(unit, _UNKNOWN_UNIT) if unit else column_unit
        if scale is None:
            raise UsageError(
                f"{column.path}: the unit of {column.name} is not stated. Add --unit s or --unit ms (or us, ns)."
            )
        return _whole(round(amount * scale))

    return read_duration


def reader_for(column: Column, mapping: Mapping, european: bool) -> Reader:
    if column.field == "started_at":
        return _date_reader(column)
    if column.field in LABELS:
        return _label_reader()
    if column.field not in COUNTS and column.field not in DURATIONS:
        return _read_text
    mark = mapping.decimal or amounts.decimal_mark(column.cells, european)
    if column.field in COUNTS:
        return _count_reader(mark)
    return _duration_reader(column, mark, mapping.unit_of(column.field, column.name))


def expected_in(field: str) -> str:
    """What a cell that could not be read should have been."""
    if field == "started_at":
        return "a date"
    if field in DURATIONS:
        return "a duration"
    return "a count"
