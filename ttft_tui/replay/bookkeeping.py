"""A track's ledger at any instant of a replay, as the live run had it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

from ttft_tui.core.allotment import Allotment
from ttft_tui.core.record import Record
from ttft_tui.figures.ledger import Ledger
from ttft_tui.figures.shortfalls import FINISHED

# A ledger cannot be undone, so going back starts from a copy. One is kept after every so many requests.
REQUESTS_PER_COPY = 1024


class Intent(NamedTuple):
    """What a recording says of one target besides its requests: their plan or interval, and how the run ended."""

    allotments: Sequence[Allotment] = ()
    every_ns: int | None = None
    ending: str = FINISHED


class _Place(NamedTuple):
    """A ledger, and how many of the allotments are in it."""

    ledger: Ledger
    allotted: int


class Bookkeeper:
    """`records` are whole turns, in the order that they end and as they were recorded."""

    def __init__(self, intent: Intent, records: list[Record]) -> None:
        self._intent = intent
        self._records = records
        self._allotments = sorted(intent.allotments, key=lambda allotment: allotment.from_round)
        self._copies = [_Place(Ledger(every_ns=intent.every_ns), allotted=0)]
        self._restore(0)

    def after(self, count: int) -> Ledger:
        """While the run goes on, once this many requests have ended. The next call may change the same ledger."""
        nearest = min(count // REQUESTS_PER_COPY, len(self._copies) - 1)
        goes_back = count < self._count
        copy_is_further_on = nearest * REQUESTS_PER_COPY > self._count
        if goes_back or copy_is_further_on:
            self._restore(nearest)
        for record in self._records[self._count : count]:
            self._add(record)
        return self._ledger

    @cached_property
    def at_the_end(self) -> Ledger:
        ledger = deepcopy(self.after(len(self._records)))
        for allotment in self._allotments[self._allotted :]:
            ledger.allot(allotment)
        ledger.ending = self._intent.ending
        return ledger

    def _restore(self, number: int) -> None:
        place = self._copies[number]
        self._ledger = deepcopy(place.ledger)
        self._allotted = place.allotted
        self._count = number * REQUESTS_PER_COPY

    def _add(self, record: Record) -> None:
        """A run that was extended learns so with the first of its extra requests."""
        for allotment in self._allotments[self._allotted :]:
            if allotment.from_round > max(1, record.round):
                break
            self._ledger.allot(allotment)
            self._allotted += 1
        self._ledger.add(record)
        self._count += 1
        if self._count == len(self._copies) * REQUESTS_PER_COPY:
            self._copies.append(_Place(deepcopy(self._ledger), self._allotted))
