"""Axes with round ticks, for panes, terminal charts and HTML alike."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ttft_tui.core.units import MS, round_down, round_numbers, round_up


class Scale(NamedTuple):
    low: float
    high: float
    log: bool = False

    @classmethod
    def of_waits(cls, values: Iterable[float], limit_ns: int | None) -> "Scale":
        """A log scale that holds the values, with room on both sides of the budget."""
        known = [max(value, MS / 10) for value in values] + ([limit_ns / 2, limit_ns * 2] if limit_ns else [])
        low, high = round_down(min(known, default=100 * MS)), round_up(max(known, default=2000 * MS))
        return cls(low, max(high, round_up(low * 2)), log=True)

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
        if not self.log:
            step = round_up((self.high - self.low) / (most - 1))
            return [step * i for i in range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)]
        for steps in ((1, 2, 5), (1,)):
            found = []
            for number in round_numbers(self.low, steps):
                if number > self.high * 1.000001:
                    break
                found += [number] * (number >= self.low * 0.999999)
            if len(found) <= most:
                break
        return found[:: math.ceil(len(found) / most)] if len(found) > 1 else [self.low, self.high]
