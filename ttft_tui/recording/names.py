"""Names in the library. It loads no polars, so a run starts sooner.

A recording that rolls over is a folder of numbered parts.
"""

import contextlib
import difflib
import os
import re
from pathlib import Path

from ttft_tui.config import paths
from ttft_tui.core.errors import FileError, UsageError, file_error, suggest
from ttft_tui.core.files import disk
from ttft_tui.core.files.disk import typed_path
from ttft_tui.recording import journal

SUFFIX = ".parquet"
LAST = "last"
# A watch holds this file in its folder for as long as it runs.
WATCH_LOCK = "lock"
MATCHES_SHOWN = 4


def check_name(name: str) -> str:
    """The name without its ending."""
    bare = name.removesuffix(SUFFIX)
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or bare == LAST:
        raise UsageError(f"'{name}' cannot name a recording. Use letters, digits, - . and _, and not '{LAST}'.")
    return bare


def _only_reserves(entry: os.DirEntry[str]) -> bool:
    """Whether it is an empty journal, which holds a name for a run that has not begun."""
    try:
        return entry.name.endswith(journal.SUFFIX) and not entry.stat().st_size
    except OSError:  # it was sealed just now
        return True


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except FileNotFoundError:
        return []
    except OSError as error:
        raise file_error("read", folder, error) from None


def files_in(folder: Path) -> list[Path]:
    """The recordings in a folder, those that are still only a journal included."""
    names = {entry.name.removesuffix(journal.SUFFIX) for entry in _entries(folder) if not _only_reserves(entry)}
    return [folder / name for name in sorted(names) if name.endswith(SUFFIX)]


def exists(path: Path) -> bool:
    """As a recording, or as its journal."""
    if path.exists():
        return True
    return path.name != "" and journal.beside(path).exists()


def _by_name(folder: Path) -> dict[str, Path]:
    return {path.name.removesuffix(SUFFIX): path for path in files_in(folder)}


def _holds_a_recording(folder: Path) -> bool:
    """One that cannot be read, such as lost+found, hides no other."""
    try:
        return bool(files_in(folder))
    except FileError:
        return False


def own() -> dict[str, Path]:
    """The user's recordings. A file hides a folder of the same name."""
    library = paths.library()
    files = _by_name(library)
    in_sight = [library / entry.name for entry in _entries(library) if entry.is_dir() and entry.name[0] != "."]
    folders = {path.name: path for path in in_sight if _holds_a_recording(path)}
    return folders | files


def shipped() -> dict[str, Path]:
    return _by_name(paths.bundled("recordings"))


def _pointer() -> Path:
    return paths.data_dir() / LAST


def remember(path: Path) -> None:
    """`last` is the latest run, also when it went outside the library."""
    with contextlib.suppress(FileError, UnicodeError):
        disk.write_text(_pointer(), str(path.absolute()))


def modified_at(path: Path) -> int:
    on_disk = path if path.exists() else journal.beside(path)
    return on_disk.stat().st_mtime_ns


def _last() -> Path:
    """The run that was remembered, or else the newest in the library."""
    with contextlib.suppress(OSError, ValueError):
        remembered = _pointer().read_text("utf-8")
        if remembered and exists(Path(remembered)):
            return Path(remembered)
    recordings = own()
    if not recordings:
        raise FileError("There is no last recording yet. Make one with `ttft-tui demo`.")
    return max(recordings.values(), key=modified_at)


def find(reference: str) -> Path:
    """A path, a name, the start of just one name, or `last`."""
    if reference == LAST:
        return _last()
    path = typed_path(reference)
    known = shipped() | own()
    with contextlib.suppress(OSError, ValueError):  # the reference may be no valid path
        folder_with_known_name = path.is_dir() and reference in known
        if reference and exists(path) and not folder_with_known_name:
            return path
    if reference in known:
        return known[reference]
    return known[_name_starting(reference, list(known))]


def _name_starting(start: str, names: list[str]) -> str:
    matches = [name for name in names if name.startswith(start)]
    if len(matches) > 1:
        some = ", ".join(matches[:MATCHES_SHOWN])
        if len(matches) > MATCHES_SHOWN:
            some += ", …"
        raise UsageError(f"'{start}' starts {len(matches)} names ({some}). Give more of it.")
    if not matches:
        misspelt = difflib.get_close_matches(start.lower(), names)
        mend = suggest(start, names) if misspelt else "Check the path, or see `ttft-tui list`."
        raise FileError(f"There is no recording '{start}'. {mend}")
    return matches[0]
