"""Numbers, units, dates and outcomes as logs spell them. What is ambiguous is asked, never guessed."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, cast, get_args

from ttft_tui.core.record import Record, Status
from ttft_tui.core.units import MS, SECOND

TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), SECOND),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), MS),
    **dict.fromkeys(("us", "µs", "μs", "micros", "microseconds"), 1000),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1),
}
NOTHING = {"", "-", "–", "—", "null", "none", "nil", "na", "n/a", "#n/a", "nan", "\\n"}
FINE = {"ok", "success", "successful", "succeeded", "completed", "done", "true", "stop", "length"}
_NUMBER = re.compile(r"\+?([\d.,][\d.,' \xa0\u202f]*?(?:e[+-]?\d{1,3})?) ?([a-zµμ]*)")
_DAYS = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})\b,?\s*(.*)")
_CLOCK = re.compile(r"(?:(\d{1,2}):(\d{2})(?::(\d{2}(?:[.,]\d+)?))?\s*([ap]m)?)?", re.IGNORECASE)


def text_of(value: Any) -> str:
    text = "" if value is None else str(value).strip()
    return "" if text.lower() in NOTHING else text


def decimal_mark(cells: Sequence[Any], european: bool) -> str | None:
    """The mark that the column's own values prove. None if they could be read both ways."""
    digits = [
        found[1] for cell in cells if isinstance(cell, str) and (found := _NUMBER.fullmatch(cell.strip().lower()))
    ]
    for text in digits:
        if "," in text and "." in text:
            return text[max(text.rfind(","), text.rfind("."))]
        for mark, other in (",.", ".,"):
            if text.count(mark) > 1:
                return other
            if mark in text and not re.fullmatch(rf"[1-9]\d{{0,2}}\{mark}\d{{3}}", text):
                return mark
    doubtful = any("," in text or (european and "." in text) for text in digits)
    return None if doubtful else "."


def number(value: Any, mark: str) -> tuple[float, str]:
    """The value, and the unit written after it. Raises ValueError."""
    if type(value) in (int, float):
        amount, unit = float(min(value, 1e300)), ""
    elif found := _NUMBER.fullmatch(str(value).strip().lower()):
        whole, _, fraction = found[1].partition(mark)
        if not re.fullmatch(r"\d*(e.*)?|\d{1,3}([.,' \xa0\u202f]\d{2,3})*[.,' \xa0\u202f]\d{3}", whole):
            raise ValueError
        amount, unit = float(re.sub(r"[.,' \xa0\u202f]", "", whole) + f".{fraction}" * bool(fraction)), found[2]
    else:
        raise ValueError
    if not 0 <= amount < 1e19:
        raise ValueError
    return amount, unit


def day_comes_first(cells: Sequence[Any]) -> bool | None:
    """For dates such as 03/04/2026: what any date in the column proves. Dots always put the day first."""
    dates = [found for cell in cells if (found := _DAYS.fullmatch(str(cell).strip()))]
    if not dates or any(int(date[1]) > 12 or date[2] == "." for date in dates):
        return True
    if any(int(date[3]) > 12 for date in dates):
        return False
    return True if all(int(date[1]) == int(date[3]) for date in dates) else None


def instant(value: Any, day_first: bool) -> int:
    """Unix nanoseconds. A time with no zone is UTC. Raises ValueError."""
    text = str(value).strip()
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a spreadsheet's count of days
        return round((float(text.replace(",", ".")) - 25569) * 86400e3) * MS
    if re.fullmatch(r"\d{9,19}([.,]\d+)?|\d\.\d+e\+?\d+", text, re.IGNORECASE):
        count = float(text.replace(",", "."))
        # Dates from 1973 to 2096 have a different number of digits in each unit.
        for scale in (SECOND, MS, 1000, 1):
            if 1e17 <= count * scale < 4e18:
                return int(text) * scale if text.isdigit() else round(count * scale / 1000) * 1000
        raise ValueError
    if (date := _DAYS.fullmatch(text)) and (clock := _CLOCK.fullmatch(date[5])):
        day, month = (int(date[1]), int(date[3]))[:: 1 if day_first else -1]
        hour = int(clock[1] or 0)
        hour = hour % 12 + 12 * (clock[4].lower() == "pm") if clock[4] else hour
        seconds = float((clock[3] or "0").replace(",", "."))
        year = int(date[4]) + 2000 * (len(date[4]) == 2)
        when = datetime(year, month, day, hour, int(clock[2] or 0), int(seconds), round(seconds % 1 * 999_999))
    else:
        try:
            when = datetime.fromisoformat(re.sub(r" ?(UTC|GMT|z)$", "Z", text).replace("/", "-"))
        except ValueError:
            when = parsedate_to_datetime(text)
    if not 1970 <= when.year < 2200:
        raise ValueError
    return round((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp() * 1e6) * 1000


def settle_status(record: Record, status: str, error: str) -> Record:
    """Sets the status from a log's own word or HTTP code for it, its error text and whether a token came."""
    word = status.lower().replace("canceled", "cancelled").removesuffix(".0")
    if word.isdigit() and len(word) == 3:
        record.http_status = int(word)
        word = "ok" if word.startswith("2") else f"HTTP {word}"
    error = "" if error.lower() in ("false", "0") else error
    if word == "cancelled" or word in ("timeout", "truncated", "empty"):
        record.status = cast(Status, word)
    elif error or (word and word not in FINE):
        record.status = "timeout" if re.search("timeout|timed out", f"{word} {error}", re.IGNORECASE) else "error"
    elif record.first_token_ns is None:
        record.status = "empty"
    if record.status == "timeout" and record.first_token_ns is None:
        record.end_ns = record.last_token_ns or record.end_ns
        # With no time waited, it cannot enter the percentiles.
        record.status = "timeout" if record.end_ns else "error"
    if record.first_token_ns is None:
        record.end_ns, record.last_token_ns = record.last_token_ns or record.end_ns, None
    if record.status not in ("ok", "cancelled"):
        record.error = error[:600] or (status if word not in get_args(Status) else "") or f"Logged as {record.status}."
    return record
