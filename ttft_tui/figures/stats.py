"""Each statistical rule, defined once. scipy is imported late, as it is slow to load."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from typing import Literal, NamedTuple

Verdict = Literal["pass", "likely_pass", "likely_fail", "fail"]

ALPHA = 0.05
ALLOWED_MISSES = 0.05
SAMPLES_FOR_P99 = 100
# Rounding to these drops the error of floating point, so that a value that is exactly on a line stays on it.
COUNT_DECIMALS = 9
CHANCE_DECIMALS = 12


class Figure(NamedTuple):
    """`at_least` marks a value that rests on a timeout: the truth may be any higher."""

    value: float | None
    at_least: bool = False


def binomial_cdf(successes: int, trials: int, chance: float) -> float:
    """The chance of at most this many successes."""
    from scipy.special import bdtr

    if successes < 0:
        return 0.0
    return float(bdtr(successes, trials, chance))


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
        rank = round(share * (len(self) - 1), COUNT_DECIMALS)
        low = self.values[math.floor(rank)]
        high = self.values[math.ceil(rank)]
        fraction = rank % 1
        return Figure(low + (high - low) * fraction, self._may_be_higher(high))

    def interval(self, share: float, alpha: float = ALPHA) -> tuple[Figure, Figure]:
        """The percentile's 95% interval from order statistics. An end that needs more data is empty."""
        low_rank = self._binomial_quantile(alpha / 2, share) - 1
        high_rank = self._binomial_quantile(1 - alpha / 2, share)
        return self._at_rank(low_rank), self._at_rank(high_rank)

    def _binomial_quantile(self, probability: float, share: float) -> int:
        """With this probability, at most so many of the values lie below the true percentile."""
        size = len(self)
        return bisect_left(range(size + 1), probability, key=lambda count: binomial_cdf(count, size, share))

    def _at_rank(self, rank: int) -> Figure:
        if rank not in range(len(self)):
            return Figure(None)
        value = self.values[rank]
        return Figure(value, self._may_be_higher(value))

    def _may_be_higher(self, value: float) -> bool:
        return self.floor is not None and self.floor <= value


def verdict(met: int, judged: int) -> Verdict | None:
    """Do 95% of requests meet the budget? Two exact one-sided binomial tests, else the share seen."""
    if not judged:
        return None
    misses = judged - met
    chance_of_so_few = binomial_cdf(misses, judged, ALLOWED_MISSES)
    if chance_of_so_few < ALPHA:
        return "pass"
    chance_of_so_many = 1 - binomial_cdf(misses - 1, judged, ALLOWED_MISSES)
    # One miss in one request lands exactly on the line, and settles nothing.
    if round(chance_of_so_many, CHANCE_DECIMALS) < ALPHA:
        return "fail"
    allowed = round(ALLOWED_MISSES * judged, COUNT_DECIMALS)
    return "likely_pass" if misses <= allowed else "likely_fail"
