"""One timer for the deadlines of all open requests. A timer each would slow every other timer of the loop."""

import asyncio
from collections.abc import Callable

from ttft_tui.core.clock import Clock
from ttft_tui.core.units import SECOND

# Is told the time, acts on a deadline that has passed, and returns when to be called again, if ever.
Check = Callable[[int], int | None]


class Watchdog:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._due_ns: dict[Check, int] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_ns = 0

    def call(self, check: Check, at_ns: int) -> None:
        self._due_ns[check] = at_ns
        if self._timer and self._timer_ns <= at_ns:
            return
        if self._timer:
            self._timer.cancel()
        self._timer_ns = at_ns
        self._timer = asyncio.get_running_loop().call_later((at_ns - self._clock.now_ns()) / SECOND, self._wake)

    def forget(self, check: Check) -> None:
        self._due_ns.pop(check, None)

    def _wake(self) -> None:
        self._timer = None
        now_ns = self._clock.now_ns()
        for check in [check for check, due_ns in self._due_ns.items() if due_ns <= now_ns]:
            next_ns = check(now_ns)
            if next_ns is None:
                self.forget(check)
            else:
                self._due_ns[check] = next_ns
        if self._due_ns:
            first = min(self._due_ns, key=self._due_ns.__getitem__)
            self.call(first, self._due_ns[first])
