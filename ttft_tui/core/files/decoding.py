"""Text as people really save it: in any common encoding, with any line ends."""

import re
from pathlib import Path
from typing import NamedTuple

from ttft_tui.core.errors import UsageError

# Nothing in a file says that it is in one of these, so each is a guess from how its letters fall.
CODE_PAGES = {"cp1252": "Windows-1252", "cp1250": "Windows-1250", "cp1254": "Windows-1254"}
ACCEPTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *CODE_PAGES)
# A short text in one of these is easily taken for another. They are offered to chardet only so that it does not
# call such a file Windows-1252.
REFUSED = ("cp932", "gb18030", "big5hkscs", "cp949", "cp874", "cp1251", "cp1253", "cp1255", "cp1256")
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


def _detected(data: bytes, path: Path) -> Decoded:
    import chardet  # with its models, it is slow to load

    all_of_it = max(1, len(data))  # a large file's only accent may be at its end
    found = chardet.detect(data, max_bytes=all_of_it, include_encodings=ACCEPTED + REFUSED, compat_names=False)
    # chardet names none for text that starts as some binary format does, such as "BMW".
    encoding = found["encoding"] or "utf-8"
    if encoding in REFUSED:
        raise _not_utf8(data, path)
    try:
        return Decoded(data.decode(encoding), encoding)
    except UnicodeDecodeError:
        raise (_not_utf8(data, path) if found["encoding"] else _not_text(path)) from None


def decoded(data: bytes, path: Path) -> Decoded:
    text, encoding = _detected(data, path)
    if "\0" in text:
        raise _not_text(path)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Decoded(text.lstrip("\ufeff").rstrip(_END_OF_FILE_MARK), encoding)


def decode(data: bytes, path: Path) -> str:
    return decoded(data, path).text
