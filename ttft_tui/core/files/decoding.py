"""Text as people really save it: in any common encoding, with any line ends."""

import re
from pathlib import Path

from ttft_tui.core.errors import UsageError

ACCEPTED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# A short text in one of these is easily taken for another. They are offered to chardet only so that it does not
# call such a file Windows-1252.
REFUSED = ("cp932", "gb18030", "big5hkscs", "cp949", "cp874", "cp1251", "cp1253", "cp1255", "cp1256")
_END_OF_FILE_MARK = "\x1a"  # some Windows programs still write one


def _not_text(path: Path) -> UsageError:
    return UsageError(f"{path} is not a text file. Save it as plain text or CSV, in UTF-8.")


def _not_utf8(data: bytes, path: Path) -> UsageError:
    ascii_start = re.split(rb"[\x80-\xff]", data, maxsplit=1)[0]
    line = ascii_start.count(b"\n") + 1
    return UsageError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.")


def _detected_text(data: bytes, path: Path) -> str:
    import chardet  # with its models, it is slow to load

    all_of_it = max(1, len(data))  # a large file's only accent may be at its end
    found = chardet.detect(data, max_bytes=all_of_it, include_encodings=ACCEPTED + REFUSED, compat_names=False)
    # chardet names none for text that starts as some binary format does, such as "BMW".
    encoding = found["encoding"] or "utf-8"
    if encoding in REFUSED:
        raise _not_utf8(data, path)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise (_not_utf8(data, path) if found["encoding"] else _not_text(path)) from None


def decode(data: bytes, path: Path) -> str:
    text = _detected_text(data, path)
    if "\0" in text:
        raise _not_text(path)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").rstrip(_END_OF_FILE_MARK)
