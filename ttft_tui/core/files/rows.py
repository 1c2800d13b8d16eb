"""CSV and JSON Lines as people really save them, as rows that know their line."""

import csv
import io
import itertools
import operator
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.jsontext import Json

Row = tuple[int, Json]

DELIMITERS = ",;\t|"
# No text holds this, so a table of one column may hold any of the others unquoted.
NO_DELIMITER = "\x1f"
# The header is looked for in this many lines, as titles and `sep=` lines come before it.
TITLE_ROWS = 30
# No header is this long, and a line of prompts may be far longer.
HEADER_CHARS = 100_000
NAME_CHARS = 60
NAME_WORDS = 3
# A file with no such header is told what it has: a few short names from one of its first lines.
SUGGESTED_FROM_ROWS = 5
SUGGESTED_NAMES = 12
SUGGESTED_CHARS = 30
BATCH_ROWS = 16_384


def normal(name: str) -> str:
    """`Prompt Label`, `prompt-label` and `prompt_label` are one name."""
    return re.sub(r"[\W_]+", "_", name.strip().lower()).strip("_")


class Spellings(dict[str, str]):
    """Names that differ only in case, Unicode form or a last full stop are one name, as first spelt."""

    def of(self, name: str) -> str:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        return self.setdefault(key, name)


def _lines(text: str) -> Iterator[str]:
    """Unlike `splitlines`, it leaves U+2028 and its like inside their line."""
    return io.StringIO(text, newline="\n")


def looks_like_json(text: str) -> bool:
    """Whether it starts with an object, or with an array of them."""
    return bool(re.match(r"\s*(\{|\[\s*\{)", text))


def is_one_document(text: str) -> bool:
    """Whether it is an array, or an object laid out over lines. Its rows are then numbered by place, not by line."""
    return bool(re.match(r"\s*(\[|\{\s*\n)", text))


def json_rows(text: str, path: Path) -> Iterator[Row]:
    """An object per line, or one document that is an array of them."""
    if is_one_document(text):
        return _rows_of_document(text, path)
    return json_lines(_lines(text), path)


def _rows_of_document(text: str, path: Path) -> Iterator[Row]:
    try:
        document = jsontext.loads(text)
    except ValueError as error:
        raise _bad_json(path, getattr(error, "lineno", 1), error) from None
    values = document if isinstance(document, list) else [document]
    for number, value in enumerate(values, 1):
        yield number, _object(value, path, number)


def json_lines(lines: Iterable[str], path: Path) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        # Files that were joined keep their byte-order marks, and lines cut from an array keep their commas.
        content = line.strip().lstrip("\ufeff").rstrip(",")
        if not content or content.startswith(("#", "//")):
            continue
        try:
            value = jsontext.loads(content)
        except ValueError as error:
            raise _bad_json(path, number, error) from None
        yield number, _object(value, path, number)


def _bad_json(path: Path, line: int, error: ValueError) -> UsageError:
    cause = getattr(error, "msg", error)
    return UsageError(f"{path}, line {line}: not valid JSON ({cause}). Write one JSON object per line.")


def _object(value: object, path: Path, line: int) -> Json:
    if not isinstance(value, dict):
        raise UsageError(f"{path}, line {line}: expected a JSON object, in braces.")
    return value


class _Header(NamedTuple):
    """One way to read a line as the names of columns. An empty cell keeps its place in `names`."""

    line: int
    delimiter: str
    names: list[str]

    @property
    def filled(self) -> list[str]:
        return [name for name in self.names if name]

    def is_wider_than(self, other: "_Header") -> bool:
        more_names = len(self.filled) > len(other.filled)
        splits_same_line_further = self.line == other.line and len(self.names) > len(other.names)
        return more_names or splits_same_line_further

    def is_repeated_in(self, cells: list[str]) -> bool:
        names = (normal(cell[:NAME_CHARS]) for cell in cells)
        return len(cells) == len(self.names) and all(map(operator.eq, names, self.names))


def _possible_headers(text: str) -> Iterator[_Header]:
    """Each early line, split at each delimiter."""
    for number, line in enumerate(itertools.islice(_lines(text), TITLE_ROWS), 1):
        start = line[:HEADER_CHARS].rstrip("\n")
        for delimiter in DELIMITERS:
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True), [])
            yield _Header(
                line=number,
                delimiter=delimiter if len(cells) > 1 else NO_DELIMITER,
                names=[normal(cell) for cell in cells],
            )


def has_header_with(text: str, name: str) -> bool:
    return any(name in header.names for header in _possible_headers(text))


def first_header_name(text: str, names: Sequence[str]) -> str | None:
    """The first of these names that the header has, for names that are ordinary words.

    A row of data may hold such a word too. It is told from a header by the full row that stands right above it.
    """
    candidates = list(_possible_headers(text))
    widths = {(header.line, header.delimiter): len(header.filled) for header in candidates}
    for header in candidates:
        width_above = widths.get((header.line - 1, header.delimiter), 0)
        is_data = width_above > 1 and width_above >= len(header.filled)
        found = [name for name in names if name in header.names]
        if found and not is_data:
            return found[0]
    return None


def likely_names(text: str) -> list[str]:
    """The columns of a table whose names we do not know. Titles are narrower than a header, and data is wordier."""
    early = [header.filled for header in _possible_headers(text) if header.line <= SUGGESTED_FROM_ROWS]
    terse = [names for names in early if names and all(len(name.split("_")) <= NAME_WORDS for name in names)]
    return max(terse or early, key=len, default=[])


def _no_header(path: Path, wanted: str, candidates: list[_Header], mend: str) -> UsageError:
    early = [header.filled for header in candidates if header.line <= SUGGESTED_FROM_ROWS]
    widest: list[str] = max(early, key=len, default=[])
    names = [name[:SUGGESTED_CHARS] for name in widest[:SUGGESTED_NAMES]]
    suggestion = suggest(wanted, names, "It has")
    return UsageError(f"{path}, line 1: no header row names a '{wanted}' column. {suggestion}{mend}")


def _find_header(text: str, path: Path, wanted: Sequence[str], mend: str) -> _Header:
    """The widest early line that names a wanted column."""
    candidates = list(_possible_headers(text))
    best = None
    for header in candidates:
        if set(wanted).isdisjoint(header.names):
            continue
        if best is None or header.is_wider_than(best):
            best = header
    if best is None:
        raise _no_header(path, wanted[0], candidates, mend)
    for name in wanted:
        if best.names.count(name) > 1:
            raise UsageError(f"{path}, line {best.line}: two columns are called '{name}'. Rename one.")
    return best


def _trim_after_quote(line: str) -> str:
    """Spaces after a closing quote are harmless, and the strict reader would refuse them."""
    if '"' not in line:
        return line
    trimmed = line.rstrip(" \n")
    return trimmed + "\n" if trimmed.endswith('"') else line


def _bad_csv(path: Path, line: int, error: csv.Error) -> UsageError:
    too_long = "limit" in str(error)  # the csv module has one class for all its errors
    cause = "a cell is over the limit of 16 MiB" if too_long else "a quote is unclosed or stray"
    return UsageError(f'{path}, line {line}: {cause}. Inside a quoted cell, write a quote as "".')


class Batch(NamedTuple):
    """Some rows as columns, and the line on which each row starts. A row that is too short has None for the rest."""

    lines: Sequence[int]
    columns: Sequence[Sequence[str | None]]


class CsvTable(NamedTuple):
    """Normalised column names, and the rows under them. A batch may have fewer columns than there are names."""

    names: list[str]
    batches: Iterator[Batch]


def _starts_of(rows: list[list[str]], first_line: int) -> list[int]:
    """The line of each row, and then the line after them. A quoted cell may span lines."""
    heights = (1 + sum(cell.count("\n") for cell in cells) for cells in rows)
    return list(itertools.accumulate(heights, initial=first_line))


def _as_tidy_columns(header: _Header, rows: list[list[str]]) -> list[list[str]] | None:
    """None unless every row is surely an ordinary one. Finding that out by the column is several times quicker."""
    if set(map(len, rows)) != {len(header.names)}:
        return None
    columns = [list(map(str.strip, column)) for column in zip(*rows, strict=True)]
    may_have_blank_row = all("" in column for column in columns)
    may_repeat_header = all(
        name.partition("_")[0] in "\n".join(column).lower() for name, column in zip(header.names, columns, strict=True)
    )
    return None if may_have_blank_row or may_repeat_header else columns


def _row_by_row(header: _Header, lines: Sequence[int], rows: list[list[str]], path: Path) -> Batch:
    """Leaves out blank rows, and the header that joined files repeat."""
    width = len(header.names)
    kept = {}
    for line, padded_cells in zip(lines, rows, strict=True):
        cells = list(map(str.strip, padded_cells))
        if any(cells[width:]):
            raise UsageError(
                f"{path}, line {line}: {len(cells)} cells under {width} headers. "
                f"Put quotes round text that holds {header.delimiter!r}."
            )
        if any(cells) and not header.is_repeated_in(cells):
            kept[line] = cells[:width]
    return Batch(list(kept), list(itertools.zip_longest(*kept.values())))


def _batches_under(header: _Header, lines: Iterable[str], path: Path) -> Iterator[Batch]:
    body = map(_trim_after_quote, itertools.islice(lines, header.line, None))
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        lines_before = reader.line_num
        first_line = header.line + lines_before + 1
        rows: list[list[str]] = []
        try:
            rows.extend(itertools.islice(reader, BATCH_ROWS))
        except csv.Error as error:
            raise _bad_csv(path, _starts_of(rows, first_line)[-1], error) from None
        if not rows:
            return
        has_a_line_each = reader.line_num - lines_before == len(rows)
        starts = range(first_line, first_line + len(rows)) if has_a_line_each else _starts_of(rows, first_line)[:-1]
        columns = _as_tidy_columns(header, rows)
        yield Batch(starts, columns) if columns else _row_by_row(header, starts, rows, path)


def csv_table(start: str, lines: Iterable[str], path: Path, wanted: Sequence[str], mend: str = "") -> CsvTable:
    """The header is the row that has one of `wanted`. It is looked for in `start`, the first of the `lines`."""
    csv.field_size_limit(limits.PROMPT_BYTES)
    header = _find_header(start, path, wanted, mend)
    return CsvTable(header.names, _batches_under(header, lines, path))


def csv_rows(text: str, path: Path, wanted: Sequence[str], mend: str = "") -> Iterator[Row]:
    """Rows by normalised column name."""
    table = csv_table(text, _lines(text), path, wanted, mend)
    for batch in table.batches:
        for line, *cells in zip(batch.lines, *batch.columns, strict=True):
            yield line, {name: cell for name, cell in zip(table.names, cells, strict=False) if cell is not None}
