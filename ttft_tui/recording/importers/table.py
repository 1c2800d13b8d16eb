"""A log as columns of text. It is gathered a batch of rows at a time, and keeps only the columns that may be of use."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from ttft_tui.core.files.rows import BATCH_ROWS, CsvTable, Row, normal
from ttft_tui.core.jsontext import Json
from ttft_tui.core.text import well_formed
from ttft_tui.recording.importers.values import NOTHING, NUMBER_TYPES
from ttft_tui.wire.reading import error_message

# A column that no field asks for is kept while it could hold cases: it has few values, and is among the first.
MOST_CASES = 12
MOST_SPARE_COLUMNS = 100
# An empty cell's text is null. A JSON number is marked, as it has no decimal comma whatever the text around it has.
CELLS = pl.Schema({"text": pl.String, "is_number": pl.Boolean})

_TEXT = pl.col("text")
_EMPTY_AS_NULL = pl.when(~_TEXT.str.to_lowercase().is_in(NOTHING)).then(_TEXT)


class Table:
    """`names` has every column's name, in order. `lines` has the line on which each row starts."""

    def __init__(self, wanted: Collection[str]) -> None:
        self.names: dict[str, None] = {}
        self.lines = pl.Series(dtype=pl.UInt32)
        self._wanted = wanted
        self._columns: dict[str, pl.DataFrame] = {}
        self._spare_values: dict[str, set[str | None]] = {}

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def kept(self) -> list[str]:
        return list(self._columns)

    def cells(self, name: str) -> pl.DataFrame:
        return self._columns[name]

    def drop(self, name: str) -> None:
        self._columns.pop(name, None)

    def note(self, name: str) -> None:
        """The file has such a column. It is kept if it is wanted, or there is room."""
        if name and name not in self.names:
            self.names[name] = None
            if name in self._wanted or len(self.names) <= MOST_SPARE_COLUMNS:
                self._columns[name] = _empty_cells(len(self))

    def keeps(self, name: str) -> bool:
        return name in self._columns

    def may_want_inside(self, name: str) -> bool:
        """Whether the fields of an object of this name could be kept."""
        has_room = len(self.names) < MOST_SPARE_COLUMNS
        prefix = f"{name}_" if name else ""
        return has_room or any(wanted.startswith(prefix) for wanted in self._wanted) or name in self._wanted

    def add(self, lines: Sequence[int], batch: dict[str, pl.DataFrame]) -> None:
        self.lines.append(pl.Series(lines, dtype=pl.UInt32))
        for name in self.kept:
            cells = batch[name].with_columns(_EMPTY_AS_NULL) if name in batch else _empty_cells(len(lines))
            self._columns[name].vstack(cells, in_place=True)
            if name not in self._wanted:
                self._drop_if_varied(name, cells)

    def _drop_if_varied(self, name: str, cells: pl.DataFrame) -> None:
        values = self._spare_values.setdefault(name, {None})
        values.update(cells["text"].unique())
        if len(values - {None}) > MOST_CASES:
            self.drop(name)
            del self._spare_values[name]


def _empty_cells(count: int) -> pl.DataFrame:
    return _text_cells([None] * count)


def _text_cells(texts: Sequence[str | None]) -> pl.DataFrame:
    return pl.Series("text", texts, pl.String).to_frame().with_columns(is_number=False)


def _batches(rows: Iterable[Row]) -> Iterator[tuple[list[int], list[Json]]]:
    """The lines and the contents of so many rows at a time."""
    remaining = iter(rows)
    while batch := list(itertools.islice(remaining, BATCH_ROWS)):
        yield [line for line, _ in batch], [content for _, content in batch]


def of_csv(csv: CsvTable, wanted: Collection[str]) -> Table:
    table = Table(wanted)
    for batch in csv.batches:
        kept = {}
        for name, texts in zip(csv.names, batch.columns, strict=False):
            table.note(name)
            if table.keeps(name):
                kept[name] = _text_cells(texts)
        table.add(batch.lines, kept)
    return table


def _json_text(value: Any) -> str | None:
    if value is None or value == []:
        return None
    text = error_message(value) if isinstance(value, dict) else str(value)
    return well_formed(text).strip()


def _json_cells(values: list[Any], types: set[type]) -> pl.DataFrame:
    if types <= NUMBER_TYPES:
        texts: list[str | None] = list(map(str, values))
    else:
        texts = list(map(_json_text, values))
    is_number = [type(value) in NUMBER_TYPES for value in values]
    return pl.DataFrame({"text": texts, "is_number": is_number}, schema=CELLS)


def _json_columns(
    objects: list[Json], prefix: str, table: Table, whole: Collection[str]
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Nested fields are named by their path, so that `timing.ttft` can be mapped."""
    for key in dict.fromkeys(itertools.chain.from_iterable(objects)):
        name = normal(f"{prefix}_{key}")
        is_of_use = table.keeps(name) or table.may_want_inside(name)
        if not is_of_use:
            table.note(name)
            continue
        values = [one.get(key) for one in objects]
        types = set(map(type, values))
        if dict in types and name not in whole:
            inner = [value if isinstance(value, dict) else {} for value in values]
            yield from _json_columns(inner, name, table, whole)
            if all(isinstance(one[key], dict) for one in objects if key in one):
                continue
            values = [None if isinstance(value, dict) else value for value in values]
        table.note(name)
        if table.keeps(name):
            yield name, _json_cells(values, types)


def _merged(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    """Keys such as `TTFT ms` and `ttft_ms` are one column."""
    is_filled = later["text"].is_not_null()
    return pl.DataFrame([later[name].zip_with(is_filled, earlier[name]) for name in CELLS])


def of_json(rows: Iterable[Row], wanted: Collection[str], errors: Collection[str]) -> Table:
    """An object in one of the columns of `errors` is read whole, as its message."""
    table = Table(wanted)
    for lines, objects in _batches(rows):
        batch: dict[str, pl.DataFrame] = {}
        for name, cells in _json_columns(objects, "", table, errors):
            batch[name] = _merged(batch[name], cells) if name in batch else cells
        table.add(lines, batch)
    return table
