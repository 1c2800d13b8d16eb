"""Figures that can only be added to, as they stood after any number of turns."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ttft_tui.core.record import Record

Mark = TypeVar("Mark")


class Rewinder(ABC, Generic[Mark]):
    """A turn cannot be taken out again, so going back starts from a mark. One is kept after every so many turns."""

    def __init__(self, turns: list[Record], every: int) -> None:
        self._turns = turns
        self._every = every
        self._marks = [self._mark()]
        self._added = 0

    @abstractmethod
    def _add(self, turn: Record) -> None: ...

    @abstractmethod
    def _mark(self) -> Mark: ...

    @abstractmethod
    def _return_to(self, mark: Mark) -> None: ...

    def _wind_to(self, count: int) -> None:
        nearest = min(count // self._every, len(self._marks) - 1)
        goes_back = count < self._added
        mark_is_further_on = nearest * self._every > self._added
        if goes_back or mark_is_further_on:
            self._return_to(self._marks[nearest])
            self._added = nearest * self._every
        for turn in self._turns[self._added : count]:
            self._add(turn)
            self._added += 1
            if self._added == len(self._marks) * self._every:
                self._marks.append(self._mark())
