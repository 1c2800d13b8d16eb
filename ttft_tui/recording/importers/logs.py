"""Any CSV or JSON Lines with a row per request."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ttft_tui.core.errors import UsageError, choose, suggest
from ttft_tui.core.files.rows import Row, Spellings, normal
from ttft_tui.core.jsontext import Json
from ttft_tui.core.record import FLAGS, Record
from ttft_tui.core.text import shorten
from ttft_tui.recording.importers import values
from ttft_tui.recording.importers.values import TIME_UNITS, text_of
from ttft_tui.wire.reading import error_message

# Each field, and the columns that hold it without being told. A duration's may end in its unit.
NAMES = {
    "ttft": ("ttft", "time_to_first_token", "first_token"),
    "first_answer": ("first_answer", "time_to_first_answer"),
    "total": ("total", "total_time", "latency", "duration", "e2e"),
    "started_at": ("started_at", "timestamp", "start_time", "time", "datetime", "date", "ts"),
    "target": ("target",),
    "model": ("model", "model_name"),
    "prompt_label": ("prompt_label", "prompt_size_label", "label"),
    "length": ("length",),
    "concurrency": ("concurrency",),
    "cache": ("cache",),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "response_id": ("response_id",),
    "status": ("status", "status_code", "http_status"),
    "error": ("error", "error_message"),
    "flags": ("flags",),
}
DURATIONS = {"ttft": "first_token_ns", "first_answer": "first_answer_ns", "total": "last_token_ns"}
COUNTS = ("length", "concurrency", "input_tokens", "output_tokens")


@dataclass
class Mapping:
    """What the user said about the file: `FIELD=COLUMN` pairs, `[FIELD=]UNIT`s and the decimal mark."""

    columns: dict[str, str] = field(default_factory=dict)
    units: dict[str, int] = field(default_factory=dict)
    decimal: str | None = None

    @classmethod
    def parse(cls, columns: Iterable[str], units: Iterable[str], decimal: str | None) -> "Mapping":
        mapping = cls(decimal=decimal)
        for pair in columns:
            name, equals, column = pair.partition("=")
            if not equals:
                raise UsageError(f"--column '{pair}' is not FIELD=COLUMN. Write it like ttft=first_byte.")
            mapping.columns[choose("--column field", name.removesuffix("_ms"), NAMES)] = normal(column)
        for pair in units:
            name, _, unit = pair.rpartition("=")
            scale = TIME_UNITS[choose("--unit", unit.lower(), TIME_UNITS)]
            mapping.units[name and choose("--unit field", name, DURATIONS)] = scale
        return mapping

    def spellings(self, name: str) -> list[str]:
        if name in self.columns:
            return [self.columns[name]]
        endings = (
            ["", *(f"_{joint}{unit}" for unit in TIME_UNITS for joint in ("", "in_"))] if name in DURATIONS else [""]
        )
        return [stem + ending for stem in NAMES[name] for ending in endings]

    @property
    def ttft_names(self) -> list[str]:
        return self.spellings("ttft")


def flattened(row: Json, prefix: str = "") -> Json:
    """Nested fields are named by their path, so `timing.ttft` can be mapped."""
    flat: Json = {}
    for key, value in row.items():
        name = normal(f"{prefix}_{key}")
        flat |= flattened(value, name) if isinstance(value, dict) and name != "error" else {name: value}
    return flat


def _find(name: str, present: list[str], mapping: Mapping, path: Path) -> str | None:
    column = next((spelling for spelling in mapping.spellings(name) if spelling in present), None)
    if column is None and (name == "ttft" or name in mapping.columns):
        wanted = mapping.columns.get(name, name)
        near = suggest(wanted, present[:20], "It has")
        raise UsageError(f"{path} has no '{wanted}' column. {near} Name it with --column {name}=COLUMN.")
    return column


def _reader(
    name: str, column: str, cells: list[Any], mapping: Mapping, path: Path, european: bool
) -> Callable[[Any], Any]:
    """How to read one column, decided from all its values."""
    if name == "started_at":
        if (day_first := values.day_comes_first(cells)) is None:
            raise UsageError(
                f"{path}: '{cells[0]}' in {column} could be day or month first. Write dates as 2026-04-03."
            )
        return lambda cell: values.instant(cell, day_first)
    if name in ("target", "model", "prompt_label"):
        spellings = Spellings()
        return lambda cell: spellings.of(text_of(cell))
    if name not in DURATIONS and name not in COUNTS:
        return lambda cell: error_message(cell) if isinstance(cell, dict) else text_of(cell)
    mark = mapping.decimal or values.decimal_mark(cells, european)
    if name in COUNTS:  # these are whole, so a doubtful mark groups thousands
        return lambda cell: _whole(*values.number(cell, mark or ("." if "," in str(cell) else ",")))
    if mark is None:
        example = next(cell for cell in cells if re.search("[.,]", str(cell)))
        raise UsageError(
            f"{path}: '{example}' in {column} could be a decimal or thousands. Add --decimal , or --decimal ."
        )
    scale = mapping.units.get(name) or TIME_UNITS.get(column.rpartition("_")[2]) or mapping.units.get("")

    def duration(cell: Any) -> int:
        amount, unit = values.number(cell, mark)
        if not (unit or scale):
            raise UsageError(f"{path}: the unit of {column} is not stated. Add --unit s or --unit ms (or us, ns).")
        return _whole(round(amount * (TIME_UNITS.get(unit, -1) if unit else scale or 0)), "")

    return duration


def _whole(amount: float, unit: str) -> int:
    if unit or amount % 1 or not 0 <= amount < 2**58:
        raise ValueError
    return int(amount)


def read(rows: list[Row], path: Path, mapping: Mapping, text: str) -> list[Record]:
    present = list(dict.fromkeys(name for _, row in rows for name in row if name))
    columns = {name: column for name in NAMES if rows and (column := _find(name, present, mapping, path))}
    if columns.get("started_at") == "time" and "date" in present:
        rows = [(line, row | {"time": f"{row.get('date', '')} {row.get('time', '')}"}) for line, row in rows]
    european = any(line.count(";") > line.count(",") for line in text[:2000].split("\n")[:5])
    readers = {
        name: _reader(
            name, column, [row[column] for _, row in rows if text_of(row.get(column))], mapping, path, european
        )
        for name, column in columns.items()
    }
    records: list[Record] = []
    for line, row in rows:
        found: Json = {}
        for name, column in columns.items():
            try:
                found |= {name: readers[name](row[column])} if text_of(row.get(column)) else {}
            except (ValueError, OverflowError):
                kind = "a date" if name == "started_at" else "a duration" if name in DURATIONS else "a count"
                cell = shorten(str(row[column]), 40)
                raise UsageError(
                    f"{path}, line {line}: '{cell}' in {column} is not {kind}. Correct it or empty it."
                ) from None
        # A row of totals or a note under the table has no place in the columns that every request fills.
        if (
            any(name in columns and name not in found for name in ("started_at", "model"))
            and records
            and line == rows[-1][0]
        ):
            raise UsageError(f"{path}, line {line}: this row has no time or model, like a total or a note. Delete it.")
        status, error = found.pop("status", ""), found.pop("error", "")
        flags = [flag for flag in FLAGS if flag in found.get("flags", "").split()]
        fields: Json = {"request": 0, "round": 0, "target": "", "model": ""}
        fields |= {DURATIONS.get(name, name): value for name, value in found.items()} | {"flags": flags}
        records.append(values.settle_status(Record(**fields), status, error))
    return records
