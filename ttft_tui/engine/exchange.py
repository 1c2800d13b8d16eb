"""One request: a channel, a recorder, and the deadlines that end it if the server does not."""

import asyncio

from ttft_tui.core.clock import Clock
from ttft_tui.core.units import MS, SECOND
from ttft_tui.net.channel import NETWORK_ERRORS, Channel
from ttft_tui.recording.outcome import Silence
from ttft_tui.recording.recorder import Recorder

# How long to wait for the end of a body once we know all that it has to say.
DRAIN_NS = SECOND // 2


class Exchange:
    """`ending` is what cut the response off, if anything did."""

    def __init__(self, channel: Channel, recorder: Recorder, clock: Clock, timeout_ns: int) -> None:
        self.ending: BaseException | None = None
        self._channel = channel
        self._recorder = recorder
        self._clock = clock
        self._timeout_ns = timeout_ns
        self._limit = asyncio.timeout(None)
        self._watchdog: asyncio.TimerHandle | None = None
        self._drain_until_ns: int | None = None

    async def run(self, body: bytes) -> None:
        """Only its own cancelling gets through."""
        self._recorder.on_settled = self._start_draining
        try:
            async with self._limit:
                self._look_again_in(self._timeout_ns)
                await self._channel.post(body, self._recorder)
        except NETWORK_ERRORS as error:
            self.ending = Silence(self._timeout_ns) if self._limit.expired() else error
        except BaseException as error:
            self.ending = error
            raise
        finally:
            if self._watchdog:
                self._watchdog.cancel()
            self._recorder.on_settled = None  # or this cycle would hold the reply until a rare full collection

    def _start_draining(self) -> None:
        self._drain_until_ns = self._clock.now_ns() + DRAIN_NS
        self._look_again_in(DRAIN_NS)

    def _look_again_in(self, delay_ns: int) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        self._watchdog = asyncio.get_running_loop().call_later(delay_ns / SECOND, self._check_time)

    def _check_time(self) -> None:
        """Looks when a deadline is due and finds the next, which is far cheaper than a new timer for each token."""
        deadline_ns = self._drain_until_ns or self._recorder.heard_ns + self._timeout_ns
        left_ns = deadline_ns - self._clock.now_ns()
        if left_ns > 0 or self._channel.has_unparsed(before_ns=deadline_ns):
            self._look_again_in(max(left_ns, MS))
        elif not self._limit.expired():
            self._limit.reschedule(0)
