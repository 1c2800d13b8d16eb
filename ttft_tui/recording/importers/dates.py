"""Dates as logs spell them. What is ambiguous is asked, never guessed.

The standard library reads every calendar date. dateutil would guess instead: it takes "7:30" for today, and swaps the
day and the month where they do not fit the order given.
"""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import polars as pl

from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.recording.importers.values import MICROSECOND

_SPREADSHEET_DAYS = re.compile(r"\d{5}([.,]\d+)?")
_UNIX_TIME = re.compile(r"\d{9,19}([.,]\d+)?|\d\.\d+e\+?\d+", re.IGNORECASE)
_YEAR_LAST = re.compile(
    r"(?P<first>\d{1,2}) (?P<mark>[/.-]) (?P<second>\d{1,2}) (?P=mark) (?P<year>\d{4}|\d{2})\b ,?\s* (?P<clock>.*)",
    re.VERBOSE,
)
_CLOCK = re.compile(
    r"(?P<hour>\d{1,2}) (?P<rest> :\d{2} (:\d{2}([.,]\d+)?)? ) \s* (?P<half>[ap]m)?", re.VERBOSE | re.IGNORECASE
)
_NAMED_UTC = re.compile(r" ?(UTC|GMT|z)$")
# A time of day, split round its seconds. A date keeps six digits of their fraction.
_ROUND_SECONDS = (
    r"^(?<before>[^:]*[T ][0-9]{1,2}:[0-9]{2}:)(?<seconds>[0-5][0-9])"
    r"(?:(?<mark>[.,])(?<fraction>[0-9]{1,6})[0-9]*)?(?<after>(?:[ Z+-].*)?)$"
)
_FRACTION_DIGITS = 6

_MONTHS = 12
_HALF_DAY_HOURS = 12
# Spreadsheets count days from the end of 1899, and this is their number for 1 January 1970.
_SPREADSHEET_DAY_OF_1970 = 25569
# From 1973 to 2096. Within this span, each unit gives a Unix time a different number of digits.
_EARLIEST_UNIX_NS = 1e17
_LATEST_UNIX_NS = 4e18
_UNIX_SCALES = (SECOND, MS, MICROSECOND, 1)
# Unix nanoseconds in 64 bits reach only a little further.
_YEARS = range(1970, 2200)


def day_comes_first(cells: pl.Series) -> bool | None:
    """For dates such as 03/04/2026: what any date in the column proves. None if they could be read both ways."""
    may_end_in_year = cells.filter(cells.str.contains(r"^\d{1,2}[/.-]"))
    days = may_end_in_year.str.head(len("03/04/2026 ")).unique()
    matches = [_YEAR_LAST.fullmatch(day) for day in days]
    dates = [date for date in matches if date]
    if any(date["mark"] == "." for date in dates):  # no country writes the month first with dots
        return True
    if any(int(date["first"]) > _MONTHS for date in dates):
        return True
    if any(int(date["second"]) > _MONTHS for date in dates):
        return False
    order_matters = any(int(date["first"]) != int(date["second"]) for date in dates)
    return None if order_matters else True


def _from_spreadsheet(text: str) -> int:
    days = float(text.replace(",", ".")) - _SPREADSHEET_DAY_OF_1970
    ms_a_day = UNITS["d"] // MS
    return round(days * ms_a_day) * MS


def _from_unix_time(text: str) -> int:
    count = float(text.replace(",", "."))
    for scale in _UNIX_SCALES:
        ns = count * scale
        if not _EARLIEST_UNIX_NS <= ns < _LATEST_UNIX_NS:
            continue
        if text.isdigit():
            return int(text) * scale
        return round(ns / MICROSECOND) * MICROSECOND  # a float's digits end about here
    raise ValueError


def _iso_clock(text: str) -> str | None:
    """7:30 PM as 19:30. None if it is no time of day."""
    clock = _CLOCK.fullmatch(text)
    if not clock:
        return None
    hour = int(clock["hour"])
    if half := clock["half"]:
        hour %= _HALF_DAY_HOURS
        if half.lower() == "pm":
            hour += _HALF_DAY_HOURS
    return f"{hour:02}{clock['rest']}"


def _in_iso_order(text: str, day_first: bool) -> str | None:
    """9/13/26 7:30 PM as 2026-09-13T19:30. None if it is no such date."""
    date = _YEAR_LAST.fullmatch(text)
    if not date:
        return None
    clock = _iso_clock(date["clock"] or "00:00")
    if clock is None:
        return None
    year = date["year"]
    if len(year) == 2:
        year = f"20{year}"
    day = date["first" if day_first else "second"]
    month = date["second" if day_first else "first"]
    return f"{year}-{month.zfill(2)}-{day.zfill(2)}T{clock}"


def _calendar_date(text: str, day_first: bool) -> datetime:
    if reordered := _in_iso_order(text, day_first):
        return datetime.fromisoformat(reordered)
    try:
        return datetime.fromisoformat(_NAMED_UTC.sub("Z", text).replace("/", "-"))
    except ValueError:
        return parsedate_to_datetime(text)  # as in HTTP and mail: Sun, 13 Sep 2026 07:29:55 GMT


def instant(text: str, day_first: bool) -> int:
    """Unix nanoseconds. A time with no zone is UTC. Raises ValueError."""
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _from_spreadsheet(text)
    if _UNIX_TIME.fullmatch(text):
        return _from_unix_time(text)
    when = _calendar_date(text, day_first)
    if when.year not in _YEARS:
        raise ValueError
    if when.tzinfo is None:
        when = when.replace(tzinfo=UTC)
    microseconds = round(when.timestamp() * 1_000_000)
    return microseconds * MICROSECOND


def plain_unix_times(text: pl.Expr) -> pl.Expr:
    """What `instant` gives for a Unix time in digits, for a whole column at once. Null for others."""
    is_plain = text.str.contains(r"^[0-9]{9,19}(\.[0-9]+)?$")
    count = pl.when(is_plain).then(text).cast(pl.Float64, strict=False)
    whole_count = pl.when(is_plain).then(text).cast(pl.Int64, strict=False)
    in_each_unit = []
    for scale in _UNIX_SCALES:
        ns = count * float(scale)
        rounded = (ns / MICROSECOND).round().cast(pl.Int64, strict=False) * MICROSECOND
        fits = ns.is_between(_EARLIEST_UNIX_NS, _LATEST_UNIX_NS, closed="left")
        in_each_unit.append(pl.when(fits).then(pl.coalesce(whole_count * scale, rounded)))
    return pl.coalesce(in_each_unit)


def split_off_seconds(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each time at the start of its minute, as it is spelt, and the nanoseconds since then.

    A large log has far fewer minutes than times, and `instant` then reads each minute once.
    """
    parts = cells.str.extract_groups(_ROUND_SECONDS).struct.unnest()
    zero_fraction = (pl.col("mark") + "0").fill_null("")
    microseconds = pl.col("fraction").str.pad_end(_FRACTION_DIGITS, "0").cast(pl.Int64).fill_null(0)
    split = parts.select(
        minute=pl.concat_str("before", pl.lit("00"), zero_fraction, "after"),
        since_ns=pl.col("seconds").cast(pl.Int64) * SECOND + microseconds * MICROSECOND,
    )
    return split["minute"].fill_null(cells), split["since_ns"].fill_null(0)
