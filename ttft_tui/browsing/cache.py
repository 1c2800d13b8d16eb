"""The gists of files that have not changed since they were read.

It can be deleted at any time. Whatever is wrong with it, or with the disk, only means that files are read again.
Two processes may both write it. Each writes it whole, and the later one wins.
"""

import contextlib
import os
from pathlib import Path

import msgspec
from msgspec import Struct

from ttft_tui.browsing.gist import Gist
from ttft_tui.config import paths
from ttft_tui.core.errors import FileError
from ttft_tui.core.files import disk
from ttft_tui.core.version import VERSION
from ttft_tui.recording import journal

FILE = "library-cache.json"
# Another version may work figures out differently. Raise the number when a gist changes within a version.
MADE_BY = f"{VERSION} 1"

Stamp = tuple[int, int, int, int]


class Entry(Struct, frozen=True, array_like=True, gc=False):
    stamp: Stamp
    gist: Gist


class _Contents(Struct):
    made_by: str
    entries: dict[str, Entry]


def stamp_of(path: Path) -> Stamp | None:
    """It changes whenever the file does, even if its time is set back. None while a journal stands in for the file."""
    if os.path.lexists(f"{path}{journal.SUFFIX}"):
        return None
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino


def key_of(path: Path) -> str:
    """JSON cannot hold every file name as it is."""
    return ascii(str(path))


def load() -> dict[str, Entry]:
    try:
        contents = msgspec.json.decode((paths.data_dir() / FILE).read_bytes(), type=_Contents)
    except (OSError, *journal.UNDECODABLE):
        return {}
    return contents.entries if contents.made_by == MADE_BY else {}


def save(entries: dict[str, Entry]) -> None:
    with contextlib.suppress(FileError), disk.replacing(paths.data_dir() / FILE, private=True) as draft:
        draft.write_bytes(msgspec.json.encode(_Contents(MADE_BY, entries)))
