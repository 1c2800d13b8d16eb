"""Format 1: a row per request, and the run's description in the file's metadata."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from ttft_tui.core.errors import FileError, file_error
from ttft_tui.core.files import disk
from ttft_tui.core.record import Record, RunInfo
from ttft_tui.recording import journal

METADATA_KEY = "ttft_tui"
CHUNK = {"at_ns": pl.Int64, "kind": pl.String, "text": pl.String, "chars": pl.Int64}
_TEXT = (
    "target",
    "model",
    "prompt_label",
    "cache",
    "response_id",
    "status",
    "error",
    "first_token_kind",
    "prompt",
)
_OTHER: dict[str, Any] = {
    "stopped": pl.Boolean,
    "cost_usd": pl.Float64,
    "started_at": pl.Datetime("ns", "UTC"),
    "flags": pl.List(pl.String),
    "chunks": pl.List(pl.Struct(CHUNK)),
}
SCHEMA = pl.Schema(
    {name: _OTHER.get(name, pl.String if name in _TEXT else pl.Int64) for name in Record.__struct_fields__}
)
NEEDED = ("request", "round", "target", "model", "status", "started_at", "start_ns", "end_ns", "flags", "chunks")
BULKY = ("prompt", "chunks")
# Small groups, so that a replay can fetch one request's chunks without reading many others.
GROUP_ROWS = 256
BATCH_CHUNKS = 200_000


def to_frame(records: list[Record]) -> pl.DataFrame:
    """Goes through flat columns, as polars builds nested ones from Python objects slowly."""
    flat = {name: kind for name, kind in SCHEMA.items() if name not in ("chunks", "flags")}
    frame = pl.DataFrame({name: [getattr(r, name) for r in records] for name in flat}, schema=flat)
    chunks = [chunk for record in records for chunk in record.chunks]
    owners = [row for row, record in enumerate(records) for _ in record.chunks]
    columns = {name: [getattr(chunk, name) for chunk in chunks] for name in CHUNK}
    nested = (
        pl.DataFrame(columns | {"row": owners}, schema=CHUNK | {"row": pl.UInt32})
        .group_by("row")
        .agg(chunks=pl.struct(*CHUNK))
    )
    flags = pl.Series([" ".join(record.flags) or None for record in records], dtype=pl.String).str.split(" ")
    return (
        frame.with_columns(flags=flags)
        .with_row_index("row")
        .join(nested, on="row", how="left", maintain_order="left")
        .with_columns(pl.col(name).fill_null(pl.lit([], SCHEMA[name])) for name in ("flags", "chunks"))
        .select(SCHEMA.names())
    )


def to_records(frame: pl.DataFrame) -> list[Record]:
    """For a frame without the bulky columns, which keep their defaults."""
    frame = frame.with_columns(pl.col("started_at").dt.epoch("ns"))
    columns: dict[str, list[Any]] = {c.name: c.to_list() for c in frame if c.null_count() < len(c)}
    return [Record(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


class Entries:
    """Iterates over the records among a journal's entries, and keeps the last description of the run."""

    def __init__(self, entries: Iterable[RunInfo | Record]) -> None:
        self._entries = entries
        self.info: RunInfo | None = None

    def __iter__(self) -> Iterator[Record]:
        for entry in self._entries:
            if isinstance(entry, RunInfo):
                self.info = entry
            else:
                yield entry


def batches(records: Iterable[Record]) -> Iterator[pl.DataFrame]:
    batch: list[Record] = []
    weight = 0
    for record in records:
        batch.append(record)
        weight += len(record.chunks) + 20 + len(record.prompt or "") // 50
        if weight >= BATCH_CHUNKS:
            yield to_frame(batch)
            batch, weight = [], 0
    if batch:
        yield to_frame(batch)


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:  # such as a full disk
        raise OSError(str(error).splitlines()[0]) from None


def write(path: Path, entries: Iterable[RunInfo | Record]) -> bool:
    """Writes in pieces, so that memory stays flat. With no record it writes nothing, and says so."""
    records = Entries(entries)
    frames = batches(records)
    start = list(itertools.islice(frames, 2))
    if not start:
        return False
    with disk.replacing(path) as draft, _writing(), contextlib.ExitStack() as stack:
        rows = start[0].lazy()
        if len(start) > 1:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".parts-", dir=draft.parent)))
            parts: list[Path] = []
            for frame in itertools.chain(start, frames):
                parts.append(folder / f"{len(parts)}.parquet")
                frame.write_parquet(parts[-1], compression="lz4", statistics=False)
            rows = pl.scan_parquet(parts, glob=False)
        metadata = {METADATA_KEY: msgspec.json.encode(records.info).decode()}
        rows.sink_parquet(draft, metadata=metadata, row_group_size=GROUP_ROWS)
    return True


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise file_error("read", path, error) from None
        raise FileError(f"{path} is damaged and cannot be read; restore it from a copy.") from None


def scan(path: Path) -> tuple[RunInfo, pl.LazyFrame]:
    with reading(path):
        with path.open("rb") as file:
            if file.read(4) != b"PAR1":
                raise FileError(f"{path} is not a Parquet file, so not a recording. For a log, use `ttft-tui import`.")
            file.seek(0)
            metadata = pl.read_parquet_metadata(file)
        if METADATA_KEY not in metadata:
            raise FileError(f"{path} is Parquet, but not a ttft-tui recording. Name one from `ttft-tui list`.")
        info = journal.decode_info(metadata[METADATA_KEY], path)
        rows = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        found = rows.collect_schema()
        if any(found.get(name, name not in NEEDED and kind) != kind for name, kind in SCHEMA.items()):
            raise FileError(f"{path} is damaged: its columns are not a recording's; restore it from a copy.")
        # A file from before a column was added reads as null there.
        return info, rows.select(
            name if name in found else pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items()
        )
