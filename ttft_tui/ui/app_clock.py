"""The app's one source of time. Tests put one in its place that moves only when they move it."""

from collections.abc import Callable
from typing import Protocol

from textual.message_pump import MessagePump

from ttft_tui.core.units import clock_ns


class Ticker(Protocol):
    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def reset(self) -> None:
        """Starts the interval afresh."""


class AppClock:
    def now_ns(self) -> int:
        return clock_ns()

    def every(self, seconds: float, owner: MessagePump, callback: Callable[[], None]) -> Ticker:
        """Calls back at this interval for as long as the owner lives."""
        return owner.set_interval(seconds, callback)

    def real_seconds(self, seconds: float) -> float:
        """How long this much of the clock's time really takes, for what Textual times by itself."""
        return seconds
