"""What every importer needs to read a value that it cannot trust."""

from typing import Any

from ttft_tui.core.jsontext import as_object
from ttft_tui.core.units import MS, SECOND

MICROSECOND = 1000
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), MS),
    **dict.fromkeys(("us", "µs", "μs", "micros", "microseconds"), MICROSECOND),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1),
}
# The ways that logs, spreadsheets and databases write an empty cell.
NOTHING = {"", "-", "–", "—", "null", "none", "nil", "na", "n/a", "#n/a", "nan", "\\n"}
# An instant below this still fits in 64 bits when a duration is added to it.
_LATEST_NS = 2**62


def text_of(value: Any) -> str:
    """Empty where the cell says that it has no value."""
    if value is None:
        return ""
    text = str(value).strip()
    return "" if text.lower() in NOTHING else text


def is_number(value: Any) -> bool:
    """`isinstance` would take a JSON true for one."""
    return type(value) in (int, float)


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
