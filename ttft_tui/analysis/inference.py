"""Differences and slopes with their 95% intervals. All are rank-based, as waits have heavy tails."""

from collections.abc import Sequence
from typing import NamedTuple

from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics
from ttft_tui.figures.stats import ALPHA, Sample

# Theil and Sen's line looks at every pair of points.
MOST_FOR_A_LINE = 1500


class Estimate(NamedTuple):
    """An end of the interval is infinite when there are too few samples to bound it."""

    value: float
    low: float
    high: float
    n: int

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def bounded(self) -> bool:
        return float("-inf") < self.low <= self.high < float("inf")


def waits(records: Sequence[Record], metric: Metric) -> list[float]:
    """Timeouts are in at the time waited, which ranks them as the slowest."""
    return [wait for record in records if (wait := metrics.wait(record, metric)[0]) is not None]


def median(values: Sequence[float | None]) -> float | None:
    return Sample(values).percentile(0.5).value


def paired(differences: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """The median difference, with the exact interval of the sign test."""
    sample = Sample(differences)
    low, high = (end.value for end in sample.interval(0.5, alpha))
    middle = sample.percentile(0.5).value or 0
    return Estimate(middle, float("-inf") if low is None else low, float("inf") if high is None else high, len(sample))


def by_round(
    first: Sequence[Record], second: Sequence[Record], metric: Metric, alpha: float = ALPHA
) -> Estimate | None:
    """How much longer `second` waited in the rounds that both had. Two timeouts tell nothing."""
    theirs = {record.round: metrics.wait(record, metric) for record in first}
    differences = []
    for record in second:
        (mine, my_bound), (other, other_bound) = metrics.wait(record, metric), theirs.get(record.round, (None, False))
        if mine is not None and other is not None and not (my_bound and other_bound):
            differences.append(mine - other)
    return paired(differences, alpha) if differences else None


def shift(first: Sequence[float], second: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """How far `second` lies above `first`: every shift that the Mann-Whitney test does not reject."""
    import numpy as np
    from scipy.stats import mannwhitneyu

    before, after = np.asarray(first, float), np.asarray(second, float)
    lowest, highest = float(after.min() - before.max()), float(after.max() - before.min())
    margin = max(highest - lowest, abs(highest), 1e-9) * 1e-6

    def edge(level: float, side: str) -> float:
        """The shift at which the one-sided p-value crosses the level."""
        sign = 1 if side == "greater" else -1

        def rejected(amount: float) -> bool:
            return bool(mannwhitneyu(after - amount, before, alternative=side).pvalue <= level)  # type: ignore[call-overload]

        inside, outside = (highest + margin, lowest - margin)[::sign]
        if not rejected(outside):
            return -sign * float("inf")
        while abs(inside - outside) > max(margin / 100, 1e-4 * abs(inside)):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if rejected(middle) else (middle, outside)
        return inside

    some_before, some_after = (np.sort(values)[:: max(1, len(values) // 1000)] for values in (before, after))
    middle = float(np.median(np.subtract.outer(some_after, some_before)))
    low, high = edge(alpha / 2, "greater"), edge(alpha / 2, "less")
    return Estimate(middle, min(low, middle), max(high, middle), len(before) + len(after))


def more_often(first: tuple[int, int], second: tuple[int, int], alpha: float) -> bool:
    """Whether something happened surely more often in `second`. Each is a count, and what it is out of."""
    if not second[0]:
        return False
    import numpy as np
    from scipy.stats import fisher_exact

    table = [[second[0], second[1] - second[0]], [first[0], first[1] - first[0]]]
    return bool(fisher_exact(np.array(table), alternative="greater").pvalue < alpha)


def slope(points: Sequence[tuple[float, float]]) -> Estimate:
    """Theil and Sen's: the median slope between any two points."""
    from scipy.stats import theilslopes

    some = sorted(points)[:: -(-len(points) // MOST_FOR_A_LINE)]
    fit = theilslopes([y for _, y in some], [x for x, _ in some], 1 - ALPHA)
    return Estimate(float(fit.slope), float(fit.low_slope), float(fit.high_slope), len(points))
