"""Reading files within limits, and writing them so that a crash leaves the old one whole."""

import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ttft_tui.core import limits
from ttft_tui.core.errors import FileError, UsageError, file_error
from ttft_tui.core.files import drafts
from ttft_tui.core.files.decoding import decode

OWNER_ONLY = 0o600
GZIP_MAGIC = b"\x1f\x8b"
# A clone made without Git LFS has three such lines in place of each large file.
LFS_POINTER = re.compile(rb"(\xef\xbb\xbf)?version https://git-lfs\S+\s+(ext-.*\s+)*oid sha256:")


def typed_path(text: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves a name such as `~draft.csv` alone."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _too_large(path: Path, most: int) -> UsageError:
    limit = "1 GiB" if most == limits.FILE_BYTES else f"{most // limits.MIB} MiB"
    return UsageError(f"{path} is over the limit of {limit} for such a file. Use a part of it.")


def _read_within(file: io.BufferedIOBase, path: Path, most: int) -> bytes:
    """A pipe has no size, and a packed file's says little, so the reading itself is bounded."""
    data = io.BytesIO()
    while block := file.read(limits.MIB):
        data.write(block)
        if data.tell() > most:
            raise _too_large(path, most)
    return data.getvalue()


def _stored_bytes(path: Path, most: int) -> bytes:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > most:
                raise _too_large(path, most)
            return _read_within(file, path, most)
    except OSError as error:
        raise file_error("read", path, error) from None


def _unpacked(data: bytes, path: Path, most: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            return _read_within(file, path, most)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UsageError(f"{path} is a gzip file that is cut short or damaged. Copy or download it again.") from None


def read_bytes(path: Path, most: int = limits.FILE_BYTES) -> bytes:
    """What the file holds, unpacked if it is gzipped. The limit holds for that too."""
    data = _stored_bytes(path, most)
    if data.startswith(GZIP_MAGIC):
        data = _unpacked(data, path, most)
    if LFS_POINTER.match(data):
        raise UsageError(f"{path} is a Git LFS pointer, not the file itself. Fetch that with `git lfs pull`.")
    return data


def read_text(path: Path, most: int = limits.FILE_BYTES) -> str:
    return decode(read_bytes(path, most), path)


def format_suffix(path: Path) -> str:
    """The ending that names the format, in lower case: `.csv` for `A.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def check_free(path: Path, force: bool) -> None:
    """Fails before the work is done rather than after."""
    try:
        is_folder = path.is_dir()
    except OSError as error:
        raise file_error("write", path, error) from None
    if is_folder:
        raise FileError(f"Cannot write {path}: it is a folder; name a file.")
    if path.is_file() and not force:
        raise FileError(f"{path} already exists. Pass --force to replace it, or choose another name.")
    if not path.absolute().parent.is_dir():
        raise FileError(f"Cannot write {path}: there is no folder {path.parent}; create it first.")


@contextlib.contextmanager
def _draft_of(final: Path, private: bool) -> Iterator[Path]:
    draft = drafts.beside(final)
    try:
        if private:
            draft.touch(OWNER_ONLY)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if final.exists() and not private:
            draft.chmod(final.stat().st_mode)
        draft.replace(final)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yields a path to write, which takes the place of `path` only once it is complete.

    Only its owner can read one that is `private`.
    """
    is_special = path.exists() and not path.is_file()
    try:
        if is_special:  # such as /dev/stdout, which must not be replaced
            yield path
        else:
            with _draft_of(path.resolve(), private) as draft:
                yield draft
    except OSError as error:
        raise file_error("write", path, error) from None


def save(path: Path, pieces: Iterable[bytes]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(pieces)


def write_text(path: Path, text: str) -> None:
    """For files of our own, whose folders we make."""
    with replacing(path) as draft:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode())
