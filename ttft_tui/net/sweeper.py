"""One selector over every socket. A sweep only reads and stamps, and the packets are parsed afterwards.

Parsing can fall behind by seconds without moving a stamp, because a sweep that is due goes first: between any two
packets, and from every call into the network. Packets go straight to their reader, so no task wakes for a token.
"""

import asyncio
import contextlib
import selectors
import socket
from collections import deque
from collections.abc import Callable, Iterator

from ttft_tui.core.limits import MIB
from ttft_tui.core.units import MS, SECOND, clock_ns
from ttft_tui.net.stamps import DOUBT_NS, Packet, Stamps

# A socket with this much unparsed is left unread until that is done.
BACKLOG_BYTES = 4 * MIB
SWEEP_EVERY_NS = MS
# Without the kernel's stamps, the time between sweeps is the clock's error.
PORTABLE_EVERY_NS = MS // 10
HEARTBEAT_NS = 2 * MS
# Waking for a packet costs more than parsing it. With this many requests open, packets that the kernel has stamped
# are left for the next sweep.
CROWD = 64
# How long parsing may go on before timers and new requests get a turn.
TURN_NS = MS

Reader = Callable[[Packet], None]


class Inbox:
    """What has arrived on one socket and is not yet parsed. Packets wait here while there is no `reader`."""

    __slots__ = ("full_since", "packets", "reader", "size", "sock")

    def __init__(self, sock: socket.socket) -> None:
        self.sock = sock
        self.packets: deque[Packet] = deque()
        self.size = 0
        self.full_since: int | None = None
        self.reader: Reader | None = None


class Sweeper:
    def __init__(self) -> None:
        self.stamps = Stamps()
        self._loop = asyncio.get_running_loop()
        self._selector = selectors.DefaultSelector()
        self._sockets = 0
        self._every_ns = SWEEP_EVERY_NS if self.stamps.kernel else PORTABLE_EVERY_NS
        self._swept_ns = clock_ns()
        self._unparsed: deque[Inbox] = deque()
        self._delivery: asyncio.Handle | None = None
        self._open_requests = 0
        self._handshakes = 0
        self._heartbeat: asyncio.TimerHandle | None = None
        self._beat_due_ns = clock_ns()
        self._held_up_ns = 0
        self._crowded = False
        # Windows' selector cannot itself be waited on, so there the loop watches each socket.
        self._own_fd: int | None = self._selector.fileno() if hasattr(self._selector, "fileno") else None
        if self._own_fd is not None:
            self._loop.add_reader(self._own_fd, self._sweep_and_deliver)

    def adopt(self, sock: socket.socket) -> Inbox:
        self.stamps.prepare(sock)
        inbox = Inbox(sock)
        self._watch(inbox)
        return inbox

    def forget(self, inbox: Inbox) -> None:
        try:
            self._selector.unregister(inbox.sock)
        except (KeyError, ValueError):  # it was full, or had ended
            return
        self._sockets -= 1
        if self._own_fd is None:
            self._loop.remove_reader(inbox.sock)

    def listen(self, inbox: Inbox, reader: Reader | None) -> None:
        """Gives the inbox's packets to this reader from now on, which must not raise."""
        inbox.reader = reader
        if reader and inbox.packets:
            self._unparsed.append(inbox)
            self._deliver_soon()

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        """Sweeps on a timer while a request is open, so that a long gap means we were held up."""
        self._open_requests += 1
        if self._heartbeat is None:
            self._beat_due_ns = clock_ns()
            self._heartbeat = self._loop.call_later(0, self._beat)
            self.sweep()
        try:
            yield
        finally:
            self._open_requests -= 1

    @contextlib.contextmanager
    def hurrying(self) -> Iterator[None]:
        """Wakes for every packet, as a handshake takes longer by any delay in answering."""
        self._handshakes += 1
        self._choose_how_to_wake()
        try:
            yield
        finally:
            self._handshakes -= 1

    def held_up_since(self, at_ns: int) -> bool:
        """Whether the loop has kept work waiting. That moves no stamp, but it does slow a handshake."""
        self._note_delay()
        return self._held_up_ns > at_ns + DOUBT_NS

    def keep_up(self) -> None:
        """Sweeps if one is due. Call it around any work that may take long."""
        if clock_ns() - self._swept_ns >= self._every_ns:
            self.sweep()

    def sweep(self) -> None:
        self._read_all()
        self._deliver_soon()

    def close(self) -> None:
        if self._own_fd is not None:
            self._loop.remove_reader(self._own_fd)
        for handle in (self._heartbeat, self._delivery):
            if handle:
                handle.cancel()
        self._selector.close()
        self.stamps.close()

    def _watch(self, inbox: Inbox) -> None:
        self._selector.register(inbox.sock, selectors.EVENT_READ, inbox)
        self._sockets += 1
        if self._own_fd is None:
            self._loop.add_reader(inbox.sock, self._sweep_and_deliver)

    def _beat(self) -> None:
        self._note_delay()
        self._choose_how_to_wake()
        interval_ns = SWEEP_EVERY_NS if self._crowded else HEARTBEAT_NS
        self._beat_due_ns = clock_ns() + interval_ns
        self._heartbeat = self._loop.call_later(interval_ns / SECOND, self._beat) if self._open_requests else None
        self._sweep_and_deliver()

    def _choose_how_to_wake(self) -> None:
        crowded = self.stamps.kernel and self._open_requests >= CROWD and not self._handshakes
        if crowded == self._crowded or self._own_fd is None:
            return
        self._crowded = crowded
        if crowded:
            self._loop.remove_reader(self._own_fd)
        else:
            self._loop.add_reader(self._own_fd, self._sweep_and_deliver)

    def _note_delay(self) -> None:
        now_ns = clock_ns()
        if now_ns - self._beat_due_ns > DOUBT_NS:
            self._held_up_ns = now_ns

    def _sweep_and_deliver(self) -> None:
        self._read_all()
        if self._delivery is None:
            self._deliver()

    def _read_all(self) -> None:
        empty_at = self._swept_ns
        self._swept_ns = clock_ns()
        if not self._sockets:  # Windows refuses to select on nothing
            return
        ready = self._selector.select(0)
        ready_at = clock_ns()
        self.stamps.compare_clocks()
        for key, _ in ready:
            inbox: Inbox = key.data
            packet = self.stamps.receive(inbox.sock, inbox.full_since or empty_at, ready_at)
            if packet is None:
                continue
            if not inbox.packets:
                self._unparsed.append(inbox)
            inbox.packets.append(packet)
            inbox.size += len(packet.data)
            inbox.full_since = packet.at_ns if inbox.size >= BACKLOG_BYTES else None
            if inbox.full_since or not packet.data:
                self.forget(inbox)

    def _deliver_soon(self) -> None:
        if self._unparsed and self._delivery is None:
            self._delivery = self._loop.call_soon(self._deliver)

    def _deliver(self) -> None:
        """A packet from each inbox in turn, so that a flood on one socket starves no other."""
        self._delivery = None
        now_ns = clock_ns()
        turn_ends_ns = now_ns + TURN_NS
        while self._unparsed and now_ns < turn_ends_ns:
            inbox = self._unparsed.popleft()
            if inbox.reader is None or not inbox.packets:
                continue
            packet = inbox.packets.popleft()
            inbox.size -= len(packet.data)
            if inbox.packets:
                self._unparsed.append(inbox)
            elif inbox.full_since:
                self._watch(inbox)
            inbox.reader(packet)
            now_ns = clock_ns()
            if now_ns - self._swept_ns >= self._every_ns:
                self._read_all()
        self._deliver_soon()
