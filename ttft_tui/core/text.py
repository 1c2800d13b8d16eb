"""Outside text, made safe to show and to store."""

import re

# C0 controls become their pictures. C1 controls and the marks that reorder text have none.
_VISIBLE = (
    {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"}
    | {0x7F: 0x2421, 0x85: 0x0A, 0x2028: 0x0A, 0x2029: 0x0A}
    | {code: 0xFFFD for code in range(0x80, 0xA0) if code != 0x85}
    | dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD)
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    """Joins surrogate pairs and replaces lone halves, which no file format can hold."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def printable(text: str) -> str:
    """The text with nothing left in it that a terminal would obey."""
    return well_formed(text).replace("\r\n", "\n").translate(_VISIBLE)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def estimate_tokens(text: str) -> int:
    """A token is about four ASCII characters, or three bytes of anything else."""
    plain = len(text.encode("ascii", "ignore"))
    other = len(text.encode("utf-8", "replace")) - plain
    return max(1, round(plain / 4 + other / 3)) if text else 0
