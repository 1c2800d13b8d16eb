"""Writing a table as CSV, JSON, Parquet or Markdown, or the run as a report, a card or a clip."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.choices import CARD_FORMATS, CLIP_FORMATS, FORMATS, REPORT_FORMATS
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk
from ttft_tui.output import documents, markdown
from ttft_tui.output.reporting import Report

# In place of a table: the summary for people, in the formats that have one.
REPORT = "report"
# Text is written this many rows at a time, so that a long run's is never held whole.
SLICE_ROWS = 50_000
ISO_TIME = "%Y-%m-%dT%H:%M:%S%.6fZ"
# A spreadsheet would run a cell that starts like this; after an apostrophe it is text.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def format_of(out: Path | None) -> str:
    form = documents.ending_of(out) or "csv"
    if form not in FORMATS:
        raise UsageError(f"Cannot tell a format from '.{form}'. Pick an ending or --format from: {', '.join(FORMATS)}.")
    return form


def check_out(data: Dataset, out: Path, force: bool) -> None:
    if any(out.resolve() == part.path.resolve() for part in data.parts):
        raise UsageError(f"{out} is the recording itself, and would be lost. Choose another name.")
    disk.check_free(out, force)


def _card(report: Report, form: str) -> bytes:
    from ttft_tui.output import card  # it loads Pillow and the fonts

    return card.png(report) if form == "png" else card.svg(report)


def _clip(data: Dataset, form: str, wanted_round: str | None, title: str | None) -> bytes:
    from ttft_tui.output.film import cast, gif, reel  # they load Pillow and the fonts

    chosen = reel.reel_of(data, wanted_round, title)
    return gif.gif(chosen) if form == "gif" else cast.cast(chosen)


def render(
    data: Dataset, table: str, form: str, text: bool = False, title: str | None = None, wanted_round: str | None = None
) -> Iterator[bytes]:
    """The file's bytes, piece by piece. With `text`, the table includes prompts and replies."""
    if form in CARD_FORMATS:
        yield _card(Report.of(data, title=title), form)
        return
    if form in CLIP_FORMATS:
        yield _clip(data, form, wanted_round, title)
        return
    is_a_report = form == "html" or (table == REPORT and form in REPORT_FORMATS)
    if is_a_report:
        yield documents.render(Report.of(data, title=title), form)
        return
    frames = tables.pieces("summary" if table == REPORT else table, data, text)
    if form == "parquet":
        yield _parquet(frames)
    elif form == "md":
        whole = pl.concat(_text_slices(frames))
        yield from _encoded_lines(markdown.document(table, whole, data))
    elif form == "csv":
        yield from _csv(frames)
    else:
        yield from _json(frames)


def _encoded_lines(lines: Iterable[str]) -> Iterator[bytes]:
    for line in lines:
        yield f"{line}\n".encode()


def _text_slices(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The rows in slices, with their times as text. An empty frame is kept, as it still has the header."""
    for frame in frames:
        with_text_times = frame.with_columns(pl.col(pl.Datetime).dt.strftime(ISO_TIME))
        if with_text_times.is_empty():
            yield with_text_times
        else:
            yield from with_text_times.iter_slices(SLICE_ROWS)


def _csv(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for index, frame in enumerate(_text_slices(frames)):
        safe = frame.with_columns(pl.col(pl.String).str.replace(FORMULA_START, "'${1}"))
        yield safe.write_csv(include_header=index == 0, float_scientific=False).encode()


def _json(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """One array, with a row on each line."""
    yield b"["
    separator = "\n"
    for frame in _text_slices(frames):
        if frame.is_empty():
            continue
        rows = frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
        yield (separator + rows).encode()
        separator = ",\n"
    yield b"\n]\n"


def _parquet(frames: Iterable[pl.DataFrame]) -> bytes:
    """Each piece is held compressed until all are joined."""
    pieces = []
    for frame in frames:
        piece = io.BytesIO()
        frame.write_parquet(piece, compression="lz4", statistics=False)
        pieces.append(piece.getvalue())
    whole = io.BytesIO()
    pl.scan_parquet(pieces).sink_parquet(whole)
    return whole.getvalue()
