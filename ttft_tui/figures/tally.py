"""The figures of many requests. Panes and summaries both read them from here."""

from array import array
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple, get_args

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics, stats
from ttft_tui.figures.stats import Sample, Verdict

WAITS: tuple[Metric, ...] = get_args(Metric)
# These say how a whole reply flowed, so a request that did not end well has none.
FLOW = ("tpot", "longest_gap", "reader_wait")
MARKS = ("failed", "fell_short", "reasoned", "judged", "met")
ABSENT = -1
# From here numpy sorts quickly enough to repay loading it.
MANY = 2000


class Entry(NamedTuple):
    """One request of a tally. `censored` names the waits that are only lower bounds."""

    ttft: int | None
    first_answer: int | None
    total: int | None
    censored: tuple[Metric, ...]
    within: bool | None
    failed: bool
    reasoned: bool


class Tally:
    """It keeps columns of plain numbers, 56 bytes a request, so that a long run is cheap to hold and to cut."""

    def __init__(self, budget: Budget, records: Iterable[Record] = ()) -> None:
        self.budget = budget
        self._times = {name: array("q") for name in (*WAITS, *FLOW)}
        self._marks = {name: bytearray() for name in (*WAITS, *MARKS)}  # a wait's mark means censored
        self._samples: dict[str, Sample] = {}
        for record in records:
            self.add(record)

    def __len__(self) -> int:
        return len(self._marks["failed"])

    def add(self, record: Record) -> None:
        if not metrics.counts(record):
            return
        times, marks = self._times, self._marks
        for metric in WAITS:
            value, censored = metrics.wait(record, metric)
            times[metric].append(ABSENT if value is None else value)
            marks[metric].append(censored)
        for name, value in zip(FLOW, (record.tpot_ns, record.longest_gap_ns, record.reader_wait_ns), strict=True):
            times[name].append(ABSENT if value is None or record.status != "ok" else value)
        failed, within = metrics.failed(record), metrics.within(record, self.budget)
        marks["failed"].append(failed)
        marks["fell_short"].append(failed or (within is False and times[self.budget.metric][-1] == ABSENT))
        marks["reasoned"].append(record.first_token_kind == "reasoning")
        marks["judged"].append(within is not None)
        marks["met"].append(bool(within))
        self._samples.clear()

    def head(self, count: int) -> "Tally":
        """The tally as it was after its first requests, for seeking in a replay."""
        earlier = Tally(self.budget)
        earlier._times = {name: column[:count] for name, column in self._times.items()}
        earlier._marks = {name: column[:count] for name, column in self._marks.items()}
        return earlier

    def latest(self, count: int) -> list[Entry]:
        return [self._entry(row) for row in range(len(self))[-count:]]

    def _entry(self, row: int) -> Entry:
        marks = {name: bool(column[row]) for name, column in self._marks.items()}
        ttft, answer, total = (None if (ns := self._times[metric][row]) == ABSENT else ns for metric in WAITS)
        censored = tuple(metric for metric in WAITS if marks[metric])
        within = marks["met"] if marks["judged"] else None
        return Entry(ttft, answer, total, censored, within, marks["failed"], marks["reasoned"])

    def sample(self, metric: str) -> Sample:
        if metric not in self._samples:
            column, censored = self._times[metric], self._marks.get(metric, b"")
            floor = min(compress(column, censored)) if 1 in censored else None
            self._samples[metric] = Sample(_present(column), floor)
        return self._samples[metric]

    @property
    def failed(self) -> int:
        return self._marks["failed"].count(1)

    @property
    def fell_short(self) -> int:
        """Requests that failed, or ended without what the budget times, as when thinking uses up the cap."""
        return self._marks["fell_short"].count(1)

    @property
    def censored(self) -> int:
        return self._marks["ttft"].count(1)

    @property
    def reasons(self) -> bool:
        return 1 in self._marks["reasoned"]

    @property
    def score(self) -> tuple[int, int]:
        """How many requests met the budget, out of how many could tell."""
        return self._marks["met"].count(1), self._marks["judged"].count(1)

    @property
    def verdict(self) -> Verdict | None:
        return stats.verdict(*self.score)


def _present(column: "array[int]") -> list[int]:
    if len(column) < MANY:
        return [value for value in column if value != ABSENT]
    import numpy as np

    values = np.array(column)
    ordered: list[int] = np.sort(values[values != ABSENT]).tolist()
    return ordered
