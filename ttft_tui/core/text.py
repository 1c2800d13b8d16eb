"""Outside text, made safe to show and to store."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")

_C0_CONTROLS = range(0x00, 0x20)
_C1_CONTROLS = range(0x80, 0xA0)
_DELETE = 0x7F
# The embeddings, overrides and isolates, which make a terminal show text in another order.
_REORDERING_MARKS = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_OTHER_LINE_ENDS = "\x85\u2028\u2029"

# Characters of no width: the soft hyphen, spaces, joiners, marks of direction, invisible operators and the BOM.
INVISIBLE = frozenset("\xad\u180e\u200b\u200c\u200d\u200e\u200f\u2060\u2061\u2062\u2063\u2064\ufeff")
_NOT_BLANK = re.compile(f"[^\\s{''.join(sorted(INVISIBLE))}]")

_ASCII_CHARS_PER_TOKEN = 4
_OTHER_BYTES_PER_TOKEN = 3


def _visible_forms() -> dict[int, str]:
    """C0 controls become their pictures. C1 controls and the marks that reorder text have none."""
    forms = {_DELETE: "␡"}
    first_picture = ord("␀")
    for code in _C0_CONTROLS:
        if chr(code) not in "\n\t":
            forms[code] = chr(first_picture + code)
    for code in (*_C1_CONTROLS, *_REORDERING_MARKS):
        forms[code] = "\ufffd"
    for line_end in _OTHER_LINE_ENDS:
        forms[ord(line_end)] = "\n"
    return forms


_VISIBLE = _visible_forms()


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


def is_invisible(text: str) -> bool:
    return INVISIBLE.issuperset(text)


def first_visible(text: str) -> int | None:
    """The place of the first character that leaves a mark. None if the text is blank."""
    found = _NOT_BLANK.search(text)
    return found.start() if found else None


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def estimate_tokens(text: str) -> int:
    """A count from the text's length alone, for when there is no tokenizer."""
    if not text:
        return 0
    if text.isascii():
        tokens = len(text) / _ASCII_CHARS_PER_TOKEN
    else:
        ascii_chars = len(text.encode("ascii", "ignore"))
        other_bytes = len(text.encode("utf-8", "replace")) - ascii_chars
        tokens = ascii_chars / _ASCII_CHARS_PER_TOKEN + other_bytes / _OTHER_BYTES_PER_TOKEN
    return round(tokens) or 1  # even one letter is a token
