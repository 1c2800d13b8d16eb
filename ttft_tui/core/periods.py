"""Stretches of time, as users write them: a date in the local zone, a word such as `yesterday`, or an age."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from ttft_tui.core.errors import UsageError
from ttft_tui.core.units import SECOND, UNITS, parse_duration

WEEK_NS = 7 * UNITS["d"]
_WEEKS = re.compile(r"(\d{1,3}) ?w")
_MONTH = re.compile(r"(\d{4})-(\d\d)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?P<seconds>:\d\d)?(z|[+-]\d\d:\d\d)?")
_ONE_DAY = timedelta(days=1)
_ONE_WEEK = timedelta(weeks=1)
# From the first of any month, this lands in the next.
_OVER_A_MONTH = timedelta(days=32)


class Period(NamedTuple):
    """In Unix nanoseconds, from `since` up to but not including `until`. An end that is None is open."""

    since: int | None = None
    until: int | None = None

    def holds(self, at: int) -> bool:
        return self.overlaps(at, at)

    def overlaps(self, first_at: int, last_at: int) -> bool:
        ends_too_soon = self.since is not None and last_at < self.since
        starts_too_late = self.until is not None and first_at >= self.until
        return not (ends_too_soon or starts_too_late)


ALWAYS = Period()


def _between(start: datetime, end: datetime) -> Period:
    return Period(round(start.timestamp()) * SECOND, round(end.timestamp()) * SECOND)


def _month_of(day: datetime) -> Period:
    first = day.replace(day=1)
    return _between(first, (first + _OVER_A_MONTH).replace(day=1))


def named(now_ns: int) -> dict[str, Period]:
    """The periods that have names. A week starts on Monday."""
    today = datetime.fromtimestamp(now_ns / SECOND).replace(hour=0, minute=0, second=0, microsecond=0)
    monday = today - today.weekday() * _ONE_DAY
    return {
        "today": _between(today, today + _ONE_DAY),
        "yesterday": _between(today - _ONE_DAY, today),
        "this week": _between(monday, monday + _ONE_WEEK),
        "last week": _between(monday - _ONE_WEEK, monday),
        "this month": _month_of(today),
        "last month": _month_of(today.replace(day=1) - _ONE_DAY),
    }


def _of_date(text: str) -> Period | None:
    """The whole month, day, minute or second that is written."""
    if month := _MONTH.fullmatch(text):
        return _month_of(datetime(int(month[1]), int(month[2]), 1))
    if _DAY.fullmatch(text):
        length = _ONE_DAY
    elif time := _TIME.fullmatch(text):
        length = timedelta(seconds=1) if time["seconds"] else timedelta(minutes=1)
    else:
        return None
    start = datetime.fromisoformat(text.upper())
    return _between(start, start + length)


def _age_ns(text: str, what: str) -> int:
    if weeks := _WEEKS.fullmatch(text):
        return int(weeks[1]) * WEEK_NS
    return parse_duration(text, what)


def parse_when(text: str, what: str, now_ns: int) -> Period:
    """A date is all of its day or month. An age is one instant, so its period starts where it ends."""
    plain = " ".join(text.lower().split())
    try:
        if period := named(now_ns).get(plain) or _of_date(plain):
            return period
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{what}: '{text}' is not in the calendar. Write the year, month and day: 2026-12-01."
        ) from None
    try:
        then = now_ns - _age_ns(plain, what)
    except UsageError:
        mend = "Write it like 2026-12-01, yesterday, 8h, 30d or 2w."
        raise UsageError(f"{what}: '{text}' is not a date, or an age of up to ten years. {mend}") from None
    return Period(then, then)


def parse_period(since: str | None, until: str | None, now_ns: int) -> Period:
    """From the values of `--since` and `--until`. Both include the day that they name."""
    start = None if since is None else parse_when(since, "--since", now_ns).since
    end = None if until is None else parse_when(until, "--until", now_ns).until
    if start is not None and end is not None and start >= end:
        raise UsageError(f"--since {since} is not before --until {until}, so nothing lies between. Swap them.")
    return Period(start, end)


def _for_each_side(value: str | None, flag: str) -> list[str | None]:
    """A side that is left blank has no such end."""
    texts = [text.strip() or None for text in (value or "").split(",")]
    if len(texts) > 2:
        raise UsageError(f"{flag} takes one date or age, or two with a comma between: for BEFORE, and for AFTER.")
    return [texts[0], texts[-1]]


def parse_periods(since: str | None, until: str | None, now_ns: int) -> tuple[Period, Period]:
    """Before and after, for a comparison. Each flag has one value for both, or one for each."""
    starts = _for_each_side(since, "--since")
    ends = _for_each_side(until, "--until")
    before = parse_period(starts[0], ends[0], now_ns)
    after = parse_period(starts[1], ends[1], now_ns)
    return before, after


def and_its_neighbour(period: Period, now_ns: int) -> tuple[Period, Period]:
    """The period and the one of equal length just before it, in order of time.

    A period with no start has nothing before it, so it is paired with all that follows.
    """
    if period.since is None:
        return period, Period(since=period.until)
    end = now_ns if period.until is None else period.until
    length_ns = end - period.since
    return Period(period.since - length_ns, period.since), period
