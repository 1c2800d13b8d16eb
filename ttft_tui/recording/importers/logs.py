"""Any CSV or JSON Lines with a row per request."""

from pathlib import Path

from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.files.rows import Row, normal
from ttft_tui.core.jsontext import Json
from ttft_tui.core.record import FLAGS, Record
from ttft_tui.core.text import shorten
from ttft_tui.recording.importers.cells import Column, Reader, expected_in, reader_for
from ttft_tui.recording.importers.mapping import DURATIONS, NAMES, Mapping
from ttft_tui.recording.importers.statuses import settle_status
from ttft_tui.recording.importers.values import text_of

# Where a log has these columns, every request fills them. A row of totals or a note under the table does not.
ALWAYS_FILLED = ("started_at", "model")
# The delimiter shows in the first few lines.
SAMPLED_CHARS = 2000
SAMPLED_LINES = 5
# A message is one line, so it names only so many columns and quotes only so much of a cell.
SUGGESTED_COLUMNS = 20
QUOTED_CHARS = 40


def flattened(row: Json, prefix: str = "") -> Json:
    """Nested fields are named by their path, so `timing.ttft` can be mapped. An error object is read whole."""
    flat: Json = {}
    for key, value in row.items():
        name = normal(f"{prefix}_{key}")
        if isinstance(value, dict) and name != "error":
            flat |= flattened(value, name)
        else:
            flat[name] = value
    return flat


def _looks_european(text: str) -> bool:
    """Spreadsheets part cells with semicolons where the comma is the decimal mark."""
    first_lines = text[:SAMPLED_CHARS].split("\n")[:SAMPLED_LINES]
    return any(line.count(";") > line.count(",") for line in first_lines)


def _find_columns(present: list[str], mapping: Mapping, path: Path) -> dict[str, str]:
    """Each field that the log has, and the name of its column."""
    columns = {}
    for field in NAMES:
        matching = [spelling for spelling in mapping.spellings(field) if spelling in present]
        is_required = field == "ttft" or field in mapping.columns
        if matching:
            columns[field] = matching[0]
        elif is_required:
            wanted = mapping.columns.get(field, field)
            suggestion = suggest(wanted, present[:SUGGESTED_COLUMNS], "It has")
            raise UsageError(f"{path} has no '{wanted}' column. {suggestion} Name it with --column {field}=COLUMN.")
    return columns


def _with_date_in_time(row: Json) -> Json:
    date = row.get("date", "")
    time = row.get("time", "")
    return row | {"time": f"{date} {time}"}


def _read_row(line: int, row: Json, readers: list[tuple[Column, Reader]]) -> Json:
    """The value of each field that this row fills."""
    values = {}
    for column, read_cell in readers:
        cell = row.get(column.name)
        if not text_of(cell):
            continue
        try:
            values[column.field] = read_cell(cell)
        except (ValueError, OverflowError):
            quoted = shorten(str(cell), QUOTED_CHARS)
            raise UsageError(
                f"{column.path}, line {line}: '{quoted}' in {column.name} is not {expected_in(column.field)}. "
                "Correct it or empty it."
            ) from None
    return values


def _record(values: Json) -> Record:
    fields: Json = {"request": 0, "round": 0, "target": "", "model": ""}
    for field, value in values.items():
        fields[DURATIONS.get(field, field)] = value
    status = fields.pop("status", "")
    error = fields.pop("error", "")
    logged_flags = fields.pop("flags", "").split()
    record = Record(**fields, flags=[flag for flag in FLAGS if flag in logged_flags])
    settle_status(record, status, error)
    return record


def read(rows: list[Row], path: Path, mapping: Mapping, text: str) -> list[Record]:
    if not rows:
        return []
    present = list(dict.fromkeys(name for _, row in rows for name in row if name))
    columns = _find_columns(present, mapping, path)
    date_is_apart = columns.get("started_at") == "time" and "date" in present
    if date_is_apart:
        rows = [(line, _with_date_in_time(row)) for line, row in rows]

    european = _looks_european(text)
    readers = []
    for field, name in columns.items():
        filled = [row[name] for _, row in rows if text_of(row.get(name))]
        column = Column(path=path, name=name, field=field, cells=filled)
        readers.append((column, reader_for(column, mapping, european)))

    last_line, _ = rows[-1]
    records: list[Record] = []
    for line, row in rows:
        values = _read_row(line, row, readers)
        is_under_others = line == last_line and len(records) > 0
        if is_under_others and any(field in columns and field not in values for field in ALWAYS_FILLED):
            raise UsageError(f"{path}, line {line}: this row has no time or model, like a total or a note. Delete it.")
        records.append(_record(values))
    return records
