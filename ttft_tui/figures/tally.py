"""The figures of many requests. Panes and summaries both read them from here."""

from array import array
from collections.abc import Iterable
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics, spells, stats
from ttft_tui.figures.catalog import SUMMARISED, WAITS, Definition
from ttft_tui.figures.stats import Figure, Sample, Verdict

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

OTHER_FIGURES = [figure for name, figure in SUMMARISED.items() if name not in WAITS]
MARKS = ("failed", "unusable", "fell_short", "reasoned", "judged", "met")
# An array cannot hold None, and no figure is negative.
ABSENT = -1
# From this many values, numpy sorts quickly enough to repay loading it.
MANY = 2000
# A request's nearness to a miss is the share of the limit that it used, to this power. Half the limit is then 0.06.
NEARNESS_POWER = 4
# That of the misses of a run that is right on the line. A drift that is small beside it cannot turn a verdict.
VARIANCE_ON_THE_LINE = stats.ALLOWED_MISSES * (1 - stats.ALLOWED_MISSES)


class Entry(NamedTuple):
    """One request or turn of a tally. `censored` names the waits that are only lower bounds."""

    waits: dict[Metric, int | None]
    censored: tuple[Metric, ...]
    within: bool | None
    failed: bool
    reasoned: bool
    unusable: bool

    @property
    def ttft(self) -> int | None:
        return self.waits["ttft"]

    @property
    def first_answer(self) -> int | None:
        return self.waits["first_answer"]

    @property
    def total(self) -> int | None:
        return self.waits["total"]


class Tally:
    """It keeps columns of plain numbers, so that a long run is cheap to hold and to cut.

    A request takes eight bytes for each figure, sixteen for its place in time, and one for each mark.
    """

    def __init__(self, budget: Budget, records: Iterable[Record] = ()) -> None:
        self.budget = budget
        self._values = {name: _empty_column(figure) for name, figure in SUMMARISED.items()}
        self._censored = {name: bytearray() for name in WAITS}
        self._marks = {name: bytearray() for name in MARKS}
        self._sent = array("q")
        self._begun = array("q")
        self._openings = spells.Openings()
        self._samples: dict[str, Sample] = {}
        self._budget_widening: float | None = None
        for record in records:
            self.add(record)

    def __len__(self) -> int:
        return len(self._marks["failed"])

    def add(self, record: Record) -> None:
        if not metrics.counts(record):
            return
        values = self._values
        for name, censored_column in self._censored.items():
            wait_ns, censored = metrics.wait(record, name)
            values[name].append(ABSENT if wait_ns is None else wait_ns)
            censored_column.append(censored)
        for figure in OTHER_FIGURES:
            value = figure.counted(record)
            values[figure.name].append(ABSENT if value is None else value)

        failed = metrics.failed(record)
        within = metrics.within(record, self.budget)
        never_got_there = within is False and values[self.budget.metric][-1] == ABSENT
        marks = self._marks
        marks["failed"].append(failed)
        marks["unusable"].append(bool(record.unusable))
        marks["fell_short"].append(failed or never_got_there or bool(record.unusable))
        marks["reasoned"].append(record.first_token_kind == "reasoning")
        marks["judged"].append(within is not None)
        marks["met"].append(within is True)
        self._sent.append(spells.sending_order(record))
        self._begun.append(self._openings.of(record))
        self._samples.clear()
        self._budget_widening = None

    def head(self, count: int) -> "Tally":
        """The tally as it was after its first requests, for seeking in a replay."""
        earlier = Tally(self.budget)
        earlier._values = {name: column[:count] for name, column in self._values.items()}
        earlier._censored = {name: column[:count] for name, column in self._censored.items()}
        earlier._marks = {name: column[:count] for name, column in self._marks.items()}
        earlier._sent = self._sent[:count]
        earlier._begun = self._begun[:count]
        earlier._openings = self._openings  # so that the same requests can be added again
        return earlier

    def latest(self, count: int) -> list[Entry]:
        first = max(0, len(self) - count)
        return [self._entry(row) for row in range(first, len(self))]

    def _entry(self, row: int) -> Entry:
        waits = {name: self._values[name][row] for name in WAITS}
        marks = {name: bool(column[row]) for name, column in self._marks.items()}
        return Entry(
            waits={name: None if wait_ns == ABSENT else wait_ns for name, wait_ns in waits.items()},
            censored=tuple(name for name, column in self._censored.items() if column[row]),
            within=marks["met"] if marks["judged"] else None,
            failed=marks["failed"],
            reasoned=marks["reasoned"],
            unusable=marks["unusable"],
        )

    def sample(self, metric: str) -> Sample:
        """The values of any summarised figure."""
        if metric not in self._samples:
            values = _present(self._values[metric])
            if self._was_never_timed(metric, len(values)):
                values = []
            self._samples[metric] = Sample(values, self._lowest_censored(metric))
        return self._samples[metric]

    def _was_never_timed(self, metric: str, count: int) -> bool:
        """Whether only timeouts have a value, though other requests went well. A log may lack the column."""
        only_timeouts = metric in self._censored and self._censored[metric].count(True) == count
        return only_timeouts and self.failed < len(self)

    def _as_sent(self, column: "ArrayLike") -> spells.Series:
        """Requests may be added as they end. In that order the quick ones of a burst would look like a spell."""
        import numpy as np

        values = np.array(column, float)
        present = values != ABSENT
        return spells.Series.in_order(values[present], np.array(self._sent)[present], np.array(self._begun)[present])

    def over_time(self, metric: str) -> spells.Series:
        """The values of `sample`, in the order that their requests were sent."""
        return self._as_sent(self._values[metric])

    def interval(self, metric: str, share: float) -> tuple[Figure, Figure]:
        """A percentile's 95% interval, widened where the requests on either side of it come in spells."""
        series = self.over_time(metric)
        scores = [spells.scores_around(series.values, share)]
        if series.conversations:  # few of them reach the tail, so how alike their turns are shows better in all ranks
            scores.append(spells.normal_scores(series.values))
        widening = max(spells.widening(series.with_values(one)).seen for one in scores)
        return self.sample(metric).widened_interval(share, widening)

    def _lowest_censored(self, metric: str) -> int | None:
        censored = self._censored.get(metric)
        if censored is None or True not in censored:
            return None
        lowest: int = min(compress(self._values[metric], censored))
        return lowest

    @property
    def failed(self) -> int:
        return self._marks["failed"].count(True)

    @property
    def unusable(self) -> int:
        return self._marks["unusable"].count(True)

    @property
    def fell_short(self) -> int:
        """Requests that failed, were unusable, or ended without what the budget times, such as an answer."""
        return self._marks["fell_short"].count(True)

    @property
    def censored(self) -> int:
        """Requests that timed out before a token."""
        return self._censored["ttft"].count(True)

    @property
    def reasons(self) -> bool:
        """Whether any reply began with reasoning."""
        return True in self._marks["reasoned"]

    @property
    def score(self) -> tuple[int, int]:
        """How many requests met the budget, out of how many could tell."""
        return self._marks["met"].count(True), self._marks["judged"].count(True)

    @property
    def verdict(self) -> Verdict | None:
        """Spells can take the sureness from a verdict, but they never excuse requests that fell short."""
        met, judged = self.score
        if_independent = stats.verdict(met, judged)
        if if_independent not in ("pass", "fail"):
            return if_independent
        if stats.verdict(judged - self.fell_short, judged) == "fail":
            return "fail"
        return stats.verdict(met, judged, self.budget_widening)

    @property
    def budget_widening(self) -> float:
        """For the share within the budget. Near misses count, as a run with no miss may still drift up to the line."""
        if self._budget_widening is None:
            series = self._nearness_to_a_miss()._replace(least_variance=VARIANCE_ON_THE_LINE)
            self._budget_widening = spells.widening(series).seen
        return self._budget_widening

    def _nearness_to_a_miss(self) -> spells.Series:
        """From 0 to 1, for each request that was judged."""
        import numpy as np

        if not self.budget.limit_ns:
            return spells.Series.over_time([])
        used = np.array(self._values[self.budget.metric]) / self.budget.limit_ns
        nearness = np.where(np.array(self._marks["met"]), used**NEARNESS_POWER, 1)
        return self._as_sent(np.where(np.array(self._marks["judged"]), nearness, ABSENT))


def _empty_column(figure: Definition) -> "array[Any]":
    return array("d" if figure.unit.stored_as_float else "q")


def _present(column: "array[Any]") -> list[float]:
    if len(column) < MANY:
        return [value for value in column if value != ABSENT]
    import numpy as np

    values = np.array(column)
    ordered: list[float] = np.sort(values[values != ABSENT]).tolist()
    return ordered
