"""What every importer needs to read a value that it cannot trust."""

from typing import Any

from ttft_tui.core.jsontext import as_count, as_object
from ttft_tui.core.units import MS, SECOND, UNITS

MICROSECOND = 1000
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), MS),
    **dict.fromkeys(("us", "µs", "μs", "micros", "microseconds"), MICROSECOND),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1),
}
# These too may end the name of a column that the user has chosen.
UNITS_IN_NAMES = {
    **TIME_UNITS,
    **dict.fromkeys(("mins", "minute", "minutes"), UNITS["m"]),
    **dict.fromkeys(("hr", "hrs", "hour", "hours"), UNITS["h"]),
}
# After a number, `min` is minutes. In a name such as `ttft_min` it may well be a minimum.
UNITS_IN_VALUES = {**UNITS_IN_NAMES, "m": UNITS["m"], "min": UNITS["m"], "h": UNITS["h"]}
# The ways that logs, spreadsheets and databases write an empty cell.
NOTHING = {"", "-", "–", "—", "null", "none", "nil", "na", "n/a", "#n/a", "nan", "\\n"}
# A value's own type is looked for here, as `isinstance` would take a JSON true for a number.
NUMBER_TYPES = {int, float}
HTTP_FAILURES = range(300, 600)
# An instant below this still fits in 64 bits when a duration is added to it.
_LATEST_NS = 2**62


def is_number(value: Any) -> bool:
    return type(value) in NUMBER_TYPES


def dig(value: Any, *keys: str) -> Any:
    """The value at this path through nested objects, or None."""
    for key in keys:
        value = as_object(value).get(key)
    return value


def unix_ns(value: Any, scale: int = 1) -> int:
    """A Unix time in the unit `scale`. Anything else is 0, which a record takes for no date."""
    if is_number(value) and 0 <= value * scale < _LATEST_NS:
        return int(value * scale)
    return 0


def failure_code(value: Any) -> int | None:
    """An error's code, if it is an HTTP status. Tools also put codes of their own there, such as -1."""
    code = as_count(value)
    return code if code in HTTP_FAILURES else None


def time_per_token(first_ns: int | None, last_ns: int | None, tokens: int | None) -> int | None:
    """As we define it: between the first token and the last."""
    if not (first_ns and last_ns and tokens):
        return None
    gaps = tokens - 1
    streamed = gaps > 0 and last_ns > first_ns
    return round((last_ns - first_ns) / gaps) if streamed else None
