"""The hidden files in which a write is prepared, and the removal of those that a killed process left behind.

A draft's name says which process writes it, and where that id is valid. It is not locked, as on some network
file systems a lock would keep out the library that writes it.
"""

import contextlib
import functools
import os
import platform
import re
import sys
import time
import zlib
from pathlib import Path

# A long recording waits in such a folder, in numbered pieces, beside its draft.
PIECES_PREFIX = ".parts-"
_DRAFT = re.compile(r"\.(?P<pid>\d{1,9})-[0-9a-f]{8}(-(?P<place>[0-9a-f]{8}))?\.part")
_PIECES = re.compile(re.escape(PIECES_PREFIX) + r"[a-z0-9_]{8}")
_PIECE = re.compile(r"\d+\.parquet")
# A draft whose writer cannot be asked after must lie untouched for this long.
UNTOUCHED_S = 86_400


@functools.cache
def _this_place() -> str:
    """It stands for this machine, or for this container on it."""
    described = platform.node()
    with contextlib.suppress(OSError):
        described += str(Path("/proc/self/ns/pid").readlink())
    return f"{zlib.crc32(os.fsencode(described)):08x}"


def beside(final: Path) -> Path:
    return final.with_name(f".{os.getpid()}-{os.urandom(4).hex()}-{_this_place()}.part")


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # it is another user's
        return True
    return True


def _is_abandoned(draft: Path, pid: int, place: str | None) -> bool:
    """An older version's draft names no place. Windows has no harmless signal with which to ask."""
    can_ask = sys.platform != "win32"
    if can_ask and _is_running(pid):
        return False
    if can_ask and place == _this_place():
        return True
    return time.time() - draft.stat().st_mtime > UNTOUCHED_S


def _hidden_in(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return [entry.name for entry in entries if entry.name.startswith(".") and not entry.is_symlink()]


def _remove_pieces(folder: Path) -> None:
    pieces = list(folder.iterdir())
    if all(_PIECE.fullmatch(piece.name) for piece in pieces):
        for piece in pieces:
            piece.unlink()
        folder.rmdir()


def _remove_if_abandoned(path: Path) -> None:
    draft = _DRAFT.fullmatch(path.name)
    if draft and _is_abandoned(path, int(draft["pid"]), draft["place"]):
        path.unlink()


def sweep(folder: Path) -> None:
    """Removes what no writer is using. It never fails, as what stays is only clutter."""
    with contextlib.suppress(OSError):
        hidden = _hidden_in(folder)
        for name in hidden:
            with contextlib.suppress(OSError):
                _remove_if_abandoned(folder / name)
        # Pieces come after their draft and go before it, so with no draft left, those that were seen are nobody's.
        pieces = [name for name in hidden if _PIECES.fullmatch(name)]
        if pieces and not any(map(_DRAFT.fullmatch, _hidden_in(folder))):
            for name in pieces:
                with contextlib.suppress(OSError):
                    _remove_pieces(folder / name)
