"""Durations and money, as users write and read them. Inside, every time is integer nanoseconds."""

import itertools
import math
import re
import time
from collections.abc import Iterator

from ttft_tui.core.errors import UsageError

MS = 10**6
SECOND = 10**9
UNITS = {"ms": MS, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND, "d": 86400 * SECOND}
_YEAR = 365 * UNITS["d"]
_DURATION = re.compile(r"(?P<amount>\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}) ?(?P<unit>ms|s|m|h|d)")

# The round numbers within one power of ten.
COARSE_STEPS = (1, 2, 5)
FINE_STEPS = (1, 1.5, 2, 3, 4, 5, 6, 8)
# Zero has no logarithm, so rounding up starts from here at the least.
_SMALLEST = 1e-9
# A product of floats can land a hair above the round number that it stands for.
_FLOAT_SLACK = 1.000001

# Unlike `monotonic`, this is fine-grained on Windows. All processes of a machine share it.
clock_ns = time.perf_counter_ns


def parse_duration(text: str, what: str) -> int:
    if text.strip() == "0":
        return 0
    found = _DURATION.fullmatch(text.strip().lower())
    if not found:
        raise UsageError(f"{what}: '{text}' is not a duration. Write it like 500ms, 2s, 5m, 8h or 30d.")
    ns = round(float(found["amount"]) * UNITS[found["unit"]])
    if ns > 10 * _YEAR:
        raise UsageError(f"{what}: '{text}' is over ten years. Give a shorter duration.")
    return ns


def is_dated(unix_ns: float) -> bool:
    """An import may have no dates, and its times then start from 0."""
    return unix_ns > _YEAR


def _show_ms(ms: float) -> str:
    """Each limit is where rounding reaches the next form: 9.95 ms is shown as 10 ms, never as 10.0 ms."""
    size = abs(ms)
    if size == 0:
        return f"{ms:.0f} ms"
    if size < 0.995:
        return f"{ms:.2f} ms"
    if size < 9.95:
        return f"{ms:.1f} ms"
    if size < 999.5:
        return f"{ms:.0f} ms"
    seconds = ms / 1000
    if size < 9_995:
        return f"{seconds:.2f} s"
    if size < 59_950:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s"


def show_duration(ns: float | None, at_least: bool = False) -> str:
    """About three significant digits: 4.2 ms, 880 ms, 1.54 s, 187 s."""
    if ns is None:
        return "–"
    text = _show_ms(ns / MS)
    return f"≥ {text}" if at_least else text


def show_round_duration(ns: float) -> str:
    """For figures that someone chose, such as budgets and ticks: 800 ms, 1 s, 2.5 s."""
    if 0 < ns < SECOND:
        return f"{ns / MS:g} ms"
    return f"{ns / SECOND:g} s"


def show_cost(usd: float | None) -> str:
    if usd is None:
        return "–"
    if 0 < usd < 0.0001:
        return "<$0.0001"
    if 0 < usd < 0.1:
        return f"${usd:.4f}"
    return f"${usd:,.2f}"


def plural(count: int, noun: str) -> str:
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def round_numbers(start: float, steps: tuple[float, ...]) -> Iterator[float]:
    """Each step times each power of ten, from the power below `start` upwards."""
    lowest_power = math.floor(math.log10(start))
    for power in itertools.count(lowest_power):
        for step in steps:
            yield step * 10.0**power


def round_up(value: float, steps: tuple[float, ...] = COARSE_STEPS) -> float:
    rising = round_numbers(max(value, _SMALLEST), steps)
    return next(number for number in rising if number >= value)


def round_down(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    candidates = [step * power for step in COARSE_STEPS]
    return max(number for number in candidates if number <= value * _FLOAT_SLACK)
