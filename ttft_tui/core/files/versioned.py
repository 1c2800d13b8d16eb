"""Stored JSON that says which version of its format it is in."""

from pathlib import Path
from typing import TypeVar

import msgspec

from ttft_tui.core.errors import FileError

T = TypeVar("T")


class _Version(msgspec.Struct):
    format: int


def decode(data: bytes | str, kind: type[T], newest: int, path: Path, mend: str) -> T:
    """The version is read first, as a newer format may differ in everything else."""
    try:
        version = msgspec.json.decode(data, type=_Version).format
        if version > newest:
            raise FileError(f"{path} is in format {version}, newer than this ttft-tui reads; upgrade it.")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise FileError(f"{path} is damaged ({error}). {mend}") from None
