"""A track's ledger at any instant of a replay, as the live run had it."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

from ttft_tui.core.allotment import Allotment
from ttft_tui.core.record import Record
from ttft_tui.figures.ledger import Ledger
from ttft_tui.figures.shortfalls import FINISHED
from ttft_tui.replay.rewinding import Rewinder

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


class Bookkeeper(Rewinder[_Place]):
    """`records` are whole turns, in the order that they end and as they were recorded."""

    def __init__(self, intent: Intent, records: list[Record]) -> None:
        self._intent = intent
        self._allotments = sorted(intent.allotments, key=lambda allotment: allotment.from_round)
        self._ledger = Ledger(every_ns=intent.every_ns)
        self._allotted = 0
        super().__init__(records, every=REQUESTS_PER_COPY)

    def after(self, count: int) -> Ledger:
        """While the run goes on, once this many requests have ended. The next call may change the same ledger."""
        self._wind_to(count)
        return self._ledger

    @cached_property
    def at_the_end(self) -> Ledger:
        ledger = deepcopy(self.after(len(self._turns)))
        for allotment in self._allotments[self._allotted :]:
            ledger.allot(allotment)
        ledger.ending = self._intent.ending
        return ledger

    def _mark(self) -> _Place:
        return _Place(deepcopy(self._ledger), self._allotted)

    def _return_to(self, mark: _Place) -> None:
        self._ledger = deepcopy(mark.ledger)
        self._allotted = mark.allotted

    def _add(self, turn: Record) -> None:
        """A run that was extended learns so with the first of its extra requests."""
        for allotment in self._allotments[self._allotted :]:
            if allotment.from_round > max(1, turn.round):
                break
            self._ledger.allot(allotment)
            self._allotted += 1
        self._ledger.add(turn)
