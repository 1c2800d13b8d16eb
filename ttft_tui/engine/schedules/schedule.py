"""What every schedule is given, and does."""

import random
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ttft_tui.core.plan import Case


class Work(NamedTuple):
    """Each case once for each pick of its prompts or conversations. The `seed` gives every target the same order."""

    cases: list[Case]
    picks: range
    seed: float
    is_last: bool = True

    @property
    def size(self) -> int:
        return len(self.cases) * len(self.picks)

    @property
    def rounds(self) -> int:
        return sum(case.rounds(self.picks) for case in self.cases)

    def shuffled(self) -> Iterator[tuple[Case, int]]:
        """Each case with its pick. Cases alternate, so that a slow minute falls on all alike."""
        chance = random.Random(self.seed)
        for pick in self.picks:
            for case in chance.sample(self.cases, len(self.cases)):
                yield case, pick


class Schedule(Protocol):
    async def run(self, work: Work) -> None:
        """Returns when the next stage may begin."""
