"""Writing a table as CSV, JSON, Parquet or Markdown."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.choices import FORMATS
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk
from ttft_tui.output import markdown

# In place of a table: the summary for people, in the formats that have one.
REPORT = "report"
SLICE_ROWS = 50_000
ALIASES = {"markdown": "md", "htm": "html", "pq": "parquet"}


def format_of(out: Path | None) -> str:
    suffix = out.suffix.lower().removeprefix(".") if out else ""
    suffix = ALIASES.get(suffix, suffix) or "csv"
    if suffix not in FORMATS:
        raise UsageError(f"Cannot tell a format from '.{suffix}'. Add --format with one of: {', '.join(FORMATS)}.")
    return suffix


def _as_text(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    for frame in frames:
        dated = frame.with_columns(pl.col(pl.Datetime).dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ"))
        yield from dated.iter_slices(SLICE_ROWS) if len(dated) else [dated]


def _csv(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    for index, frame in enumerate(frames):
        # A spreadsheet would run a cell that starts like a formula; after an apostrophe it is text.
        safe = frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}"))
        yield safe.write_csv(include_header=not index, float_scientific=False)


def _json(frames: Iterable[pl.DataFrame]) -> Iterator[str]:
    yield "["
    for index, frame in enumerate(filter(len, frames)):
        yield ("," * bool(index)) + "\n" + frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
    yield "\n]\n"


def _parquet(frames: Iterable[pl.DataFrame]) -> bytes:
    """Each piece is held compressed until all are joined."""
    held = []
    for frame in frames:
        frame.write_parquet(piece := io.BytesIO(), compression="lz4", statistics=False)
        held.append(piece.getvalue())
    pl.scan_parquet(held).sink_parquet(whole := io.BytesIO())
    return whole.getvalue()


def render(data: Dataset, table: str, form: str, text: bool = False) -> Iterator[bytes]:
    if form == "md" and table == REPORT:
        yield from (f"{line}\n".encode() for line in markdown.report(data))
        return
    frames = tables.pieces("summary" if table == REPORT else table, data, text)
    if form == "html":
        from ttft_tui.output import html

        yield html.page(data).encode()
    elif form == "parquet":
        yield _parquet(frames)
    elif form == "md":
        yield from (f"{line}\n".encode() for line in markdown.document(table, pl.concat(_as_text(frames)), data))
    else:
        yield from (piece.encode() for piece in (_csv if form == "csv" else _json)(_as_text(frames)))


def check_out(data: Dataset, out: Path, force: bool) -> None:
    if any(out.resolve() == part.path.resolve() for part in data.parts):
        raise UsageError(f"{out} is the recording itself, and would be lost. Choose another name.")
    disk.check_free(out, force)
