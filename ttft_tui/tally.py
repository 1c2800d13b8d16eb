"""The figures of many requests. Panes and summaries both read them from here."""

from collections.abc import Iterable
from typing import NamedTuple

from ttft_tui import metrics, stats
from ttft_tui.core.record import Budget, Record
from ttft_tui.stats import Sample, Verdict


class Entry(NamedTuple):
    """The little that is kept of a request that counts, in nanoseconds."""

    ttft: int | None
    first_answer: int | None
    total: int | None
    tpot: int | None
    longest_gap: int | None
    reader_wait: int | None
    censored: tuple[str, ...]
    within: bool | None
    failed: bool
    reasoned: bool


class Tally:
    def __init__(self, budget: Budget, records: Iterable[Record] = ()) -> None:
        self.budget = budget
        self.entries: list[Entry] = []
        self._samples: dict[str, Sample] = {}
        for record in records:
            self.add(record)

    def __len__(self) -> int:
        return len(self.entries)

    def add(self, record: Record) -> None:
        if not metrics.counts(record):
            return
        waits = {metric: metrics.wait(record, metric) for metric in ("ttft", "first_answer", "total")}
        whole = record.status == "ok"
        entry = Entry(
            ttft=waits["ttft"][0],
            first_answer=waits["first_answer"][0],
            total=waits["total"][0],
            tpot=record.tpot_ns if whole else None,
            longest_gap=record.longest_gap_ns if whole else None,
            reader_wait=record.reader_wait_ns if whole else None,
            censored=tuple(metric for metric, (_, censored) in waits.items() if censored),
            within=metrics.within(record, self.budget),
            failed=metrics.failed(record),
            reasoned=record.first_token_kind == "reasoning",
        )
        self.entries.append(entry)
        self._samples.clear()

    def head(self, count: int) -> "Tally":
        """The tally as it was after its first entries, for seeking in a replay."""
        earlier = Tally(self.budget)
        earlier.entries = self.entries[:count]
        return earlier

    def sample(self, metric: str) -> Sample:
        if metric not in self._samples:
            index = Entry._fields.index(metric)
            values: list[int | None] = [entry[index] for entry in self.entries]  # type: ignore[misc]
            floors = [getattr(entry, metric) for entry in self.entries if metric in entry.censored]
            self._samples[metric] = Sample(values, min(floors, default=None))
        return self._samples[metric]

    @property
    def failed(self) -> int:
        return sum([entry.failed for entry in self.entries])

    @property
    def fell_short(self) -> int:
        """Requests that failed, or ended without what the budget times, as when thinking uses up the cap."""
        metric = self.budget.metric
        return sum([e.failed or (e.within is False and getattr(e, metric) is None) for e in self.entries])

    @property
    def censored(self) -> int:
        return sum(["ttft" in entry.censored for entry in self.entries])

    @property
    def reasons(self) -> bool:
        return any(entry.reasoned for entry in self.entries)

    @property
    def score(self) -> tuple[int, int]:
        """How many requests met the budget, out of how many could tell."""
        judged = [entry.within for entry in self.entries if entry.within is not None]
        return sum(judged), len(judged)

    @property
    def verdict(self) -> Verdict | None:
        return stats.verdict(*self.score)
