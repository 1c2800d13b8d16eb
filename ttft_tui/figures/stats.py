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


def binomial_cdf(successes: float, trials: float, chance: float) -> float:
    """The chance of at most this many successes. It runs smoothly between whole numbers."""
    from scipy.special import betainc

    if successes <= -1:
        return 0.0
    if successes >= trials:
        return 1.0
    return float(betainc(trials - successes, successes + 1, 1 - chance))


def stretched(end: float, middle: float, widening: float) -> float:
    """An end of an interval, so many times as far from its middle."""
    if widening == 1:
        return end
    return middle + widening * (end - middle)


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
        """The percentile's 95% interval if the values are independent. An end that needs more data is empty."""
        low_rank = self._binomial_quantile(alpha / 2, share) - 1
        high_rank = self._binomial_quantile(1 - alpha / 2, share)
        return self._at_rank(low_rank), self._at_rank(high_rank)

    def widened_interval(self, share: float, widening: float) -> tuple[Figure, Figure]:
        """The same where they are not. It reaches no lower than the lowest value, so it holds no negative wait."""
        low, high = self.interval(share)
        middle = self.percentile(share).value
        if middle is not None and low.value is not None:
            lowest = max(self.values[0], stretched(low.value, middle, widening))
            low = Figure(lowest, self._may_be_higher(lowest))
        if middle is not None and high.value is not None and not high.at_least:  # a timeout is open-ended already
            high = Figure(stretched(high.value, middle, widening))
        return low, high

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


def worth(count: int, widening: float) -> float:
    """How many independent requests would tell as much as these do."""
    return count / widening**2


def verdict(met: int, judged: int, widening: float = 1.0) -> Verdict | None:
    """Do 95% of requests meet the budget? Two exact one-sided binomial tests, else the share seen."""
    if not judged:
        return None
    misses = worth(judged - met, widening)
    trials = worth(judged, widening)
    chance_of_so_few = binomial_cdf(misses, trials, ALLOWED_MISSES)
    if chance_of_so_few < ALPHA:
        return "pass"
    chance_of_so_many = 1 - binomial_cdf(misses - 1, trials, ALLOWED_MISSES)
    # One miss in one request lands exactly on the line, and settles nothing.
    if round(chance_of_so_many, CHANCE_DECIMALS) < ALPHA:
        return "fail"
    allowed = round(ALLOWED_MISSES * judged, COUNT_DECIMALS)
    return "likely_pass" if judged - met <= allowed else "likely_fail"
