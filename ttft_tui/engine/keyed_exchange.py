"""One request whose key comes from a command. It waits for a good key, and is sent once more if its key had lapsed."""

import contextlib
from collections.abc import Iterator

from ttft_tui.core.issued_key import KEY_REFUSALS, KeyCommandError
from ttft_tui.engine.context import Context
from ttft_tui.engine.exchange import Exchange
from ttft_tui.engine.overrun import Overrun
from ttft_tui.engine.renewal import Keeper
from ttft_tui.net.channel import Channel
from ttft_tui.recording.recorder import Recorder


class KeyedExchange:
    """It stands in for an `Exchange`. Neither the wait for a key nor the try with a lapsed one is on the record."""

    def __init__(
        self, channel: Channel, recorder: Recorder, context: Context, overrun: Overrun, keeper: Keeper
    ) -> None:
        self.ending: BaseException | None = None
        self._channel = channel
        self._recorder = recorder
        self._context = context
        self._overrun = overrun
        self._keeper = keeper

    async def run(self, body: bytes) -> None:
        """Only its own cancelling gets through."""
        with contextlib.suppress(KeyCommandError):  # it is the request's `ending`
            await self._send_with_a_good_key(body)

    async def _send_with_a_good_key(self, body: bytes) -> None:
        keeper = self._keeper
        if keeper.is_stale:
            with self._off_the_record():
                await keeper.renew()
            self._recorder.start_over()
        keeper.renew_if_due()

        sent_key = keeper.key
        if await self._key_is_taken(body):
            return
        with self._off_the_record():
            if not await keeper.replace(sent_key):
                return
        self._recorder.start_over()
        if not await self._key_is_taken(body):
            with self._off_the_record():
                keeper.note_refusal()

    async def _key_is_taken(self, body: bytes) -> bool:
        """Sends the request. False only if the server refused its key."""
        exchange = Exchange(self._channel, self._recorder, self._context, self._overrun)
        try:
            await exchange.run(body)
        finally:
            self.ending = exchange.ending
        if self._recorder.record.chunks:
            self._keeper.note_acceptance()
        return self._recorder.record.http_status not in KEY_REFUSALS

    @contextlib.contextmanager
    def _off_the_record(self) -> Iterator[None]:
        """What goes wrong in here ends the request, which then holds nothing against the server."""
        try:
            yield
        except BaseException as error:
            self._recorder.start_over()
            self.ending = error
            raise
