"""Differences and slopes with their 95% intervals. All are rank-based, as waits have heavy tails.

Values are given as a `Series`, since a difference's interval widens when they drift or come in conversations.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, NamedTuple

from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics, spells
from ttft_tui.figures.spells import Series
from ttft_tui.figures.stats import ALPHA, Sample, stretched, worth

if TYPE_CHECKING:
    from ttft_tui.figures.spells import Floats

# Theil and Sen's line looks at every pair of points.
MOST_FOR_A_LINE = 1500
# A shift looks at every pair of values, so larger samples are thinned to about this many.
MOST_FOR_A_SHIFT = 1000
# For the same reason, a slope within conversations takes about so many of them, and so many points of each.
MOST_CONVERSATIONS = 200
MOST_POINTS_OF_EACH = 60

Point = tuple[float | None, float | None]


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

    def times(self, factor: float) -> "Estimate":
        """The factor is above 0."""
        return Estimate(value=self.value * factor, low=self.low * factor, high=self.high * factor, n=self.n)

    def reversed(self) -> "Estimate":
        """The same difference, seen from the other side."""
        return Estimate(value=-self.value, low=-self.high, high=-self.low, n=self.n)


class Proportion(NamedTuple):
    """How often something happened. It is written as 3/20."""

    times: int
    out_of: int

    def __str__(self) -> str:
        return f"{self.times}/{self.out_of}"


def _series(records: Sequence[Record], values: Sequence[float | None]) -> Series:
    """Of the values that are not None, each of which belongs to the record in its place."""
    openings = spells.Openings()
    begun = [openings.of(record) for record in records]
    places = [place for place, value in enumerate(values) if value is not None]
    return Series.in_order(
        values=[value for value in values if value is not None],
        sent=[spells.sending_order(records[place]) for place in places],
        begun=[begun[place] for place in places],
    )


def waits(records: Sequence[Record], metric: Metric) -> Series:
    """Timeouts are in at the time waited, which ranks them as the slowest."""
    return _series(records, [wait for wait, _ in (metrics.wait(record, metric) for record in records)])


def logarithms(waits_ns: Series) -> Series:
    """An import may hold a wait of 0, which has no logarithm, so it counts as 1 ns."""
    return waits_ns.with_values([math.log(max(1, wait)) for wait in waits_ns.values])


def median(values: Iterable[float | None]) -> float | None:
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


def _widening(*sides: Series) -> spells.Widening:
    return spells.widening(*(side.with_values(spells.normal_scores(side.values)) for side in sides))


def _sign_interval(differences: Series, alpha: float) -> Estimate:
    sample = Sample(differences.values.tolist())
    low, high = sample.interval(0.5, alpha)
    return Estimate(
        value=median_of(sample),
        low=-math.inf if low.value is None else low.value,
        high=math.inf if high.value is None else high.value,
        n=len(sample),
    )


def paired(differences: Series, alpha: float = ALPHA, drift_together: bool = False) -> Estimate:
    """The median difference, with the sign test's interval. Two that `drift_together` hide no drift in it."""
    widening = _widening(differences)
    return _sign_interval(differences, alpha).widened(widening.seen if drift_together else widening.cautious)


def _difference(first: Record | None, second: Record, metric: Metric) -> int | None:
    """Two timeouts tell nothing."""
    if first is None:
        return None
    first_wait, first_timed_out = metrics.wait(first, metric)
    second_wait, second_timed_out = metrics.wait(second, metric)
    if first_wait is None or second_wait is None or (first_timed_out and second_timed_out):
        return None
    return second_wait - first_wait


def differences(first: Sequence[Record], second: Sequence[Record], metric: Metric) -> Series:
    """How much longer each of `second` waited than the one in its place in `first`."""
    return _series(second, [_difference(one, other, metric) for one, other in zip(first, second, strict=True)])


def differences_by_round(first: Sequence[Record], second: Sequence[Record], metric: Metric) -> Series | None:
    """How much longer `second` waited in the rounds that both had. None if there were none."""
    first_by_round = {record.round: record for record in first}
    series = _series(second, [_difference(first_by_round.get(record.round), record, metric) for record in second])
    return series if len(series.values) else None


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


def _thinned(series: Series) -> list[float]:
    step = max(1, len(series.values) // MOST_FOR_A_SHIFT)
    return sorted(series.values.tolist())[::step]


def shift(first: Series, second: Series, alpha: float = ALPHA) -> Estimate:
    """How far `second` lies above `first`: the median difference between any value of one and any of the other."""
    import numpy as np

    differences = np.subtract.outer(_thinned(second), _thinned(first))
    n = len(first.values) + len(second.values)
    spread = math.sqrt((n + 1) / (12 * len(first.values) * len(second.values)))
    return _hodges_lehmann(differences, spread, alpha, n).widened(_widening(first, second).cautious)


def lead(differences: Series, alpha: float = ALPHA) -> Estimate:
    """The typical difference, by Wilcoxon's signed ranks. It sees a lead sooner than signs alone do."""
    import numpy as np

    some = _thinned(differences)
    midpoints = np.add.outer(some, some)[np.triu_indices(len(some))] / 2
    n = len(differences.values)
    spread = math.sqrt((2 * n + 1) / (6 * n * (n + 1)))
    return _hodges_lehmann(midpoints, spread, alpha, n).widened(_widening(differences).cautious)


def more_often_above(first: Series, second: Series, line: float, alpha: float) -> bool:
    """Whether `second` is surely above the line more often. A slow spell counts for less than its requests."""
    above = [side.with_values(side.values > line) for side in (first, second)]
    widening = max(_widening(first, second).seen, _widening(*above).seen)
    before, after = (
        Proportion(
            times=round(worth(int(side.values.sum()), widening)), out_of=round(worth(len(side.values), widening))
        )
        for side in above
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


def _slopes_between(points: Sequence[Point]) -> tuple["Floats", int]:
    """Between every two of the points that were measured, and how many those are."""
    import numpy as np

    measured = [(x, y) for x, y in points if x is not None and y is not None]
    some = np.array(measured[:: 1 + len(measured) // MOST_POINTS_OF_EACH], float).reshape(-1, 2)
    earlier, later = np.triu_indices(len(some), k=1)
    runs, rises = (some[later] - some[earlier]).T
    return rises[runs != 0] / runs[runs != 0], len(some)


def slope_within(conversations: Sequence[Sequence[Point]], alpha: float = ALPHA) -> Estimate | None:
    """The median slope between any two points of one conversation, so that a slow conversation does not tilt it.

    The interval is from Kendall's statistic, summed over them. It widens as far as they disagree, and for drift.
    """
    import numpy as np

    some = conversations[:: 1 + len(conversations) // MOST_CONVERSATIONS]
    own = [(slopes, count) for slopes, count in map(_slopes_between, some) if len(slopes)]
    if not own:
        return None
    pooled = np.concatenate([slopes for slopes, _ in own])
    if_independent = sum(count * (count - 1) * (2 * count + 5) / 18 for _, count in own)
    middle = np.median(pooled)
    as_seen = sum(float(np.sign(slopes - middle).sum()) ** 2 for slopes, _ in own)
    spread = math.sqrt(max(if_independent, as_seen)) / (2 * len(pooled))
    estimate = _hodges_lehmann(pooled, spread, alpha, n=sum(count for _, count in own))
    return estimate.widened(spells.UNSEEN)
