"""The journal: a run's finished requests, a line each, written beside the recording while it lasts.

A line is `{"run": RunInfo}`, `{"record": Record}` or `{"server": ServerState}`.
The first is a run, and a later run replaces it.
Only lines with their newline count, so a journal cut at any byte still reads. Its writer holds a
lock, which the system drops however that process ends: that tells a crash from a live run.

A newer version may write fields, values and kinds of line that this one does not know. Such a journal
is read as far as it can be, and is never sealed unasked, as sealing deletes it.
"""

import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
from msgspec import structs

from ttft_tui.core.budget import Budget
from ttft_tui.core.errors import FileError
from ttft_tui.core.files import disk, versioned
from ttft_tui.core.record import FORMAT, KNOWN_STATUSES, Record, RunInfo, ServerState
from ttft_tui.figures.catalog import WAITS

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

SUFFIX = ".journal"
PART_PREFIX = "part-"
# Windows locks keep readers out, so the byte that is locked lies far past the end.
WINDOWS_LOCK_AT = 1 << 40
MEND = "Restore it from a copy."
UNDECODABLE = (msgspec.DecodeError, UnicodeError, RecursionError)

Entry = RunInfo | Record | ServerState


class PartlyRead(FileError):
    """A journal holds more than this version can read."""


class _Line(msgspec.Struct, omit_defaults=True):
    run: RunInfo | None = None
    record: Record | None = None
    server: ServerState | None = None


class _FirstLine(msgspec.Struct):
    run: msgspec.Raw


class _Reading(NamedTuple):
    """What could be made of a line. It is `whole` if the entries hold all that the line did."""

    entries: list[Entry]
    whole: bool


_DECODER = msgspec.json.Decoder(_Line)


def beside(recording: Path) -> Path:
    return recording.with_name(recording.name + SUFFIX)


def next_part(path: Path) -> Path:
    """The journal after this one, in a recording that rolls over."""
    stem, _, endings = path.name.partition(".")
    number = int(stem.removeprefix(PART_PREFIX)) + 1
    return path.with_name(f"{PART_PREFIX}{number:06}.{endings}")


def try_lock(file: BinaryIO) -> bool:
    try:
        if sys.platform == "win32":
            os.lseek(file.fileno(), WINDOWS_LOCK_AT, os.SEEK_SET)
            try:
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            finally:
                os.lseek(file.fileno(), 0, os.SEEK_SET)
        else:
            fcntl.flock(file.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def is_being_written(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return not try_lock(file)
    except OSError:
        return False


class Writer:
    """Raises OSError. It is unbuffered, so a line that was written survives `kill -9`."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        path.touch(disk.OWNER_ONLY)
        self._file = path.open("ab", buffering=0)  # an empty one may be there, reserving the name
        is_ours = try_lock(self._file) and path.stat().st_size == 0
        if not is_ours:
            self._file.close()
            raise FileExistsError(errno.EEXIST, "another run is writing it")
        self.write(info)

    def write(self, entry: Entry) -> None:
        unwritten = memoryview(_encode(_line_of(entry)))
        while unwritten:
            written = self._file.write(unwritten)
            unwritten = unwritten[written:]

    def close(self) -> None:
        self._file.close()


def _line_of(entry: Entry) -> _Line:
    if isinstance(entry, Record):
        return _Line(record=entry)
    return _Line(run=entry) if isinstance(entry, RunInfo) else _Line(server=entry)


def _encode(line: _Line) -> bytes:
    return msgspec.json.encode(line) + b"\n"


def decode_info(data: bytes | str, path: Path) -> RunInfo:
    return _with_known_budget(versioned.decode(data, RunInfo, FORMAT, path, MEND))


def _with_known_budget(info: RunInfo) -> RunInfo:
    """A budget on a figure that this version does not know loses its limit, and so gives no verdict."""
    budget = info.settings.budget
    if budget.metric in WAITS:
        return info
    settings = structs.replace(info.settings, budget=Budget(budget.name))
    return structs.replace(info, settings=settings)


def read(file: BinaryIO, path: Path) -> Iterator[Entry]:
    """Every entry that can be read, without the fields that this version does not know."""
    for data in _lines(file, path):
        yield from _read_line(data).entries


def read_whole(file: BinaryIO, path: Path) -> Iterator[Entry]:
    """Every entry. It raises PartlyRead at the first line from which something would be lost."""
    for data in _lines(file, path):
        reading = _read_line(data)
        if not reading.whole:
            raise PartlyRead(f"{path} holds more than this ttft-tui can read, so it is kept as it is.")
        yield from reading.entries


def _lines(file: BinaryIO, path: Path) -> Iterator[bytes]:
    """The lines that are not debris. A power cut can leave the last one unfinished, and NUL bytes in others."""
    for number, data in enumerate(file):
        if not data.endswith(b"\n"):
            return
        if number == 0:
            _check_first_line(data, path)
        if b"\0" not in data and not data.isspace():
            yield data


def _check_first_line(data: bytes, path: Path) -> None:
    """Nothing can be read without a run in a format that this version knows."""
    try:
        run = msgspec.json.decode(data, type=_FirstLine).run
    except UNDECODABLE as error:
        raise FileError(f"{path} is damaged ({error}). {MEND}") from None
    decode_info(bytes(run), path)


def _read_line(data: bytes) -> _Reading:
    try:
        line = _DECODER.decode(data)
        # A line that this version wrote encodes to the same bytes, which is quicker to check.
        whole = _encode(line) == data or _has_every_field(line, msgspec.json.decode(data))
    except UNDECODABLE:
        return _Reading(_with_unknown_status(data), whole=False)
    entries: list[Entry] = []
    if line.run:
        entries.append(_with_known_budget(line.run))
        if line.run.settings.budget.metric not in WAITS:
            whole = False
    if line.record:
        entries.append(line.record)
    if line.server:
        entries.append(line.server)
    return _Reading(entries, whole)


def _with_unknown_status(data: bytes) -> list[Entry]:
    """The line's request as an error, if only its status is unknown. Leaving it out would flatter its target."""
    try:
        fields = msgspec.json.decode(data)["record"]
        if fields["status"] in KNOWN_STATUSES:
            return []
        return [msgspec.convert(fields | {"status": "error"}, Record)]
    except (*UNDECODABLE, KeyError, TypeError):
        return []


def _has_every_field(decoded: object, written: Any) -> bool:
    """Whether decoding kept all of this JSON. It drops the fields of a struct that it does not know."""
    if isinstance(decoded, msgspec.Struct):
        decoded = structs.astuple(decoded) if isinstance(written, list) else structs.asdict(decoded)
    if isinstance(decoded, dict):
        return all(name in decoded and _has_every_field(decoded[name], value) for name, value in written.items())
    if isinstance(decoded, list | tuple):
        return len(decoded) >= len(written) and all(map(_has_every_field, decoded, written))
    return True
