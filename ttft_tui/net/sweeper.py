"""One selector over every socket, which only reads and stamps.

Parsing can fall behind by seconds without moving a stamp, because the sweep runs when the loop is
idle and also from every call into the network, whenever one is due.
"""

import asyncio
import contextlib
import selectors
import socket
from collections import deque
from collections.abc import Iterator

from ttft_tui.core.limits import MIB
from ttft_tui.core.units import MS, SECOND, clock_ns
from ttft_tui.net.stamps import DOUBT_NS, Packet, Stamps

BACKLOG_BYTES = 4 * MIB
SWEEP_EVERY_NS = MS
# Without the kernel's stamps, the time between sweeps is the clock's error.
PORTABLE_EVERY_NS = MS // 10
HEARTBEAT_NS = 2 * MS


class Inbox:
    """What has arrived on one socket and is not yet parsed."""

    def __init__(self, sock: socket.socket) -> None:
        self.sock = sock
        self.packets: deque[Packet] = deque()
        self.size = 0
        self.ended = False
        self.full_since: int | None = None
        self.waiter: asyncio.Future[None] | None = None


class Sweeper:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._selector = selectors.DefaultSelector()
        self._swept_ns = self._yielded_ns = self._beat_ns = clock_ns()
        self._held_up_ns = 0
        self._busy = 0
        self._heartbeat: asyncio.TimerHandle | None = None
        self.stamps = Stamps()
        self._every_ns = SWEEP_EVERY_NS if self.stamps.kernel else PORTABLE_EVERY_NS
        # Windows' selector cannot itself be waited on, so there the loop watches each socket.
        self._own_fd: int | None = getattr(self._selector, "fileno", lambda: None)()
        if self._own_fd is not None:
            self._loop.add_reader(self._own_fd, self.sweep)

    def adopt(self, sock: socket.socket) -> Inbox:
        self.stamps.prepare(sock)
        inbox = Inbox(sock)
        self._watch(inbox)
        return inbox

    def _watch(self, inbox: Inbox) -> None:
        self._selector.register(inbox.sock, selectors.EVENT_READ, inbox)
        if self._own_fd is None:
            self._loop.add_reader(inbox.sock, self.sweep)

    def forget(self, inbox: Inbox) -> None:
        with contextlib.suppress(KeyError, ValueError):
            self._selector.unregister(inbox.sock)
            if self._own_fd is None:
                self._loop.remove_reader(inbox.sock)

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        """Sweeps on a timer while a request is open, so that a long gap means we were held up."""
        self._busy += 1
        if self._heartbeat is None:
            self._beat_ns = clock_ns()
            self._beat()
        try:
            yield
        finally:
            self._busy -= 1

    def _beat(self) -> None:
        self.keep_up()
        self._note_delay()
        self._beat_ns = clock_ns() + HEARTBEAT_NS
        self._heartbeat = self._loop.call_later(HEARTBEAT_NS / SECOND, self._beat) if self._busy else None

    def _note_delay(self) -> None:
        if (now := clock_ns()) - self._beat_ns > DOUBT_NS:
            self._held_up_ns = now

    def held_up_since(self, at_ns: int) -> bool:
        """Whether the loop has kept work waiting. That moves no stamp, but it does slow a handshake."""
        self._note_delay()
        return self._held_up_ns > at_ns + DOUBT_NS

    def keep_up(self) -> None:
        if clock_ns() - self._swept_ns >= self._every_ns:
            self.sweep()

    def sweep(self) -> None:
        empty_at, self._swept_ns = self._swept_ns, clock_ns()
        if not self._selector.get_map():  # Windows refuses to select on nothing
            return
        ready, ready_at = self._selector.select(0), clock_ns()
        for key, _ in ready:
            inbox: Inbox = key.data
            packet = self.stamps.receive(inbox.sock, inbox.full_since or empty_at, ready_at)
            if packet is None:
                continue
            inbox.packets.append(packet)
            inbox.size += len(packet.data)
            inbox.ended = not packet.data
            inbox.full_since = packet.at_ns if inbox.size >= BACKLOG_BYTES else None
            if inbox.ended or inbox.full_since:
                self.forget(inbox)
            if inbox.waiter and not inbox.waiter.done():
                inbox.waiter.set_result(None)

    async def take(self, inbox: Inbox) -> Packet:
        self.keep_up()
        if inbox.packets and self._swept_ns - self._yielded_ns > 5 * MS:
            self._yielded_ns = self._swept_ns
            await asyncio.sleep(0)  # a flood on one socket must not starve timers and other streams
        while not inbox.packets:
            inbox.waiter = self._loop.create_future()
            await inbox.waiter
            self.keep_up()
        if not inbox.packets[0].data:
            return inbox.packets[0]
        packet = inbox.packets.popleft()
        inbox.size -= len(packet.data)
        if inbox.full_since and not inbox.packets:
            self._watch(inbox)
        return packet

    def close(self) -> None:
        if self._own_fd is not None:
            self._loop.remove_reader(self._own_fd)
        if self._heartbeat:
            self._heartbeat.cancel()
        self._selector.close()
        self.stamps.close()
