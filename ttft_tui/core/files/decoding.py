"""Text as people really save it: in any common encoding, with any line ends."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError

# Nothing in a file says that it is in one of these, so each is a guess from how its letters fall.
CODE_PAGES = {"cp1252": "Windows-1252", "cp1250": "Windows-1250", "cp1254": "Windows-1254"}
ACCEPTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *CODE_PAGES)
# A short text in one of these is easily taken for another. They are offered to chardet only so that it does not
# call such a file Windows-1252.
REFUSED = ("cp932", "gb18030", "big5hkscs", "cp949", "cp874", "cp1251", "cp1253", "cp1255", "cp1256")
# One or two accents say little, so in a close call the commonest code page wins, and a refusal is the last resort.
# With these, none of 1,000 one-line Western texts from programs' translations was misread; with none, 24 were.
_WEIGHTS = {"cp1252": 1.75, **dict.fromkeys(REFUSED, 0.5)}
_USUAL = "utf-8"
_END_OF_FILE_MARK = "\x1a"  # some Windows programs still write one


class Decoded(NamedTuple):
    text: str
    encoding: str


def _not_text(path: Path) -> UsageError:
    return UsageError(f"{path} is not a text file. Save it as plain text or CSV, in UTF-8.")


def _not_utf8(data: bytes, path: Path) -> UsageError:
    ascii_start = re.split(rb"[\x80-\xff]", data, maxsplit=1)[0]
    line = ascii_start.count(b"\n") + 1
    return UsageError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.")


def _detected(data: bytes, path: Path) -> str | None:
    """chardet names no encoding for text that starts as some binary format does, such as "BMW"."""
    import chardet  # with its models, it is slow to load

    all_of_it = max(1, len(data))  # a large file's only accent may be at its end
    guesses = chardet.detect_all(
        data, ignore_threshold=True, max_bytes=all_of_it, include_encodings=ACCEPTED + REFUSED, compat_names=False
    )
    likeliest = max(guesses, key=lambda guess: guess["confidence"] * _WEIGHTS.get(str(guess["encoding"]), 1))
    encoding = likeliest["encoding"]
    if encoding in REFUSED:
        raise _not_utf8(data, path)
    return encoding


def _blocks(data: bytes, path: Path, detected: str | None) -> Iterator[str]:
    """The text, some whole lines at a time. The reader turns every kind of line end into one."""
    reader = io.TextIOWrapper(io.BytesIO(data), detected or _USUAL)
    try:
        block = _next_block(reader).lstrip("\ufeff")
        while block:
            if "\0" in block:
                raise _not_text(path)
            following = _next_block(reader)
            yield block if following else block.rstrip(_END_OF_FILE_MARK)
            block = following
    except UnicodeError:
        raise (_not_utf8(data, path) if detected else _not_text(path)) from None


def _next_block(reader: io.TextIOWrapper) -> str:
    return reader.read(limits.MIB) + reader.readline()


def decoded(data: bytes, path: Path) -> Decoded:
    detected = _detected(data, path)
    return Decoded("".join(_blocks(data, path, detected)), detected or _USUAL)


def lines(data: bytes, path: Path) -> Iterator[str]:
    """The same text, without ever holding all of it."""
    for block in _blocks(data, path, _detected(data, path)):
        yield from io.StringIO(block, newline="\n")


def decode(data: bytes, path: Path) -> str:
    return decoded(data, path).text
