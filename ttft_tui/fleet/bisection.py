"""Which level of load to try next: double it until the budget breaks, then halve the gap."""

# The search ends once the level that failed is within this share of the one that passed.
RESOLUTION = 0.07
# After so many levels lost to errors, with none surely kept, the errors may have nothing to do with the load.
LEVELS_WITH_ERRORS = 3


class Bisection:
    def __init__(self, up_to: int) -> None:
        self._up_to = up_to
        self._passed: set[int] = set()
        self._failed: set[int] = set()
        self._spoiled: set[int] = set()
        self._measured: set[int] = set()
        self._with_errors = 0

    @property
    def is_climbing(self) -> bool:
        return not self._failed

    @property
    def _ceiling(self) -> int:
        """The lowest level that has failed, or else the first that may not be tried."""
        return min(self._failed, default=self._up_to + 1)

    @property
    def highest_passed(self) -> int:
        return max((users for users in self._passed if users < self._ceiling), default=0)

    def note(self, users: int, passed: bool, measured: bool) -> None:
        """A level that was not `measured` only served as a step on the way up."""
        if passed:
            self._passed.add(users)
        else:
            self._failed.add(users)
        if measured:
            self._measured.add(users)

    def note_errors(self) -> None:
        self._with_errors += 1

    @property
    def _doubts_the_start(self) -> bool:
        one_is_untested = 1 not in self._measured and 1 not in self._spoiled
        has_sure_ground = bool(self._passed & self._measured)
        return self._with_errors >= LEVELS_WITH_ERRORS and one_is_untested and not has_sure_ground

    def spoil(self, users: int) -> None:
        """It told nothing, and its requests would taint a second try. A neighbour takes its place."""
        self._spoiled.add(users)
        self._passed.discard(users)

    def _new_level(self) -> int | None:
        low = self.highest_passed
        high = self._ceiling
        if self.is_climbing:
            wanted = min(max(1, 2 * low), self._up_to)
        elif high - low <= RESOLUTION * low:
            return None
        else:
            wanted = (low + high) // 2
        untried = [users for users in range(low + 1, high) if users not in self._spoiled]
        return min(untried, key=lambda users: abs(users - wanted), default=None)

    def next_level(self) -> int | None:
        """The answer must rest on a level that was measured in full. None once it does."""
        if self._doubts_the_start:
            return 1
        if users := self._new_level():
            return users
        low = self.highest_passed
        return low if low and low not in self._measured else None

    def is_a_step(self, users: int) -> bool:
        """Whether a few requests will do, as the search will go higher if they are in time."""
        return self.is_climbing and users < self._up_to and users not in self._passed
