"""The order that people expect of names with numbers in them."""

import re
from collections.abc import Iterable

_DIGITS = re.compile(r"([0-9]+)")


def natural_key(name: str) -> list[tuple[int, str]]:
    """It puts turn2 before turn10. A number is compared by its length first, so it may have any number of digits."""
    key = []
    for place, piece in enumerate(_DIGITS.split(name)):
        is_number = place % 2 == 1
        if is_number:
            digits = piece.lstrip("0")
            key.append((len(digits), digits))
        else:
            key.append((0, piece))
    return key


def as_meant(names: Iterable[str]) -> list[str]:
    """As they were given, unless a shell or another tool has sorted them letter by letter."""
    given = list(names)
    return sorted(given, key=natural_key) if given == sorted(given) else given
