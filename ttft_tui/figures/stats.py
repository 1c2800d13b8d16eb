"""Each statistical rule, defined once. scipy is imported late, as it is slow to load."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from typing import Literal, NamedTuple

Verdict = Literal["pass", "likely_pass", "likely_fail", "fail"]

ALPHA = 0.05
ALLOWED_MISSES = 0.05
SAMPLES_FOR_P99 = 100


class Figure(NamedTuple):
    """`at_least` marks a value that rests on a timeout: the truth may be any higher."""

    value: float | None
    at_least: bool = False


def binomial_cdf(k: int, n: int, p: float) -> float:
    from scipy.special import bdtr

    return float(bdtr(k, n, p)) if k >= 0 else 0.0


class Sample:
    """Values in order. `floor` is the lowest of them that is only a lower bound."""

    def __init__(self, values: Iterable[float | None], floor: float | None = None) -> None:
        self.values = sorted([value for value in values if value is not None])
        self.floor = floor

    def __len__(self) -> int:
        return len(self.values)

    def percentile(self, share: float) -> Figure:
        """Linear interpolation between the two nearest ranks."""
        if not self.values:
            return Figure(None)
        rank = round(share * (len(self) - 1), 9)
        low, high = self.values[math.floor(rank)], self.values[math.ceil(rank)]
        return Figure(low + (high - low) * (rank % 1), self.floor is not None and self.floor <= high)

    def interval(self, share: float, alpha: float = ALPHA) -> tuple[Figure, Figure]:
        """The percentile's 95% interval from order statistics. An end that needs more data is empty."""
        n = len(self)

        def rank(probability: float) -> int:
            return bisect_left(range(n + 1), probability, key=lambda k: binomial_cdf(k, n, share))

        def at(index: int) -> Figure:
            if not 0 <= index < n:
                return Figure(None)
            return Figure(self.values[index], self.floor is not None and self.floor <= self.values[index])

        return at(rank(alpha / 2) - 1), at(rank(1 - alpha / 2))


def verdict(met: int, n: int) -> Verdict | None:
    """Do 95% of requests meet the budget? Two exact one-sided binomial tests, else the share seen."""
    if not n:
        return None
    misses = n - met
    if binomial_cdf(misses, n, ALLOWED_MISSES) < ALPHA:
        return "pass"
    # Rounded, because one miss in one request lands exactly on the line and settles nothing.
    if round(1 - binomial_cdf(misses - 1, n, ALLOWED_MISSES), 12) < ALPHA:
        return "fail"
    return "likely_pass" if misses <= round(ALLOWED_MISSES * n, 9) else "likely_fail"
