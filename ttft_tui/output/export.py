"""Writing a table as CSV, JSON, Parquet or Markdown."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core import files
from ttft_tui.core.errors import UsageError
from ttft_tui.output import markdown
from ttft_tui.output.formats import FORMATS

SLICE_ROWS = 50_000
ALIASES = {"markdown": "md", "htm": "html", "pq": "parquet"}


def format_of(out: Path | None) -> str:
    suffix = out.suffix.lower().removeprefix(".") if out else ""
    suffix = ALIASES.get(suffix, suffix) or "csv"
    if suffix not in FORMATS:
        raise UsageError(f"Cannot tell a format from '.{suffix}'. Add --format with one of: {', '.join(FORMATS)}.")
    return suffix


def _csv(frame: pl.DataFrame) -> Iterator[str]:
    # A spreadsheet would run a cell that starts like a formula; after an apostrophe it is text.
    frame = frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}"))
    yield frame.clear().write_csv()
    for rows in frame.iter_slices(SLICE_ROWS):
        yield rows.write_csv(include_header=False, float_scientific=False)


def _json(frame: pl.DataFrame) -> Iterator[str]:
    yield "["
    for index, rows in enumerate(frame.iter_slices(SLICE_ROWS)):
        yield ("," * bool(index)) + "\n" + rows.write_ndjson().rstrip("\n").replace("\n", ",\n")
    yield "\n]\n"


def render(data: Dataset, table: str, form: str, text: bool = False) -> Iterator[bytes]:
    if form == "html":
        from ttft_tui.output import html

        yield html.page(data).encode()
        return
    frame = tables.table(table, data, text)
    if form == "parquet":
        frame.write_parquet(buffer := io.BytesIO())
        yield buffer.getvalue()
        return
    frame = frame.with_columns(pl.col(pl.Datetime).dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ"))
    if form == "md":
        pieces = (line + "\n" for line in markdown.document(table, frame, data))
        yield from (piece.encode() for piece in pieces)
    else:
        yield from (piece.encode() for piece in (_csv if form == "csv" else _json)(frame))


def check_out(data: Dataset, out: Path, force: bool) -> None:
    if any(out.resolve() == part.path.resolve() for part in data.parts):
        raise UsageError(f"{out} is the recording itself, and would be lost. Choose another name.")
    files.check_free(out, force)
