"""The values of one column of a log. How to read them is decided once, from all its cells.

polars reads the plainest spellings. Any other goes to a reader in Python, once for each different cell.
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import Spellings
from ttft_tui.core.text import shorten
from ttft_tui.recording.importers import amounts, dates
from ttft_tui.recording.importers.mapping import COUNTS, DURATIONS, LABELS, Mapping
from ttft_tui.recording.importers.values import UNITS_IN_VALUES

# It raises ValueError or OverflowError for a cell that it cannot read.
Reader = Callable[[Any], int]
# It gives null for a cell that it cannot read.
SliceReader = Callable[[pl.DataFrame], pl.Series]

# Reading takes several times the room of what is read, so a long column is read in slices.
SLICE_ROWS = 100_000
# A message is one line, so it quotes only so much of a cell.
QUOTED_CHARS = 40
# A value below this still fits in 64 bits when it is added to a date.
_TOO_LARGE = 2**58

_TEXT = pl.col("text")
_IS_NUMBER = pl.col("is_number")


class Column(NamedTuple):
    """The column `name` of the file at `path`, which holds `field`. `lines` has each cell's line."""

    path: Path
    name: str
    field: str
    cells: pl.DataFrame
    lines: pl.Series

    def with_marks(self) -> Iterator[str]:
        """The cells of text that have a dot or a comma."""
        for cells in self.cells.iter_slices(SLICE_ROWS):
            marked = cells.filter(~_IS_NUMBER, _TEXT.str.contains("[.,]"))
            yield from marked["text"].unique(maintain_order=True)


def _each_once(texts: pl.Series, read: Reader) -> pl.Series:
    different = texts.drop_nulls().unique()
    values: list[int | None] = [None] * len(different)
    for place, text in enumerate(different):
        with contextlib.suppress(ValueError, OverflowError):
            values[place] = read(text)
    if not values:
        return texts.cast(pl.Int64)
    return texts.replace_strict(different, pl.Series(values, dtype=pl.Int64), default=None)


def _whole(amount: float) -> int:
    has_fraction = amount % 1 != 0
    if has_fraction or not 0 <= amount < _TOO_LARGE:
        raise ValueError
    return int(amount)


def _amounts_reader(plain: pl.Expr, read: Reader) -> SliceReader:
    """`plain` is the value of a cell that polars can read, as a float."""
    is_whole = (plain == plain.floor()) & (plain < _TOO_LARGE)
    value = pl.when(is_whole).then(plain.cast(pl.Int64, strict=False))

    def read_slice(cells: pl.DataFrame) -> pl.Series:
        cells = cells.lazy().with_columns(value=value).collect()
        unread = pl.col("value").is_null()
        others = cells.select(
            texts=pl.when(unread & ~_IS_NUMBER).then(_TEXT),
            numbers=pl.when(unread & _IS_NUMBER).then(_TEXT),
        )
        from_texts = _each_once(others["texts"], read)
        from_numbers = _each_once(others["numbers"], lambda text: read(float(text)))
        return cells["value"].fill_null(from_texts).fill_null(from_numbers)

    return read_slice


def _plain_amounts(mark: str) -> pl.Expr:
    with_dot = amounts.plain_numbers(_TEXT, ".")
    if mark == ".":
        return with_dot
    return pl.when(_IS_NUMBER).then(with_dot).otherwise(amounts.plain_numbers(_TEXT, mark))


def _count_reader(mark: str | None) -> SliceReader:
    def read_count(cell: Any) -> int:
        # Counts are whole, so a doubtful mark groups thousands and the decimal mark is the other one.
        other_mark = "." if "," in str(cell) else ","
        amount, unit = amounts.number(cell, mark or other_mark)
        if unit:
            raise ValueError
        return _whole(amount)

    has_no_mark = ~_TEXT.str.contains("[.,]")
    plain = _plain_amounts(mark) if mark else pl.when(has_no_mark).then(_plain_amounts("."))
    return _amounts_reader(plain, read_count)


def _duration_reader(column: Column, mark: str | None, column_unit: int | None) -> SliceReader:
    if mark is None:
        example = shorten(next(column.with_marks()), QUOTED_CHARS)
        raise UsageError(
            f"{column.path}: '{example}' in {column.name} could be a decimal or thousands. "
            "Add --decimal , or --decimal ."
        )

    def read_duration(cell: Any) -> int:
        amount, unit = amounts.number(cell, mark)
        if unit and unit not in UNITS_IN_VALUES:
            raise ValueError
        scale = UNITS_IN_VALUES[unit] if unit else column_unit
        if scale is None:
            raise UsageError(
                f"{column.path}: the unit of {column.name} is not stated. Add --unit s or --unit ms (or us, ns)."
            )
        return _whole(round(amount * scale))

    plain = _plain_amounts(mark) * pl.lit(column_unit, pl.Float64)
    return _amounts_reader(plain.round(), read_duration)


def _date_reader(column: Column) -> SliceReader:
    day_first = dates.day_comes_first(column.cells["text"])
    if day_first is None:
        example = shorten(column.cells["text"].drop_nulls()[0], QUOTED_CHARS)
        raise UsageError(
            f"{column.path}: '{example}' in {column.name} could be day or month first. Write dates as 2026-04-03."
        )

    def read_slice(cells: pl.DataFrame) -> pl.Series:
        cells = cells.lazy().with_columns(unix=dates.plain_unix_times(_TEXT)).collect()
        others = cells.select(pl.when(pl.col("unix").is_null()).then(_TEXT)).to_series()
        minutes, since_ns = dates.split_off_seconds(others)
        instants = _each_once(minutes, lambda text: dates.instant(text, day_first)) + since_ns
        return cells["unix"].fill_null(instants)

    return read_slice


def _reader_for(column: Column, mapping: Mapping, european: bool) -> SliceReader:
    if column.field == "started_at":
        return _date_reader(column)
    mark = mapping.decimal or amounts.decimal_mark(column.with_marks(), european)
    if column.field in COUNTS:
        return _count_reader(mark)
    return _duration_reader(column, mark, mapping.unit_of(column.field, column.name))


def _expected_in(field: str) -> str:
    """What a cell that could not be read should have been."""
    if field == "started_at":
        return "a date"
    if field in DURATIONS:
        return "a duration such as 930 ms or 1.5 s"
    return "a count"


def _check_all_read(column: Column, values: pl.Series) -> None:
    texts = column.cells["text"]
    if values.null_count() == texts.null_count():
        return
    row = (values.is_null() & texts.is_not_null()).arg_true()[0]
    quoted = shorten(texts[row], QUOTED_CHARS)
    raise UsageError(
        f"{column.path}, line {column.lines[row]}: '{quoted}' in {column.name} is not {_expected_in(column.field)}. "
        "Correct it or empty it."
    )


def _labels(texts: pl.Series) -> pl.Series:
    spellings = Spellings()
    different = texts.drop_nulls().unique(maintain_order=True)
    respelt = {name: spellings.of(name) for name in different if spellings.of(name) != name}
    return texts.replace(respelt) if respelt else texts


def values_of(column: Column, mapping: Mapping, european: bool) -> pl.Series:
    """Dates and durations are in nanoseconds."""
    if column.field in LABELS:
        return _labels(column.cells["text"])
    if column.field not in (*COUNTS, *DURATIONS, "started_at"):
        return column.cells["text"]
    read_slice = _reader_for(column, mapping, european)
    values = pl.concat([read_slice(cells) for cells in column.cells.iter_slices(SLICE_ROWS)])
    _check_all_read(column, values)
    return values
