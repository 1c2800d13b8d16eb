"""Format 1: a row per request, and the run's description in the file's metadata."""

import contextlib
import functools
import itertools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import polars as pl

from ttft_tui.core.errors import FileError, file_error
from ttft_tui.core.files import disk, drafts
from ttft_tui.core.record import Record, RunInfo, ServerState
from ttft_tui.recording import backfill, dataframes, journal
from ttft_tui.recording.dataframes import SCHEMA

METADATA_KEY = "ttft_tui"
MAGIC = b"PAR1"
# A file that lacks one of these columns is no recording. It may lack any other.
NEEDED = ("request", "round", "target", "model", "status", "started_at", "start_ns", "end_ns", "flags", "chunks")
BULKY = ("prompt", "chunks")
OF_REQUESTS = ("blocks", "new_blocks", "new_texts")
# Small groups, so that a replay can fetch one request's chunks without reading many others.
GROUP_ROWS = 256
# With no chunks to fetch, small groups would only swell the file's index.
CHUNKLESS_GROUP_ROWS = 32_768
# How much is held in memory while writing. A record's own fields and its prompt are weighed in chunks too.
BATCH_CHUNKS = 200_000
CHUNKS_PER_RECORD = 20
PROMPT_CHARS_PER_CHUNK = 50


class Entries:
    """Iterates over the records among a journal's entries, and keeps the last description of the run."""

    def __init__(self, entries: Iterable[journal.Entry]) -> None:
        self._entries = entries
        self._run: RunInfo | None = None
        self._server_states: list[ServerState] = []

    @property
    def info(self) -> RunInfo | None:
        if self._run is None or not self._server_states:
            return self._run
        return msgspec.structs.replace(self._run, server_states=self._server_states)

    def __iter__(self) -> Iterator[Record]:
        for entry in self._entries:
            if isinstance(entry, RunInfo):
                self._run = entry
                continue
            if isinstance(entry, ServerState):
                self._server_states.append(entry)
                continue
            if self._run:
                backfill.fill_record(entry, self._run.settings)
            yield entry


def _weight(record: Record) -> int:
    prompt_chars = len(record.prompt) if record.prompt else 0
    if record.new_texts:
        prompt_chars += sum(map(len, record.new_texts))
    return len(record.chunks) + CHUNKS_PER_RECORD + prompt_chars // PROMPT_CHARS_PER_CHUNK


def batches(records: Iterable[Record]) -> Iterator[pl.DataFrame]:
    batch: list[Record] = []
    weight = 0
    for record in records:
        batch.append(record)
        weight += _weight(record)
        if weight >= BATCH_CHUNKS:
            yield dataframes.to_frame(batch)
            batch = []
            weight = 0
    if batch:
        yield dataframes.to_frame(batch)


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:  # such as a full disk
        raise OSError(str(error).splitlines()[0]) from None


@contextlib.contextmanager
def _spilled(pieces: Iterable[pl.DataFrame], beside: Path) -> Iterator[pl.LazyFrame]:
    """The pieces as one frame, which waits on disk."""
    with tempfile.TemporaryDirectory(prefix=drafts.PIECES_PREFIX, dir=beside.parent) as folder:
        paths = []
        for number, piece in enumerate(pieces):
            path = Path(folder, f"{number}.parquet")
            piece.write_parquet(path, compression="lz4", statistics=False)
            paths.append(path)
        yield pl.scan_parquet(paths, glob=False)


def _sink(rows: pl.LazyFrame, info: RunInfo | None, path: Path, group_rows: int = GROUP_ROWS) -> None:
    metadata = {METADATA_KEY: msgspec.json.encode(info).decode()}
    rows.sink_parquet(path, metadata=metadata, row_group_size=group_rows)


def write(path: Path, entries: Iterable[journal.Entry]) -> None:
    """Writes in pieces, so that memory stays flat. With no record it writes nothing."""
    records = Entries(entries)
    pieces = batches(records)
    first_two = list(itertools.islice(pieces, 2))
    if not first_two:
        return
    with disk.replacing(path, private=True) as draft, _writing():
        if len(first_two) == 1:
            _sink(first_two[0].lazy(), records.info, draft)
        else:
            with _spilled(itertools.chain(first_two, pieces), beside=draft) as rows:
                _sink(rows, records.info, draft)


def write_chunkless(path: Path, info: RunInfo, rows: pl.LazyFrame) -> None:
    """For rows that have no prompts or chunks, as an import's."""
    with disk.replacing(path, private=True) as draft, _writing():
        _sink(rows, info, draft, CHUNKLESS_GROUP_ROWS)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a bad file raises into an error for the user."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise file_error("read", path, error) from None
        raise FileError(f"{path} is damaged and cannot be read; restore it from a copy.") from None


def read_info(path: Path) -> RunInfo:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise FileError(f"{path} is not a Parquet file, so not a recording. For a log, use `ttft-tui import`.")
        file.seek(0)
        metadata = pl.read_parquet_metadata(file)
    if METADATA_KEY not in metadata:
        raise FileError(f"{path} is Parquet, but not a ttft-tui recording. Name one from `ttft-tui list`.")
    return journal.decode_info(metadata[METADATA_KEY], path)


def _check_columns(found: pl.Schema, path: Path) -> None:
    has_all_needed = all(name in found for name in NEEDED)
    types_fit = all(dataframes.fits(name, dtype) for name, dtype in found.items() if name in SCHEMA)
    if not (has_all_needed and types_fit):
        raise FileError(f"{path} is damaged: its columns are not a recording's; restore it from a copy.")


def scan(path: Path) -> tuple[RunInfo, pl.LazyFrame]:
    """The rows have this version's columns and fields. Those that the file lacks are null, and others are left out."""
    with reading(path):
        info = read_info(path)
        scan_file = functools.partial(pl.scan_parquet, path.absolute(), glob=False, hive_partitioning=False)
        rows = scan_file()
        found = rows.collect_schema()
        if found == SCHEMA:  # seeking takes twice as long through the conversion below
            return info, rows
        _check_columns(found, path)
        by_name = pl.ScanCastOptions(missing_struct_fields="insert", extra_struct_fields="ignore")
        rows = scan_file(schema=SCHEMA, missing_columns="insert", extra_columns="ignore", cast_options=by_name)
        if backfill.COLUMN not in found and info.settings.keep_text:
            rows = backfill.filled_rows(rows)
        if "rate" not in found and info.settings.rate:
            rows = backfill.with_rate(rows, info.settings.rate)
        return info, rows
