"""Opening one recording, whether it is finished, still being written, or was cut off by a crash."""

import contextlib
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from ttft_tui.core.errors import FileError, file_error
from ttft_tui.core.record import Chunk, Record, RunInfo
from ttft_tui.recording import journal, parquet
from ttft_tui.recording.names import SUFFIX


@dataclass
class Stored:
    """One run's rows. `live` ones were read from a journal, and more may follow."""

    path: Path
    info: RunInfo
    rows: pl.LazyFrame
    live: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        self.name = self.name or self.path.name.removesuffix(SUFFIX)
        self._groups: dict[int, pl.DataFrame] = {}

    def collect(self, rows: pl.LazyFrame) -> pl.DataFrame:
        with parquet.reading(self.path):
            return rows.collect()

    @cached_property
    def light(self) -> pl.DataFrame:
        """Every column but the prompt and the chunks, which are most of the file."""
        return self.collect(self.rows.drop(parquet.BULKY))

    @cached_property
    def records(self) -> list[Record]:
        """Without prompts and chunks, in the order of the file: the order in which they ended."""
        with parquet.reading(self.path):
            return parquet.to_records(self.light)

    def whole(self, index: int) -> Record:
        """`records[index]` with its prompt and chunks."""
        group, row = divmod(index, parquet.GROUP_ROWS)
        if group not in self._groups:
            self._groups = dict(list(self._groups.items())[-3:])
            rows = self.rows.select(parquet.BULKY).slice(group * parquet.GROUP_ROWS, parquet.GROUP_ROWS)
            self._groups[group] = self.collect(rows)
        prompt, chunks = self._groups[group].row(row)
        return replace(self.records[index], prompt=prompt, chunks=[Chunk(**chunk) for chunk in chunks or ()])


def seal(path: Path, wait_s: float = 0) -> bool:
    """Turns the journal beside `path` into the recording. False if its writer still holds it."""
    source = journal.beside(path)
    deadline = time.monotonic() + wait_s
    try:
        with source.open("rb") as file:
            # An empty journal may be one that its writer has made and is about to lock.
            if not source.stat().st_size and time.time() - source.stat().st_mtime < 5 and not wait_s:
                return False
            while not journal.try_lock(file):
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.02)
            if source.exists():  # else another process sealed it while we waited
                parquet.write(path, journal.read(file, source))
                with contextlib.suppress(PermissionError):  # Windows deletes no open file
                    source.unlink()
                    return True
        source.unlink(missing_ok=True)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise file_error("read", source, error) from None
    return True


def read_journal(path: Path) -> Stored:
    source = journal.beside(path)
    with source.open("rb") as file:
        entries = parquet.Entries(journal.read(file, source))
        frames = list(parquet.batches(entries))
    if entries.info is None:
        raise FileError(f"{source} holds no requests yet; try again in a moment.")
    return Stored(path, entries.info, pl.concat(frames or [parquet.to_frame([])]).lazy(), live=True)


def open_path(path: Path) -> Stored:
    """A journal that cannot be sealed, being live or on a full disk, is read where it lies."""
    path = path.with_name(path.name.removesuffix(journal.SUFFIX)) if path.name else path
    if path.name and journal.beside(path).is_file():
        sealed = False
        with contextlib.suppress(FileError):
            sealed = seal(path)
        try:
            if not sealed:
                return read_journal(path)
        except FileNotFoundError:
            pass  # it was sealed just now
        except OSError as error:
            raise file_error("read", journal.beside(path), error) from None
    return Stored(path, *parquet.scan(path))
