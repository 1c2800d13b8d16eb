"""Opening one recording, whether it is finished, still being written, or was cut off by a crash."""

import contextlib
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import polars as pl
from msgspec.structs import replace

from ttft_tui.core.errors import FileError, file_error
from ttft_tui.core.files import drafts
from ttft_tui.core.record import Record, RunInfo
from ttft_tui.figures.turns import TurnKey, end_last_steps, steps_by_turn, turn_key, whole_turns
from ttft_tui.recording import dataframes, journal, parquet
from ttft_tui.recording.names import SUFFIX
from ttft_tui.recording.requests import Requests

# A replay reads its rows nearly in order, so the last few row groups are worth keeping.
GROUPS_KEPT = 4
# An empty journal younger than this may be one that its writer has made and is about to lock.
RESERVED_FOR_S = 5
LOCK_RETRY_S = 0.02


@dataclass
class Stored:
    """One run's rows. `live` ones were read from a journal, and more may follow.

    A run that is `partly_read` is over, but its journal holds more than this version can read.
    """

    path: Path
    info: RunInfo
    rows: pl.LazyFrame
    live: bool = False
    name: str = ""
    partly_read: bool = False

    def __post_init__(self) -> None:
        self.name = self.name or self.path.name.removesuffix(SUFFIX)
        self._groups: dict[int, pl.DataFrame] = {}

    def collect(self, rows: pl.LazyFrame) -> pl.DataFrame:
        with parquet.reading(self.path):
            return rows.collect()

    @cached_property
    def light(self) -> pl.DataFrame:
        """Every column but those of the request and the chunks, which are most of the file."""
        return self.collect(self.rows.drop(*parquet.BULKY, *parquet.OF_REQUESTS))

    @cached_property
    def records(self) -> list[Record]:
        """Without prompts and chunks, in the order of the file: the order in which they ended."""
        with parquet.reading(self.path):
            records = dataframes.to_records(self.light)
        if self.info.settings.tapped:
            end_last_steps(records)
        return records

    @cached_property
    def requests(self) -> Requests:
        return Requests(self.path, self.rows, self.collect)

    @cached_property
    def turns(self) -> list[Record]:
        """What verdicts are over: a record for each turn, and each request that is in no conversation as it is."""
        return whole_turns(self.records) if self.info.settings.has_conversations else self.records

    @cached_property
    def _steps(self) -> dict[TurnKey, list[Record]]:
        return steps_by_turn(self.records)

    @cached_property
    def calling_tools(self) -> set[int]:
        """The requests whose replies call a tool."""
        is_a_call = pl.element().struct["kind"] == "tool"
        calling = self.rows.filter(pl.col("chunks").list.eval(is_a_call).list.any())
        return set(self.collect(calling.select("request"))["request"])

    def steps_of(self, turn: Record) -> list[Record]:
        return self._steps.get(turn_key(turn), [turn])

    def whole(self, index: int) -> Record:
        """`records[index]` with its prompt and chunks."""
        group, row = divmod(index, parquet.GROUP_ROWS)
        return replace(self.records[index], **dataframes.row_values(self._bulky_group(group), row))

    def _bulky_group(self, group: int) -> pl.DataFrame:
        if group not in self._groups:
            if len(self._groups) == GROUPS_KEPT:
                oldest = next(iter(self._groups))
                del self._groups[oldest]
            rows = self.rows.select(parquet.BULKY).slice(group * parquet.GROUP_ROWS, parquet.GROUP_ROWS)
            self._groups[group] = self.collect(rows)
        return self._groups[group]


def seal(path: Path, wait_s: float = 0, drop_unread: bool = False) -> bool:
    """Turns the journal beside `path` into the recording. False if its writer still holds it.

    If this version cannot read all of it, this raises `journal.PartlyRead` and changes nothing, unless `drop_unread`.
    """
    source = journal.beside(path)
    read = journal.read if drop_unread else journal.read_whole
    try:
        with source.open("rb") as file:
            if not wait_s and _just_reserved(source):
                return False
            if not _lock(file, wait_s):
                return False
            if not source.exists():  # another process sealed it while we waited
                return True
            drafts.sweep(path.resolve().parent)  # an earlier try may have been killed, and its draft takes room
            parquet.write(path, read(file, source))
            with contextlib.suppress(PermissionError):  # Windows deletes no open file
                source.unlink()
                return True
        source.unlink(missing_ok=True)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise file_error("read", source, error) from None
    return True


def _just_reserved(source: Path) -> bool:
    found = source.stat()
    age_s = time.time() - found.st_mtime
    return found.st_size == 0 and age_s < RESERVED_FOR_S


def _lock(file: BinaryIO, wait_s: float) -> bool:
    deadline = time.monotonic() + wait_s
    while not journal.try_lock(file):
        if time.monotonic() >= deadline:
            return False
        time.sleep(LOCK_RETRY_S)
    return True


def _read_journal(path: Path, live: bool = False, partly_read: bool = False) -> Stored | None:
    """None if it was sealed just now."""
    source = journal.beside(path)
    try:
        with source.open("rb") as file:
            entries = parquet.Entries(journal.read(file, source))
            pieces = list(parquet.batches(entries))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise file_error("read", source, error) from None
    if entries.info is None:
        raise FileError(f"{source} holds no requests yet; try again in a moment.")
    rows = pl.concat(pieces) if pieces else dataframes.to_frame([])
    return Stored(path, entries.info, rows.lazy(), live=live, partly_read=partly_read)


def _seal_or_read(path: Path) -> Stored | None:
    """None once the journal is sealed."""
    try:
        is_sealed = seal(path)
    except journal.PartlyRead:
        return _read_journal(path, partly_read=True)
    except FileError:  # the disk may be full; if the journal is at fault, reading it says so
        return _read_journal(path)
    return None if is_sealed else _read_journal(path, live=True)


def open_path(path: Path) -> Stored:
    """A journal that cannot be sealed is read where it lies. It may be live, partly unknown, or on a full disk."""
    if path.name:  # a root has none
        path = path.with_name(path.name.removesuffix(journal.SUFFIX))
        if journal.beside(path).is_file():
            unsealed = _seal_or_read(path)
            if unsealed:
                return unsealed
    info, rows = parquet.scan(path)
    return Stored(path, info, rows)
