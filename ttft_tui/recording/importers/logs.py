"""Any CSV or JSON Lines with a row per request."""

from pathlib import Path

import polars as pl

from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.record import in_usual_order
from ttft_tui.recording.importers import cases, outcomes
from ttft_tui.recording.importers.cells import Column, values_of
from ttft_tui.recording.importers.found import Found
from ttft_tui.recording.importers.mapping import DURATIONS, NAMES, Mapping
from ttft_tui.recording.importers.table import Table

# Where a log has these columns, every request fills them. A row of totals or a note under the table does not.
ALWAYS_FILLED = ("started_at", "model")
TELL_OF_FAILURES = ("status", "error", "error_code", "success")
# The delimiter shows in the first few lines.
SAMPLED_CHARS = 2000
SAMPLED_LINES = 5
# A message is one line, so it names only so many columns.
SUGGESTED_COLUMNS = 20


def looks_european(text: str) -> bool:
    """Spreadsheets part cells with semicolons where the comma is the decimal mark."""
    first_lines = text[:SAMPLED_CHARS].split("\n")[:SAMPLED_LINES]
    return any(line.count(";") > line.count(",") for line in first_lines)


def _no_column(wanted: str, field: str, table: Table, path: Path) -> UsageError:
    suggestion = suggest(wanted, list(table.names)[:SUGGESTED_COLUMNS], "It has")
    return UsageError(f"{path} has no '{wanted}' column. {suggestion} Name it with --column {field}=COLUMN.")


def _label_is_joined(table: Table, mapping: Mapping) -> bool:
    """A column may itself have a plus in its name."""
    return bool(mapping.label_parts) and mapping.columns["prompt_label"] not in table.names


def _find_columns(table: Table, mapping: Mapping, path: Path) -> dict[str, str]:
    """Each field that has a column of its own, and that column's name."""
    columns = {}
    for field in NAMES:
        matching = [spelling for spelling in mapping.spellings(field) if spelling in table.names]
        is_joined = field == "prompt_label" and _label_is_joined(table, mapping)
        is_required = field == "ttft" or field in mapping.columns
        if matching:
            columns[field] = matching[0]
        elif is_required and not is_joined:
            raise _no_column(mapping.columns.get(field, field), field, table, path)
    if "status" not in columns and (status := outcomes.status_column(table)):
        columns["status"] = status
    return columns


def _joined_label(table: Table, mapping: Mapping, path: Path) -> pl.Series:
    """As in `size=long, cache_mode=warm`."""
    parts = []
    for name in mapping.label_parts:
        if name not in table.names:
            raise _no_column(name, "prompt_label", table, path)
        column = Column(path=path, name=name, field="prompt_label", cells=table.cells(name), lines=table.lines)
        parts.append(f"{name}=" + values_of(column, mapping, european=False))
    return pl.select(pl.concat_str(parts, separator=", ", ignore_nulls=True).replace("", None)).to_series()


def _cells_of(field: str, name: str, table: Table) -> pl.DataFrame:
    cells = table.cells(name)
    date_is_apart = field == "started_at" and name == "time" and "date" in table.kept
    if not date_is_apart:
        return cells
    joined = pl.concat_str(table.cells("date")["text"], "text", separator=" ", ignore_nulls=True)
    return cells.with_columns(text=joined.replace("", None))


def _flags(logged: pl.Series) -> pl.Series:
    different = logged.fill_null("").unique()
    known = [in_usual_order(text.split()) for text in different]
    places = logged.fill_null("").replace_strict(different, range(len(different)))
    return pl.Series(known, dtype=pl.List(pl.String)).gather(places)


def _check_last_row(values: dict[str, pl.Series], table: Table, path: Path) -> None:
    is_under_others = len(table) > 1
    if is_under_others and any(field in values and values[field][-1] is None for field in ALWAYS_FILLED):
        line = table.lines[-1]
        raise UsageError(f"{path}, line {line}: this row has no time or model, like a total or a note. Delete it.")


def read(table: Table, path: Path, mapping: Mapping, european: bool) -> Found:
    columns = _find_columns(table, mapping, path)
    values = {}
    notices = []
    for field, name in list(columns.items()):
        column = Column(path=path, name=name, field=field, cells=_cells_of(field, name, table), lines=table.lines)
        try:
            values[field] = values_of(column, mapping, european)
        except UsageError as error:
            if name not in mapping.spare_spellings(field):
                raise
            del columns[field]
            notices.append(f"Left out the column {name}. {error}")
    _check_last_row(values, table, path)

    label_parts = [columns["prompt_label"]] if "prompt_label" in columns else []
    if _label_is_joined(table, mapping):
        label_parts = mapping.label_parts
        values["prompt_label"] = _joined_label(table, mapping, path)
    if "flags" in values:
        values["flags"] = _flags(values["flags"])
    requests = pl.DataFrame({DURATIONS.get(field, field): column for field, column in values.items()})
    if columns.keys().isdisjoint(TELL_OF_FAILURES):
        notices += outcomes.notices(table)
    notices += cases.notices(table, requests, columns, label_parts)
    return Found("a log", requests, notices)
