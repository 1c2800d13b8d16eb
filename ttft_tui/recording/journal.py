"""The journal: a run's finished requests, a line each, written beside the recording while it lasts.

A line is `{"run": RunInfo}` or `{"record": Record}`. The first is a run, and a later run replaces it.
Only lines with their newline count, so a journal cut at any byte still reads. Its writer holds a
lock, which the system drops however that process ends: that tells a crash from a live run.
"""

import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from ttft_tui.core.files import versioned
from ttft_tui.core.record import FORMAT, Record, RunInfo

SUFFIX = ".journal"


class _Line(msgspec.Struct, omit_defaults=True):
    run: RunInfo | None = None
    record: Record | None = None


def beside(recording: Path) -> Path:
    return recording.with_name(recording.name + SUFFIX)


def next_part(path: Path) -> Path:
    """The journal after this one, in a recording that rolls over."""
    stem, _, endings = path.name.partition(".")
    return path.with_name(f"part-{int(stem.removeprefix('part-')) + 1:06}.{endings}")


def try_lock(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            # Windows locks keep readers out, so lock a byte far past the end.
            os.lseek(file.fileno(), 1 << 40, os.SEEK_SET)
            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            finally:
                os.lseek(file.fileno(), 0, os.SEEK_SET)
        else:
            import fcntl

            fcntl.flock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


class Writer:
    """Raises OSError. It is unbuffered, so a line that was written survives `kill -9`."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        self._file = path.open("ab", buffering=0)  # an empty one may be there, reserving the name
        if not try_lock(self._file) or path.stat().st_size:
            self._file.close()
            raise FileExistsError(errno.EEXIST, "another run is writing it")
        self.write(info)

    def write(self, entry: RunInfo | Record) -> None:
        line = _Line(run=entry) if isinstance(entry, RunInfo) else _Line(record=entry)
        data = memoryview(msgspec.json.encode(line) + b"\n")
        while data:
            data = data[self._file.write(data) :]

    def close(self) -> None:
        self._file.close()


def decode_info(data: bytes | str, path: Path) -> RunInfo:
    return versioned.decode(data, RunInfo, FORMAT, path, "Restore it from a copy.")


def read(file: BinaryIO, path: Path) -> Iterator[RunInfo | Record]:
    """Every whole entry. A line garbled by a power cut is skipped, and the rest still count."""
    first = file.readline()
    if not first.endswith(b"\n"):
        return
    yield decode_info(first.removeprefix(b'{"run":')[:-2], path)
    decoder = msgspec.json.Decoder(_Line)
    for data in file:
        if not data.endswith(b"\n"):
            return
        try:
            line = decoder.decode(data)
        except (msgspec.DecodeError, UnicodeError):
            continue
        if entry := line.run or line.record:
            yield entry
