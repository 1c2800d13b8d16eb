"""Records as polars frames, and back. Each column's type follows from its field's, and fields go by name.

A field may be a bool, an int, a float, a string, a Literal of strings, a list or a struct of these, or any of them
or None. Another type fails when this module is imported, and so never while a run is being sealed.
"""

from collections.abc import Callable
from typing import Any, cast

import polars as pl
from msgspec import inspect

from ttft_tui.core.record import KNOWN_STATUSES, Record

Reader = Callable[[Any], Any]

SCALARS: dict[type[inspect.Type], pl.DataType] = {
    inspect.BoolType: pl.Boolean(),
    inspect.IntType: pl.Int64(),
    inspect.FloatType: pl.Float64(),
    inspect.StrType: pl.String(),
    inspect.LiteralType: pl.String(),
}


def _without_none(kind: inspect.Type) -> inspect.Type:
    """Every column can hold nulls, so `int | None` is stored as `int` is."""
    if isinstance(kind, inspect.UnionType):
        others = [member for member in kind.types if not isinstance(member, inspect.NoneType)]
        if len(others) == 1:
            return others[0]
    return kind


def _bare(kind: inspect.Type) -> inspect.Type:
    """The type without None and without annotations."""
    kind = _without_none(kind)
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type)
    return kind


def _dtype(kind: inspect.Type) -> pl.DataType:
    kind = _bare(kind)
    if isinstance(kind, inspect.ListType):
        return pl.List(_dtype(kind.item_type))
    if isinstance(kind, inspect.StructType):
        return pl.Struct({field.name: _dtype(field.type) for field in kind.fields})
    if type(kind) not in SCALARS:
        raise TypeError(f"A recording cannot store a field of {kind}.")
    return SCALARS[type(kind)]


def _column_dtype(kind: inspect.Type) -> pl.DataType:
    kind = _without_none(kind)
    if isinstance(kind, inspect.Metadata) and kind.extra and kind.extra.get("unix_time"):
        return pl.Datetime("ns", "UTC")
    return _dtype(kind)


_FIELDS = {field.name: field.type for field in cast(inspect.StructType, inspect.type_info(Record)).fields}
SCHEMA = pl.Schema({name: _column_dtype(kind) for name, kind in _FIELDS.items()})


def fits(column: str, found: pl.DataType) -> bool:
    """Whether a file's column can be read. Its structs may have more fields, or lack those that have a default."""
    if SCHEMA[column].is_nested():
        return _fits(_FIELDS[column], found)
    return found == SCHEMA[column]


def _fits(kind: inspect.Type, found: Any) -> bool:
    kind = _bare(kind)
    if isinstance(kind, inspect.ListType):
        return isinstance(found, pl.List) and _fits(kind.item_type, found.inner)
    if isinstance(kind, inspect.StructType):
        return isinstance(found, pl.Struct) and all(_field_fits(field, found) for field in kind.fields)
    return bool(found == _dtype(kind))


def _field_fits(field: inspect.Field, found: pl.Struct) -> bool:
    dtypes = found.to_schema()
    if field.name not in dtypes:
        return not field.required
    return _fits(field.type, dtypes[field.name])


def to_frame(records: list[Record]) -> pl.DataFrame:
    return _fields_of(records, SCHEMA)


def completed(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Rows that have some of a record's fields, with all of them. A missing value takes its field's default."""
    defaults = to_frame([Record(request=0, round=0, target="", model="")])
    present = rows.collect_schema()
    columns = []
    for name, dtype in SCHEMA.items():
        default = pl.lit(defaults[name]).first()
        column = pl.col(name).cast(dtype).fill_null(default) if name in present else default
        columns.append(column.alias(name))
    return rows.select(columns)


def _fields_of(structs: list[Any], dtypes: Any) -> pl.DataFrame:
    columns = {}
    for name, dtype in dtypes.items():
        columns[name] = _series([getattr(struct, name) for struct in structs], dtype)
    return pl.DataFrame(columns)


def _series(values: list[Any], dtype: Any) -> pl.Series:
    """Nested columns are put together from flat ones, as polars builds them from Python objects slowly."""
    if not values or not dtype.is_nested():
        return pl.Series(values, dtype=dtype)
    present = [value for value in values if value is not None]
    if len(present) < len(values):
        return _with_nulls(_series(present, dtype), values)
    if isinstance(dtype, pl.Struct):
        return _fields_of(values, dtype.to_schema()).to_struct()
    return _lists(values, dtype)


def _with_nulls(present: pl.Series, values: list[Any]) -> pl.Series:
    """Spreads the values that are present over their rows."""
    is_present = pl.Series([value is not None for value in values])
    places = pl.select(pl.when(is_present).then(is_present.cum_sum() - 1)).to_series()
    return present.gather(places)


def _lists(lists: list[list[Any]], dtype: pl.List) -> pl.Series:
    items = _series([item for one in lists for item in one], dtype.inner)
    owners = pl.Series([row for row, one in enumerate(lists) for _ in one], dtype=pl.Int64)
    filled = pl.DataFrame({"row": owners, "items": items}).group_by("row").agg("items")
    every_row = pl.select(row=pl.int_range(len(lists))).join(filled, on="row", how="left", maintain_order="left")
    return every_row.select(pl.col("items").fill_null(pl.lit([], dtype))).to_series()


def _reader(kind: inspect.Type) -> Reader | None:
    """What turns the dicts that polars gives into structs. None for a type that holds no struct."""
    kind = _bare(kind)
    if isinstance(kind, inspect.StructType):
        return _struct_reader(kind)
    if not isinstance(kind, inspect.ListType):
        return None
    read_item = _reader(kind.item_type)
    if read_item is None:
        return None
    return lambda items: None if items is None else [read_item(item) for item in items]


def _readers(kinds: dict[str, inspect.Type]) -> dict[str, Reader]:
    readers = {name: _reader(kind) for name, kind in kinds.items()}
    return {name: read for name, read in readers.items() if read}


def _struct_reader(kind: inspect.StructType) -> Reader:
    readers = _readers({field.name: field.type for field in kind.fields})
    with_default = [field.name for field in kind.fields if not field.required]

    def read_struct(fields: dict[str, Any] | None) -> Any:
        if fields is None:
            return None
        for name, read in readers.items():
            fields[name] = read(fields[name])
        for name in with_default:
            if fields[name] is None:  # the file may be older than the field
                del fields[name]
        return kind.cls(**fields)

    return read_struct


_READERS = _readers(_FIELDS)


def row_values(frame: pl.DataFrame, row: int) -> dict[str, Any]:
    """One row of a frame that has no dates, as values for its fields. Nulls are left out."""
    values = {}
    for name, value in frame.row(row, named=True).items():
        if value is not None:
            values[name] = _READERS[name](value) if name in _READERS else value
    return values


def _column_values(frame: pl.DataFrame) -> dict[str, list[Any]]:
    """Each column, as values for its field. One that is null throughout is left out, so the default applies."""
    columns = {}
    for column in frame.with_columns(pl.col(pl.Datetime).dt.epoch("ns")):
        if column.null_count() == len(column):
            continue
        values = column.to_list()
        if read := _READERS.get(column.name):
            values = [read(value) for value in values]
        columns[column.name] = values
    return columns


def to_records(frame: pl.DataFrame) -> list[Record]:
    """A field that the frame lacks keeps its default. A status that only a newer version knows counts as an error."""
    status = pl.col("status")
    known_status = pl.when(status.is_in(KNOWN_STATUSES)).then(status).otherwise(pl.lit("error"))
    columns = _column_values(frame.with_columns(status=known_status))
    return [Record(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]
