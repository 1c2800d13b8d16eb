"""When the app draws: steadily while anything moves, and not at all otherwise."""

from collections.abc import Callable

from textual.message_pump import MessagePump

from ttft_tui.core.units import SECOND
from ttft_tui.ui.app_clock import AppClock, Ticker

FRAME_S = 1 / 30
# Frames drawn after the last change, which let layout and late events settle.
COAST_FRAMES = 6
# After this long without a frame, a key cannot put the next one off.
OVERDUE_NS = 2 * FRAME_S * SECOND


class Frames:
    def __init__(self, clock: AppClock) -> None:
        self._clock = clock
        self._ticker: Ticker | None = None
        self._left = 0
        self._last_ns = 0

    def start(self, owner: MessagePump, on_frame: Callable[[], None]) -> None:
        def tick() -> None:
            self._last_ns = self._clock.now_ns()
            on_frame()

        self._ticker = self._clock.every(FRAME_S, owner, tick)

    @property
    def started(self) -> bool:
        return self._ticker is not None

    @property
    def wanted(self) -> bool:
        """Whether anything has changed within the last few frames."""
        return self._left > 0

    def count(self, moving: bool) -> None:
        """Notes a frame, and whether anything moved in it."""
        self._left = COAST_FRAMES if moving else self._left - 1

    def wake(self) -> None:
        self._left = COAST_FRAMES
        if self._ticker:
            self._ticker.resume()

    def sleep(self) -> None:
        if self._ticker:
            self._ticker.pause()

    def put_off(self) -> None:
        """Makes the next frame wait a whole interval, unless it is overdue."""
        overdue = self._clock.now_ns() - self._last_ns >= OVERDUE_NS
        if self._ticker and self.wanted and not overdue:
            self._ticker.reset()
