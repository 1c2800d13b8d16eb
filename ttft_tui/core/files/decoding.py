"""Text as people really save it: in any common encoding, with any line ends."""

import codecs
import re
from pathlib import Path

from ttft_tui.core.errors import UsageError

_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _encoding(data: bytes) -> str:
    for bom, name in _BOMS:
        if data.startswith(bom):
            return name
    start = data[:2000]
    if start.count(0) > len(start) / 4:
        return "utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"
    return "utf-8"


def _looks_western(data: bytes) -> bool:
    """Windows-1252 has accents here and there; other code pages have them in runs."""
    high = len(data) - len(data.translate(None, bytes(range(0x80, 0x100))))
    mixed = re.search(rb"[\xc2-\xc5][\x80-\xbf]|\xe2\x80", data)
    return high < len(data) / 5 and not mixed and not re.search(rb"[\x80-\xff]{4}", data)


def decode(data: bytes, path: Path) -> str:
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")):
            text = "\0"
        elif encoding == "utf-8" and _looks_western(data):
            text = data.decode("cp1252", "replace")
        else:
            line = data.count(b"\n", 0, error.start) + 1
            raise UsageError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise UsageError(f"{path} is not a text file. Save it as plain text or CSV, in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a")
