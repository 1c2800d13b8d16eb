"""Names in the library. It loads no polars, so a run starts sooner.

A recording that rolls over is a folder of numbered parts.
"""

import contextlib
import re
from pathlib import Path

from ttft_tui.config import paths
from ttft_tui.core.errors import FileError, UsageError, file_error, suggest
from ttft_tui.core.files import disk
from ttft_tui.core.files.disk import typed_path
from ttft_tui.recording import journal

SUFFIX = ".parquet"
LAST = "last"


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name) or name == LAST:
        raise UsageError(f"'{name}' cannot name a recording. Use letters, digits, - . and _, and not '{LAST}'.")
    return name.removesuffix(SUFFIX)


def _only_reserves(path: Path) -> bool:
    try:
        return path.suffix == journal.SUFFIX and not path.stat().st_size
    except OSError:  # it was sealed just now
        return True


def files_in(folder: Path) -> list[Path]:
    """The recordings in a folder, those that are still only a journal included."""
    try:
        names = {path.name.removesuffix(journal.SUFFIX) for path in folder.iterdir() if not _only_reserves(path)}
    except FileNotFoundError:
        return []
    except OSError as error:
        raise file_error("read", folder, error) from None
    return [folder / name for name in sorted(names) if name.endswith(SUFFIX)]


def exists(path: Path) -> bool:
    return path.exists() or (bool(path.name) and journal.beside(path).exists())


def own() -> dict[str, Path]:
    folder = paths.library()
    found = {path.name.removesuffix(SUFFIX): path for path in files_in(folder)}
    folders = [path for path in folder.glob("[!.]*") if path.is_dir() and files_in(path)]
    return {path.name: path for path in folders} | found


def shipped() -> dict[str, Path]:
    return {path.name.removesuffix(SUFFIX): path for path in files_in(paths.bundled("recordings"))}


def _pointer() -> Path:
    return paths.data_dir() / LAST


def remember(path: Path) -> None:
    """`last` is the latest run, also when it went outside the library."""
    with contextlib.suppress(FileError, UnicodeError):
        disk.write_text(_pointer(), str(path.absolute()))


def _last() -> Path:
    with contextlib.suppress(OSError, ValueError):
        if (text := _pointer().read_text("utf-8")) and exists(Path(text)):
            return Path(text)
    if not (found := own()):
        raise FileError("There is no last recording yet. Make one with `ttft-tui demo`.")
    return max(found.values(), key=lambda path: (path if path.exists() else journal.beside(path)).stat().st_mtime)


def find(reference: str) -> Path:
    """A path, a name, the start of just one name, or `last`."""
    if reference == LAST:
        return _last()
    path = typed_path(reference)
    known = shipped() | own()
    with contextlib.suppress(OSError, ValueError):
        if reference and exists(path) and not (path.is_dir() and reference in known):
            return path
    matches = [reference] if reference in known else [name for name in known if name.startswith(reference)]
    if len(matches) > 1:
        some = ", ".join(matches[:4]) + ", …" * (len(matches) > 4)
        raise UsageError(f"'{reference}' starts {len(matches)} names ({some}). Give more of it.")
    if not matches:
        near = suggest(reference, known)
        mend = near if near.startswith("Did") else "Check the path, or see `ttft-tui list`."
        raise FileError(f"There is no recording '{reference}'. {mend}")
    return known[matches[0]]
