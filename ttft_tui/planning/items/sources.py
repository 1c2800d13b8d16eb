"""The rows of a file in any format that we read: text, CSV, JSON or Parquet, gzipped or not."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ttft_tui.core import jsontext
from ttft_tui.core.files import decoding, disk, rows
from ttft_tui.core.files.parquet_rows import is_parquet, parquet_rows
from ttft_tui.core.text import one_line, well_formed
from ttft_tui.planning.items.columns import PROMPT_NAMES, Columns, no_such_column
from ttft_tui.planning.items.item import Place, Unit
from ttft_tui.planning.items.message_rows import ROLE_NAMES
from ttft_tui.planning.items.row import Row

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv")
# A notice shows the text this far either side of a file's first accent.
SAMPLE_CHARS = 20


def rows_of(path: Path, columns: Columns, notices: list[str]) -> Iterator[Row]:
    """A row may lack a column that the user named, but one that every row lacks is a mistake."""
    unseen = columns.named
    candidates: list[str] = []
    for row in _rows(path, columns, notices):
        candidates = candidates or row.candidates()
        for name in columns.named:
            row.lift(name)
        unseen = [name for name in unseen if name not in row]
        yield row
    if unseen and candidates:
        raise no_such_column(str(path), unseen[0], candidates)


def _rows(path: Path, columns: Columns, notices: list[str]) -> Iterator[Row]:
    data = disk.read_bytes(path)
    if is_parquet(data):
        return _objects(parquet_rows(data, path), path, "row")
    text, encoding = decoding.decoded(data, path)
    if encoding in decoding.CODE_PAGES:
        notices.extend(_guess_notice(path, text, decoding.CODE_PAGES[encoding]))
    suffix = disk.format_suffix(path)
    is_json = suffix in JSON_SUFFIXES or (suffix != ".txt" and rows.looks_like_json(text))
    if is_json:
        unit: Unit = "item" if rows.is_one_document(text) else "line"
        return _objects(rows.json_rows(text, path), path, unit)
    is_table = suffix in TABLE_SUFFIXES or bool(columns.named) or _has_tabbed_header(text)
    if is_table and text.strip():
        return _table(text, path, columns)
    return _lines(text, path)


def _has_tabbed_header(text: str) -> bool:
    """Excel's "Unicode Text" is a table, with the ending .txt."""
    first_line, _, _ = text.partition("\n")
    return "\t" in first_line and "prompt" in map(rows.normal, first_line.split("\t"))


def _guess_notice(path: Path, text: str, code_page: str) -> Iterator[str]:
    if accent := re.search(r"[^\x00-\x7f]", text):
        start = max(0, accent.start() - SAMPLE_CHARS)
        sample = one_line(text[start : accent.end() + SAMPLE_CHARS])
        yield f"{path} is read as {code_page}. If '{sample}' has wrong letters, save it as UTF-8."


def _objects(found: Iterable[rows.Row], path: Path, unit: Unit) -> Iterator[Row]:
    for number, whole in found:
        request = jsontext.as_object(whole.get("body"))  # a batch file has each request under "body"
        cells = jsontext.map_text(request or whole, well_formed)
        yield Row(Place(path, unit, number), cells, in_batch=bool(request))


def _lines(text: str, path: Path) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(text, newline="\n"), 1):
        if line.strip():
            yield Row(Place(path, "line", number), {"prompt": line.strip()}, in_table=True, is_line=True)


def _table(text: str, path: Path, columns: Columns) -> Iterator[Row]:
    for line, cells in rows.csv_rows(text, path, [_header_name(text, path, columns)]):
        yield Row(Place(path, "line", line), cells, in_table=True)


def _header_name(text: str, path: Path, columns: Columns) -> str:
    """A name by which the header can be told from the titles above it."""
    sure_name = columns.prompt or "prompt"
    if rows.has_header_with(text, sure_name):
        return sure_name
    if not columns.prompt and (name := rows.first_header_name(text, [*PROMPT_NAMES, *ROLE_NAMES])):
        return name
    raise columns.no_prompt(str(path), rows.likely_names(text))
