"""One request: a channel, a recorder, and the deadlines that end it if the server does not."""

import asyncio

from ttft_tui.core.units import MS, SECOND
from ttft_tui.engine.context import Context
from ttft_tui.engine.overrun import Overrun
from ttft_tui.net.channel import NETWORK_ERRORS, Channel
from ttft_tui.recording.outcome import Silence
from ttft_tui.recording.recorder import Recorder

# How long to wait for the end of a body once we know all that it has to say.
DRAIN_NS = SECOND // 2


class Exchange:
    """`ending` is what cut the response off, if anything did."""

    def __init__(self, channel: Channel, recorder: Recorder, context: Context, overrun: Overrun) -> None:
        self.ending: BaseException | None = None
        self._channel = channel
        self._recorder = recorder
        self._context = context
        self._overrun = overrun
        self._timeout_ns = context.plan.info.settings.timeout_ns
        self._limit = asyncio.timeout(None)
        self._drain_until_ns: int | None = None

    async def run(self, body: bytes) -> None:
        """Only its own cancelling gets through."""
        watchdog = self._context.watchdog
        self._recorder.on_settled = self._start_draining
        try:
            async with self._limit:
                watchdog.call(self._check_time, self._recorder.heard_ns + self._timeout_ns)
                await self._channel.post(body, self._recorder)
        except (*NETWORK_ERRORS, MemoryError) as error:
            self.ending = self._why_time_ran_out() if self._limit.expired() else error
        except BaseException as error:
            self.ending = error
            raise
        finally:
            watchdog.forget(self._check_time)
            self._recorder.on_settled = None  # or this cycle would hold the reply until a rare full collection

    def _why_time_ran_out(self) -> Exception:
        has_said_all = self._drain_until_ns is not None
        runaway = None if has_said_all else self._overrun.as_ending()
        return runaway or Silence(self._timeout_ns)

    def _start_draining(self) -> None:
        self._drain_until_ns = self._context.clock.now_ns() + DRAIN_NS
        self._context.watchdog.call(self._check_time, self._drain_until_ns)

    def _check_time(self, now_ns: int) -> int | None:
        """Each token moves the deadline. Finding that out when it is due is far cheaper than moving a timer."""
        deadline_ns = self._drain_until_ns
        if deadline_ns is None:
            deadline_ns = self._overrun.headway_ns() + self._timeout_ns
        if now_ns < deadline_ns:
            return deadline_ns
        if self._channel.has_unparsed(before_ns=deadline_ns):
            return now_ns + MS
        if not self._limit.expired():
            self._limit.reschedule(0)
        return None
