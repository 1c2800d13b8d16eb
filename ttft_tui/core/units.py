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
FINE_STEPS = (1, 1.5, 2, 3, 4, 5, 6, 8)

# Unlike `monotonic`, this is fine-grained on Windows. All processes of a machine share it.
clock_ns = time.perf_counter_ns


def parse_duration(text: str, what: str) -> int:
    if text.strip() == "0":
        return 0
    found = re.fullmatch(r"(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}) ?(ms|s|m|h|d)", text.strip().lower())
    if not found:
        raise UsageError(f"{what}: '{text}' is not a duration. Write it like 500ms, 2s, 5m, 8h or 30d.")
    ns = round(float(found[1]) * UNITS[found[2]])
    if ns > 3650 * UNITS["d"]:
        raise UsageError(f"{what}: '{text}' is over ten years. Give a shorter duration.")
    return ns


def is_dated(unix_ns: float) -> bool:
    """An import may have no dates, and its times then start from 0."""
    return unix_ns > 365 * UNITS["d"]


def show_duration(ns: float | None, at_least: bool = False) -> str:
    """About three significant digits: 4.2 ms, 880 ms, 1.54 s, 187 s."""
    if ns is None:
        return "–"
    ms = ns / MS
    if abs(ms) < 999.5:
        text = f"{ms:.{0 if abs(ms) >= 9.95 or not ms else 1 if abs(ms) >= 0.995 else 2}f} ms"
    else:
        text = f"{ms / 1000:.{2 if abs(ms) < 9995 else 1 if abs(ms) < 59950 else 0}f} s"
    return f"≥ {text}" if at_least else text


def show_round_duration(ns: float) -> str:
    """For figures that someone chose, such as budgets and ticks: 800 ms, 1 s, 2.5 s."""
    return f"{ns / MS:g} ms" if 0 < ns < SECOND else f"{ns / SECOND:g} s"


def show_cost(usd: float | None) -> str:
    if usd is None:
        return "–"
    if 0 < usd < 0.0001:
        return "<$0.0001"
    return f"${usd:.4f}" if 0 < usd < 0.1 else f"${usd:,.2f}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def round_numbers(start: float, steps: tuple[float, ...]) -> Iterator[float]:
    """Each step times each power of ten, from the power below `start` upwards."""
    for power in itertools.count(math.floor(math.log10(start))):
        yield from (step * 10.0**power for step in steps)


def round_up(value: float, steps: tuple[float, ...] = (1, 2, 5)) -> float:
    return next(number for number in round_numbers(max(value, 1e-9), steps) if number >= value)


def round_down(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(value))
    return max(step * power for step in (1, 2, 5) if step * power <= value * 1.000001)
