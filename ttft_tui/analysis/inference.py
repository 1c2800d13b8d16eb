"""Differences and slopes with their 95% intervals. All are rank-based, as waits have heavy tails.

Values are given in the order that their requests were sent, since a difference's interval widens when they drift.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics, spells
from ttft_tui.figures.stats import ALPHA, Sample, stretched, worth

if TYPE_CHECKING:
    from ttft_tui.figures.spells import Floats

# Theil and Sen's line looks at every pair of points.
MOST_FOR_A_LINE = 1500
# A shift looks at every pair of values, so larger samples are thinned to about this many.
MOST_FOR_A_SHIFT = 1000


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

    def widened(self, times: float) -> "Estimate":
        return self._replace(low=stretched(self.low, self.value, times), high=stretched(self.high, self.value, times))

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
    for record in sorted(records, key=spells.sending_order):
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


def _widening(*sides: Sequence[float]) -> spells.Widening:
    return spells.widening(*(spells.Series.over_time(spells.normal_scores(side)) for side in sides))


def _sign_interval(differences: Sequence[float], alpha: float) -> Estimate:
    sample = Sample(differences)
    low, high = sample.interval(0.5, alpha)
    return Estimate(
        value=median_of(sample),
        low=-math.inf if low.value is None else low.value,
        high=math.inf if high.value is None else high.value,
        n=len(sample),
    )


def paired(differences: Sequence[float], alpha: float = ALPHA, drift_together: bool = False) -> Estimate:
    """The median difference, with the sign test's interval. Two that `drift_together` hide no drift in it."""
    widening = _widening(differences)
    return _sign_interval(differences, alpha).widened(widening.seen if drift_together else widening.cautious)


def differences_by_round(first: Sequence[Record], second: Sequence[Record], metric: Metric) -> list[float]:
    """How much longer `second` waited in the rounds that both had. Two timeouts tell nothing."""
    first_by_round = {record.round: record for record in first}
    differences: list[float] = []
    for record in sorted(second, key=spells.sending_order):
        if record.round not in first_by_round:
            continue
        first_wait, first_timed_out = metrics.wait(first_by_round[record.round], metric)
        second_wait, second_timed_out = metrics.wait(record, metric)
        if first_wait is None or second_wait is None:
            continue
        if first_timed_out and second_timed_out:
            continue
        differences.append(second_wait - first_wait)
    return differences


def _hodges_lehmann(candidates: "Floats", spread: float, alpha: float, n: int) -> Estimate:
    """The middle candidate, and all that a rank test does not reject. `spread` is that of its statistic, as a share.

    With few samples the test rejects nothing, however far out.
    """
    import numpy as np

    ordered = np.sort(candidates, axis=None)
    continuity = 0.5
    rank = math.floor((0.5 + NormalDist().inv_cdf(alpha / 2) * spread) * len(ordered) - continuity)
    return Estimate(
        value=float(np.median(ordered)),
        low=float(ordered[rank]) if rank >= 0 else -math.inf,
        high=float(ordered[-1 - rank]) if rank >= 0 else math.inf,
        n=n,
    )


def _thinned(values: Sequence[float]) -> list[float]:
    step = max(1, len(values) // MOST_FOR_A_SHIFT)
    return sorted(values)[::step]


def shift(first: Sequence[float], second: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """How far `second` lies above `first`: the median difference between any value of one and any of the other."""
    import numpy as np

    differences = np.subtract.outer(_thinned(second), _thinned(first))
    n = len(first) + len(second)
    spread = math.sqrt((n + 1) / (12 * len(first) * len(second)))
    return _hodges_lehmann(differences, spread, alpha, n).widened(_widening(first, second).cautious)


def lead(differences: Sequence[float], alpha: float = ALPHA) -> Estimate:
    """The typical difference, by Wilcoxon's signed ranks. It sees a lead sooner than signs alone do."""
    import numpy as np

    some = _thinned(differences)
    midpoints = np.add.outer(some, some)[np.triu_indices(len(some))] / 2
    n = len(differences)
    spread = math.sqrt((2 * n + 1) / (6 * n * (n + 1)))
    return _hodges_lehmann(midpoints, spread, alpha, n).widened(_widening(differences).cautious)


def more_often_above(first: Sequence[float], second: Sequence[float], line: float, alpha: float) -> bool:
    """Whether `second` is surely above the line more often. A slow spell counts for less than its requests."""
    above = [[value > line for value in side] for side in (first, second)]
    widening = max(_widening(first, second).seen, _widening(*above).seen)
    before, after = (
        Proportion(times=round(worth(sum(side), widening)), out_of=round(worth(len(side), widening))) for side in above
    )
    return more_often(before, after, alpha)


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
