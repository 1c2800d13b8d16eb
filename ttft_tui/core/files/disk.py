"""Reading files within limits, and writing them so that a crash leaves the old one whole."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ttft_tui.core import limits
from ttft_tui.core.errors import FileError, UsageError, file_error
from ttft_tui.core.files.decoding import decode


def typed_path(text: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves a name such as `~draft.csv` alone."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_text(path: Path, most: int = limits.FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = bytearray()  # a pipe has no size, so the reading is bounded too
            while size <= most and len(data) <= most and (block := file.read(limits.MIB)):
                data += block
    except OSError as error:
        raise file_error("read", path, error) from None
    if max(size, len(data)) > most:
        limit = "1 GiB" if most == limits.FILE_BYTES else f"{most // limits.MIB} MiB"
        raise UsageError(f"{path} is over the limit of {limit} for such a file. Use a part of it.")
    return decode(bytes(data), path)


def check_free(path: Path, force: bool) -> None:
    """Fails before the work is done rather than after."""
    if path.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder; name a file.")
    if path.is_file() and not force:
        raise FileError(f"{path} already exists. Pass --force to replace it, or choose another name.")
    if not path.absolute().parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {path.parent}; create it first.")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only once it is complete."""
    special = path.exists() and not path.is_file()  # such as /dev/stdout, which must not be replaced
    final = path if special else path.resolve()
    draft = path if special else final.with_name(f".{os.getpid()}-{os.urandom(4).hex()}.part")
    try:
        yield draft
        if not special:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if final.exists():
                draft.chmod(final.stat().st_mode)
            draft.replace(final)
    except OSError as error:
        raise file_error("write", path, error) from None
    finally:
        if not special:
            with contextlib.suppress(OSError):
                draft.unlink()


def save(path: Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(pieces)


def write_text(path: Path, text: str) -> None:
    """For files of our own, whose folders we make."""
    with replacing(path) as draft:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode())
