"""How much less a run tells when its waits come in spells, or in conversations. Every interval and verdict asks here.

The exact tests take requests to be independent, and a provider's slow minutes make neighbours alike. So each request
gets a score, the run is cut into stretches, and the way that the stretches differ says how much wider an interval
must be. docs/figures.md tells the method, and benchmarks/spells.py measures it.

numpy and scipy are imported late, as they are slow to load.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ttft_tui.core.record import Record
from ttft_tui.figures.stats import ALPHA

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.float64]

# A longer run is summed into this many stretches, so the cost of the rest does not grow with it.
MOST_STRETCHES = 64
# The drifts that are tried make up these shares of the variance. Their memory is the whole run, half of it, and so on.
DRIFT_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
# Spells shorter than a stretch show as stretches that differ more than luck would make them this often.
LUCK = 0.02
# However it drifts, a run is worth this many independent requests. With fewer, a doubling would too seldom be caught.
LEAST_WORTH = 4.2
# A drift that would widen an interval this much often goes unseen, so a cautious claim allows for it in every run.
UNSEEN = 1.8
# An interval takes a run to drift once the odds are above the first of these, and a cautious claim above the second.
SEEN_ODDS = 2
CAUTIOUS_ODDS = 1 / 2
# A value's score turns from "below a percentile" to "above it" over about this many standard deviations.
SOFTNESS = 0.5


class Series(NamedTuple):
    """A value for each request, in the order that they were sent.

    Turns come a conversation at a time, and `conversations` has the place where each begins. It is empty where only
    nearness in time relates the requests. As scores, values that vary by less than `least_variance` matter that much
    less.
    """

    values: "Floats"
    conversations: Sequence[int] = ()
    least_variance: float = 0.0

    @classmethod
    def over_time(cls, values: "ArrayLike") -> "Series":
        import numpy as np

        return cls(np.asarray(values, float))

    @classmethod
    def in_order(cls, values: "ArrayLike", sent: "ArrayLike", begun: "ArrayLike") -> "Series":
        """From values in any order, each with its request's `sending_order` and its `Openings.of`."""
        import numpy as np

        order = np.lexsort((np.asarray(sent), np.asarray(begun)))
        _, starts = np.unique(np.asarray(begun)[order], return_index=True)
        has_conversations = not np.array_equal(sent, begun)
        return cls(np.asarray(values, float)[order], starts.tolist() if has_conversations else ())

    def with_values(self, values: "ArrayLike") -> "Series":
        import numpy as np

        return self._replace(values=np.asarray(values, float))

    @property
    def stretches(self) -> "NDArray[np.intp]":
        """The place where each begins. None cuts a conversation in two."""
        import numpy as np

        cuts = np.asarray(self.conversations, np.intp) if self.conversations else np.arange(len(self.values))
        count = min(len(cuts), MOST_STRETCHES)
        return cuts[np.arange(count) * len(cuts) // max(1, count)]


class Openings:
    """When each request's conversation began. It takes a conversation's turns in order, and any number of runs."""

    def __init__(self) -> None:
        self._begun: dict[tuple[str, int], int] = {}

    def of(self, record: Record) -> int:
        sent = sending_order(record)
        if record.conversation is None:
            return sent
        key = (record.target, record.conversation)
        if record.turn == 1 or key not in self._begun:
            self._begun[key] = sent
        return self._begun[key]


class Widening(NamedTuple):
    """How many times wider an interval must be than for independent requests.

    `seen` allows for the spells that the run shows, and is exactly 1 if it shows none. `cautious` allows also for a
    drift too faint to show. It is for claims that such a drift could make up: that one is quicker than another.
    """

    seen: float = 1.0
    cautious: float = 1.0


class _Fit(NamedTuple):
    """`inflation` is the variance of a series' mean, over what it would be for independent scores."""

    log_odds_of_drift: float = 0.0
    inflation_if_drifting: float = 1.0
    inflation_otherwise: float = 1.0


def sending_order(record: Record) -> int:
    """A key to sort by. Request numbers rise with time, so adding one only settles ties, as in a log with no dates."""
    return record.started_at + record.request


def normal_scores(values: "ArrayLike") -> "Floats":
    """Each value's rank, as a point on the bell curve, so that one stall cannot pass for a spell. Ties share one."""
    import numpy as np
    from scipy.special import ndtri

    _, places, counts = np.unique(np.asarray(values, float), return_inverse=True, return_counts=True)
    middle_ranks = np.cumsum(counts) - counts / 2
    scores: Floats = ndtri(middle_ranks / len(places))[places]
    return scores


def scores_around(values: "ArrayLike", share: float) -> "Floats":
    """How each value stands to a percentile: near 0 well below it, and near 1 well above it."""
    from scipy.special import ndtr, ndtri

    scores: Floats = ndtr((normal_scores(values) - ndtri(share)) / SOFTNESS)
    return scores


def widening(*sides: Series) -> Widening:
    """For a figure of one series of scores, or for the difference between two. The shorter one has more say in that."""
    sizes = [len(side.values) for side in sides]
    if not all(sizes):
        return Widening()
    fits = [_fit(side) for side in sides]
    log_odds = sum(fit.log_odds_of_drift for fit in fits)
    if_drifting = _combined([fit.inflation_if_drifting for fit in fits], sizes)
    otherwise = _combined([fit.inflation_otherwise for fit in fits], sizes)
    widest = _combined([size / LEAST_WORTH for size in sizes], sizes)
    related = _combined([_inflation_by_conversation(side) for side in sides], sizes)

    seen = if_drifting if log_odds > math.log(SEEN_ODDS) else otherwise
    suspected = if_drifting if log_odds > math.log(CAUTIOUS_ODDS) else otherwise
    cautious = UNSEEN * max(seen, suspected)
    return Widening(seen=max(related, min(seen, widest)), cautious=max(related, min(cautious, widest)))


def _inflation_by_conversation(series: Series) -> float:
    """The cluster-robust variance of the mean, with Student's allowance for having few conversations to tell it by.

    A single conversation cannot tell, and is worth one request.
    """
    import numpy as np
    from scipy.special import ndtri, stdtrit

    scores = series.values
    count = len(series.conversations)
    if not count or scores.min() == scores.max():
        return 1.0
    variance = max(float(scores.var(ddof=1)), series.least_variance)
    if count == 1:
        return len(scores) * float(scores.var(ddof=1)) / variance
    sums = np.add.reduceat(scores - scores.mean(), series.conversations)
    inflation = (sums**2).sum() * count / (count - 1) / (len(scores) * variance)
    allowance = stdtrit(count - 1, 1 - ALPHA / 2) / ndtri(1 - ALPHA / 2)
    return float(inflation * allowance**2)


def _combined(inflations: Sequence[float], sizes: Sequence[int]) -> float:
    """The variance of a mean goes as one over its size, and an interval's width as the root of the variance."""
    inflated = sum(inflation / size for inflation, size in zip(inflations, sizes, strict=True))
    plain = sum(1 / size for size in sizes)
    return math.sqrt(max(1, inflated / plain))


def _fit(series: Series) -> _Fit:
    """Weighs each drift by how well it explains the stretches, with Whittle's likelihood."""
    import numpy as np

    starts = series.stretches
    count = len(starts)
    if count <= LEAST_WORTH or series.values.min() == series.values.max():
        return _Fit()
    variance = float(series.values.var(ddof=1))
    sizes = np.diff(starts, append=len(series.values))
    sums = np.add.reduceat(series.values - series.values.mean(), starts)
    drifts = _drifts(count)
    # Independent scores put a power of 1 into every wave, on average. A drift puts more into the slow ones.
    power = (drifts.waves @ (sums / np.sqrt(sizes * variance))) ** 2
    mean_power = float(power.mean())
    if not mean_power:
        return _Fit()

    scales = (power / drifts.spectra).mean(axis=1)
    log_odds = -(len(power) * np.log(scales / mean_power) + np.log(drifts.spectra).sum(axis=1)) / 2
    weights = np.exp(log_odds - log_odds.max())
    if_drifting = math.exp(np.average(np.log(scales * drifts.inflations), weights=weights))
    otherwise = mean_power if _stretches_differ(series, mean_power) else 1.0
    mattering = variance / max(variance, series.least_variance)
    return _Fit(
        log_odds_of_drift=float(log_odds.max() + np.log(weights.mean())),
        inflation_if_drifting=mattering * if_drifting,
        inflation_otherwise=mattering * otherwise,
    )


def _stretches_differ(series: Series, mean_power: float) -> bool:
    """An analysis of variance, for stretches that hold several requests."""
    from scipy.special import betainc

    between = len(series.stretches) - 1
    within = len(series.values) - len(series.stretches)
    if not within:
        return False
    share_between = min(1, mean_power * between / (between + within))
    return bool(betainc(within / 2, between / 2, 1 - share_between) < LUCK)


class _Drifts(NamedTuple):
    """`waves` has a cosine in each row, slowest first. The others have a row for each drift that is tried."""

    waves: "Floats"
    spectra: "Floats"
    inflations: "Floats"


@cache
def _drifts(count: int) -> _Drifts:
    """Each drift is independent noise plus a level that forgets its past at a steady rate: an AR(1) process."""
    import numpy as np

    places = np.arange(count)
    frequencies = np.pi * places[1:] / count
    waves = math.sqrt(2 / count) * np.cos(np.outer(frequencies, places + 0.5))
    distances = np.abs(np.subtract.outer(places, places))
    spectra = []
    inflations = []
    for halvings in range(count.bit_length()):
        memory = count / 2**halvings
        correlations = np.exp(-distances / memory)
        spectrum = ((waves @ correlations) * waves).sum(axis=1)
        inflation = correlations.sum() / count
        for share in DRIFT_SHARES:
            spectra.append(1 - share + share * spectrum)
            inflations.append(1 - share + share * inflation)
    return _Drifts(waves, np.array(spectra), np.array(inflations))
