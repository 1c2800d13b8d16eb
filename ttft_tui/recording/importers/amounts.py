"""Numbers as logs spell them: 1250, 1,250.0, 1.250,0 or 930 ms. What is ambiguous is asked, never guessed."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from ttft_tui.recording.importers.values import is_number

OTHER_MARK = {",": ".", ".": ","}

# What may stand between groups of digits. The last two are the no-break spaces of French and SI style.
_SEPARATORS = r".,' \xa0\u202f"
_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_NUMBER = re.compile(
    rf"""
    \+?
    (?P<digits> [\d.,] [\d{_SEPARATORS}]*? (?:e[+-]?\d{{1,3}})? )
    [ ]?
    (?P<unit> [a-zµμ]* )
    """,
    re.VERBOSE,
)
_WHOLE_PART = re.compile(
    rf"""
      \d* (e.*)?                                                       # 1250 or 1e3
    | \d{{1,3}} ([{_SEPARATORS}]\d{{2,3}})* [{_SEPARATORS}]\d{{3}}     # 1,250,000 or 12,50,000
    """,
    re.VERBOSE,
)
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
# No count or time that 64 bits can hold is this large.
_TOO_LARGE = 1e19


def _mark_proved_by(digits: str) -> str | None:
    marks = [character for character in digits if character in OTHER_MARK]
    if not marks:
        return None
    last = marks[-1]
    if OTHER_MARK[last] in marks:  # 1,250.5
        return last
    if len(marks) > 1:  # 1,250,000
        return OTHER_MARK[last]
    if _COULD_BE_THOUSANDS.fullmatch(digits):  # 1,250
        return None
    return last


def decimal_mark(cells: Iterable[str], european: bool) -> str | None:
    """The mark that the column's own values prove. None if they could be read both ways."""
    doubtful = False
    for cell in cells:
        found = _NUMBER.fullmatch(cell.strip().lower())
        if not found:
            continue
        digits = found["digits"]
        if mark := _mark_proved_by(digits):
            return mark
        # 1.250 is a plain decimal, unless the file comes from where a dot groups thousands.
        if "," in digits or (european and "." in digits):
            doubtful = True
    return None if doubtful else "."


def _parse_digits(digits: str, mark: str) -> float:
    whole, _, fraction = digits.partition(mark)
    if not _WHOLE_PART.fullmatch(whole):
        raise ValueError
    plain = _SEPARATOR.sub("", whole)
    if fraction:
        plain += f".{fraction}"
    return float(plain)


def number(value: Any, mark: str) -> tuple[float, str]:
    """The value, and the unit written after it. Raises ValueError."""
    if is_number(value):
        amount = value
        unit = ""
    elif found := _NUMBER.fullmatch(str(value).strip().lower()):
        amount = _parse_digits(found["digits"], mark)
        unit = found["unit"]
    else:
        raise ValueError
    if not 0 <= amount < _TOO_LARGE:
        raise ValueError
    return float(amount), unit


def plain_numbers(text: pl.Expr, mark: str) -> pl.Expr:
    """What `number` gives for the commonest spelling, 1250 or 1250.5, for a whole column at once. Null for others."""
    is_plain = text.str.contains(rf"^[0-9]{{1,18}}([{mark}][0-9]+)?$")
    with_dot = text if mark == "." else text.str.replace(mark, ".", literal=True)
    return pl.when(is_plain).then(with_dot.cast(pl.Float64, strict=False))
