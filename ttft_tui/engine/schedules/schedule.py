"""What every schedule is given, and does."""

import random
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ttft_tui.core.plan import Case


class Work(NamedTuple):
    """Each case once for each turn. The `seed` gives every target the same order."""

    cases: list[Case]
    turns: range
    seed: float
    is_last: bool = True

    @property
    def size(self) -> int:
        return len(self.cases) * len(self.turns)

    def shuffled(self) -> Iterator[tuple[Case, int]]:
        """Each case with its turn. Cases alternate, so that a slow minute falls on all alike."""
        chance = random.Random(self.seed)
        for turn in self.turns:
            for case in chance.sample(self.cases, len(self.cases)):
                yield case, turn


class Schedule(Protocol):
    async def run(self, work: Work) -> None:
        """Returns when the next stage may begin."""
