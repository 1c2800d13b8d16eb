"""Axes with round ticks, for panes, terminal charts and HTML alike."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ttft_tui.core.fitting import divide_up
from ttft_tui.core.units import MS, SECOND, round_down, round_numbers, round_up

# A log scale has no zero, so shorter waits are drawn as this one.
SHORTEST_WAIT_NS = MS / 10
# What a scale spans while it has neither waits nor a budget.
EMPTY_LOW_NS = 100 * MS
EMPTY_HIGH_NS = 2 * SECOND
# A tick that lies on an end of the scale must not be lost to the rounding of floats.
LINEAR_SLACK = 1e-9
LOG_SLACK = 1e-6


class Scale(NamedTuple):
    low: float
    high: float
    log: bool = False

    @classmethod
    def of_waits(cls, values: Iterable[float], limit_ns: int | None) -> "Scale":
        """A log scale that holds the values, with room on both sides of the budget."""
        held = [max(value, SHORTEST_WAIT_NS) for value in values]
        if limit_ns:
            held += [limit_ns / 2, limit_ns * 2]
        low = round_down(min(held, default=EMPTY_LOW_NS))
        high = round_up(max(held, default=EMPTY_HIGH_NS))
        least_high = round_up(low * 2)
        return cls(low, max(high, least_high), log=True)

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        value = min(max(value, self.low), self.high)
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def cell(self, value: float, cells: int) -> int:
        return min(cells - 1, int(self.share(value) * cells))

    def ticks(self, most: int) -> list[float]:
        most = max(2, most)
        return self._log_ticks(most) if self.log else self._linear_ticks(most)

    def _linear_ticks(self, most: int) -> list[float]:
        step = round_up((self.high - self.low) / (most - 1))
        first = math.ceil(self.low / step)
        last = math.floor(self.high / step + LINEAR_SLACK)
        return [step * index for index in range(first, last + 1)]

    def _log_ticks(self, most: int) -> list[float]:
        """Ticks at 1, 2 and 5. If those are too many, at the powers of ten, and then at every few of them."""
        ticks = self._round_numbers(steps=(1, 2, 5))
        if len(ticks) > most:
            ticks = self._round_numbers(steps=(1,))
        if len(ticks) < 2:
            return [self.low, self.high]
        stride = divide_up(len(ticks), most)
        return ticks[::stride]

    def _round_numbers(self, steps: tuple[float, ...]) -> list[float]:
        found = []
        for number in round_numbers(self.low, steps):
            if number > self.high * (1 + LOG_SLACK):
                break
            if number >= self.low * (1 - LOG_SLACK):
                found.append(number)
        return found
