"""Throughput: how much a target got done at one level of load, for each second that it was under it."""

from collections.abc import Iterable

from ttft_tui.core.budget import Budget
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.figures import metrics


class Flow:
    """Takes requests or whole turns as they end. Without `has_lulls`, time in which none was open does not count.

    One of a ramp only moves the clock on, so that a level's time is that in which its counted requests ended.
    """

    def __init__(self, budget: Budget, has_lulls: bool, records: Iterable[Record] = ()) -> None:
        self._budget = budget
        self._has_lulls = has_lulls
        self._finished = 0
        self._good = 0
        self._tokens = 0
        self._closed_ns = 0
        self._from_ns: int | None = None
        self._until_ns = 0
        self._follows_a_ramp = False
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        ended_ns = record.start_ns + record.end_ns
        if "ramp" in record.flags:
            self._start_afresh(ended_ns)
            self._follows_a_ramp = True
            return
        if "warmup" in record.flags:
            return
        follows_uncounted_time = record.start_ns > self._until_ns and not self._has_lulls
        if self._from_ns is None or follows_uncounted_time:
            self._start_afresh(record.start_ns)
        elif not self._follows_a_ramp:
            self._from_ns = min(self._from_ns, record.start_ns)
        self._until_ns = max(self._until_ns, ended_ns)
        self._count(record)

    def _start_afresh(self, at_ns: int) -> None:
        self._closed_ns = self._time_ns
        self._from_ns = at_ns
        self._until_ns = at_ns

    def _count(self, record: Record) -> None:
        if record.output_tokens is not None:
            self._tokens += record.output_tokens
        if record.status != "ok":
            return
        self._finished += 1
        if not record.unusable and metrics.within(record, self._budget) is not False:
            self._good += 1

    def include(self, other: "Flow") -> None:
        """Takes in another run's, as if that had followed this."""
        self._finished += other._finished
        self._good += other._good
        self._tokens += other._tokens
        self._closed_ns += other._time_ns

    @property
    def _time_ns(self) -> int:
        return self._closed_ns + (0 if self._from_ns is None else self._until_ns - self._from_ns)

    def _per_s(self, count: int) -> float | None:
        return count * SECOND / self._time_ns if self._time_ns > 0 else None

    @property
    def requests_per_s(self) -> float | None:
        return self._per_s(self._finished)

    @property
    def output_tokens_per_s(self) -> float | None:
        return self._per_s(self._tokens)

    @property
    def goodput_per_s(self) -> float | None:
        return self._per_s(self._good)
