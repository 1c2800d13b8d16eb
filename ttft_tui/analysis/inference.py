"""Differences and slopes with their 95% intervals. All are rank-based, as waits have heavy tails."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import ALPHA, Sample

# Theil and Sen's line looks at every pair of points.
MOST_FOR_A_LINE = 1500
# The middle of a shift looks at every pair of values, so larger samples are thinned to about this many.
MOST_FOR_A_SHIFT = 1000
# The search for an end of a shift's interval starts this share of the range outside all possible shifts.
SEARCH_MARGIN = 1e-6
# It stops when the end is known to more digits than are ever shown.
SEARCH_PRECISION = 1e-4
# Samples that are all the same have no range, and the search needs one.
SMALLEST_RANGE = 1e-9


class Estimate(NamedTuple):
    """An end of the interval is infinite when there are too few samples to bound it."""

    value: float
    low: float
    high: float
    n: int

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return self.low > 0 or self.high < 0

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def reversed(self) -> "Estimate":
        """The same difference, seen from the other side."""
        return Estimate(value=-self.value, low=-self.high, high=-self.low, n=self.n)


class Proportion(NamedTuple):
    """How often something happened. It is written as 3/20."""

    times: int
    out_of: int

    def __str__(self) -> str:
        return f"{self.times}/{self.out_of}"


def waits(records: Sequence[Record], metric: Metric) -> list[float]:
    """Timeouts are in at the time waited, which ranks them as the slowest."""
    found: list[float] = []
    for record in records:
        wait, _ = metrics.wait(record, metric)
        if wait is not None:
            found.append(wait)
    return found


def logarithms(waits_ns: Sequence[float]) -> list[float]:
    """An import may hold a wait of 0, which has no logarithm, so it counts as 1 ns."""
    return [math.log(max(1, wait)) for wait in waits_ns]


def median(values: Sequence[float | None]) -> float | None:
    """Of the values that were measured. None if there are none."""
    return Sample(values).percentile(0.5).value


def percentile_of(sample: Sample, share: float) -> float:
    """For a sample that is known to have values."""
    value = sample.percentile(share).value
    if value is None:
        raise ValueError("An empty sample has no percentile.")
    return value


def median_of(sample: Sample) -> float:
    return percentile_of(sample, 0.5)


def paired(differences: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """The median difference, with the exact interval of the sign test."""
    sample = Sample(differences)
    low, high = sample.interval(0.5, alpha)
    return Estimate(
        value=median_of(sample),
        low=-math.inf if low.value is None else low.value,
        high=math.inf if high.value is None else high.value,
        n=len(sample),
    )


def by_round(
    first: Sequence[Record], second: Sequence[Record], metric: Metric, alpha: float = ALPHA
) -> Estimate | None:
    """How much longer `second` waited in the rounds that both had. Two timeouts tell nothing."""
    first_by_round = {record.round: record for record in first}
    differences = []
    for record in second:
        if record.round not in first_by_round:
            continue
        first_wait, first_timed_out = metrics.wait(first_by_round[record.round], metric)
        second_wait, second_timed_out = metrics.wait(record, metric)
        if first_wait is None or second_wait is None:
            continue
        if first_timed_out and second_timed_out:
            continue
        differences.append(second_wait - first_wait)
    return paired(differences, alpha) if differences else None


def _last_accepted(is_rejected: Callable[[float], bool], accepted: float, rejected: float, finest: float) -> float:
    """Halves the gap between a value that a test accepts and one that it rejects, until they all but meet."""
    while abs(accepted - rejected) > max(finest, SEARCH_PRECISION * abs(accepted)):
        middle = (accepted + rejected) / 2
        if is_rejected(middle):
            rejected = middle
        else:
            accepted = middle
    return accepted


def _shift_interval(first: Sequence[float], second: Sequence[float], alpha: float) -> tuple[float, float]:
    """Every shift that the Mann-Whitney test does not reject."""
    import numpy as np
    from scipy.stats import mannwhitneyu

    before = np.asarray(first, float)
    after = np.asarray(second, float)

    def rejects(amount: float, side: Literal["greater", "less"]) -> bool:
        return bool(mannwhitneyu(after - amount, before, alternative=side).pvalue <= alpha / 2)

    def too_small(amount: float) -> bool:
        return rejects(amount, "greater")

    def too_large(amount: float) -> bool:
        return rejects(amount, "less")

    lowest = float(after.min() - before.max())
    highest = float(after.max() - before.min())
    margin = max(highest - lowest, abs(highest), SMALLEST_RANGE) * SEARCH_MARGIN
    below_all = lowest - margin
    above_all = highest + margin
    finest = margin / 100  # ends the search for an end near 0, where no relative precision is ever reached

    # With few samples the test rejects nothing, however far out.
    low = -math.inf
    if too_small(below_all):
        low = _last_accepted(too_small, accepted=above_all, rejected=below_all, finest=finest)
    high = math.inf
    if too_large(above_all):
        high = _last_accepted(too_large, accepted=below_all, rejected=above_all, finest=finest)
    return low, high


def _thinned(values: Sequence[float]) -> list[float]:
    step = max(1, len(values) // MOST_FOR_A_SHIFT)
    return sorted(values)[::step]


def shift(first: Sequence[float], second: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """How far `second` lies above `first`: the median difference between any value of one and any of the other."""
    import numpy as np

    differences = np.subtract.outer(_thinned(second), _thinned(first))
    middle = float(np.median(differences))
    low, high = _shift_interval(first, second, alpha)
    return Estimate(value=middle, low=min(low, middle), high=max(high, middle), n=len(first) + len(second))


def more_often(first: Proportion, second: Proportion, alpha: float) -> bool:
    """Whether something happened surely more often in `second`, by Fisher's exact test."""
    if not second.times:
        return False
    import numpy as np
    from scipy.stats import fisher_exact

    table = [
        [second.times, second.out_of - second.times],
        [first.times, first.out_of - first.times],
    ]
    return bool(fisher_exact(np.array(table), alternative="greater").pvalue < alpha)


def slope(points: Sequence[tuple[float, float]]) -> Estimate:
    """Theil and Sen's: the median slope between any two points."""
    from scipy.stats import theilslopes

    step = math.ceil(len(points) / MOST_FOR_A_LINE)
    some = sorted(points)[::step]
    fit = theilslopes([y for _, y in some], [x for x, _ in some], 1 - ALPHA)
    return Estimate(value=float(fit.slope), low=float(fit.low_slope), high=float(fit.high_slope), n=len(points))
