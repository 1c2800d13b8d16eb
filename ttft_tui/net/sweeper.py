"""One selector over every socket. A sweep only reads, stamps and decrypts, and the packets are parsed afterwards.

Parsing can fall behind by seconds without moving a stamp, because a sweep that is due goes first: between any two
batches of packets, and from every call into the network. They go straight to their reader, and wake no task.
"""

import asyncio
import contextlib
import socket
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.core.limits import MIB
from ttft_tui.core.packet import DOUBT_NS
from ttft_tui.core.units import MS, SECOND, clock_ns
from ttft_tui.net.inbox import Inbox, Reader
from ttft_tui.net.poller import Poller
from ttft_tui.net.stamps import Stamps

# A socket with this much unparsed is left unread until that is done.
BACKLOG_BYTES = 4 * MIB
# More than any model streams in PUT_OFF_NS.
FLOOD_BYTES = MIB
SWEEP_EVERY_NS = MS
# Without the kernel's stamps, the time between sweeps is the clock's error.
PORTABLE_EVERY_NS = MS // 10
HEARTBEAT_NS = 2 * MS
# With this many requests open, two things save CPU. Waking for a packet costs more than parsing it, so packets are
# left for the next sweep. And a stream's tokens are parsed together, once in PUT_OFF_NS, as its parser has left the
# CPU's caches by the time that the next one comes.
CROWD = 64
PUT_OFF_NS = SECOND
# A batch of this size is parsed in well under the time between sweeps.
BATCH_BYTES = 1 << 14
# How long parsing may go on before timers and new requests get a turn.
TURN_NS = MS


class _PutOff(NamedTuple):
    inbox: Inbox
    until_ns: int


class Sweeper:
    """Unless it `may_nap`, every packet wakes it however many requests are open, as someone is waiting for them."""

    def __init__(self, may_nap: bool = True) -> None:
        self._may_nap = may_nap
        self.stamps = Stamps()
        self._loop = asyncio.get_running_loop()
        self._poller = Poller()
        self._every_ns = SWEEP_EVERY_NS if self.stamps.kernel else PORTABLE_EVERY_NS
        self._swept_ns = clock_ns()
        self._unparsed: deque[Inbox] = deque()
        self._put_off: deque[_PutOff] = deque()
        self._delivery: asyncio.Handle | None = None
        self._open_requests = 0
        self._handshakes = 0
        self._heartbeat: asyncio.TimerHandle | None = None
        self._beat_due_ns = clock_ns()
        self._held_up_ns = 0
        self._napping = False
        if self._poller.fd is not None:
            self._loop.add_reader(self._poller.fd, self._sweep_and_deliver)

    def adopt(self, sock: socket.socket) -> Inbox:
        self.stamps.prepare(sock)
        inbox = Inbox(sock)
        self._watch(inbox)
        return inbox

    def forget(self, inbox: Inbox) -> None:
        was_watched = self._poller.remove(inbox)
        if was_watched and self._poller.fd is None:
            self._loop.remove_reader(inbox.sock)

    def listen(self, inbox: Inbox, reader: Reader | None, patient_endings: tuple[bytes, ...] = ()) -> None:
        """Gives the inbox's packets to this reader from now on, which must not raise."""
        inbox.reader = reader
        inbox.patient_endings = patient_endings
        if reader and inbox.packets:
            self._queue(inbox)
            self._deliver_soon()

    def catch_up(self, inbox: Inbox) -> None:
        """Parses what waits at once, for a request at its deadline or its end. A flood would take too long."""
        while inbox.reader and inbox.packets and inbox.size < FLOOD_BYTES:
            self._deliver_from(inbox)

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
        if self._poller.fd is not None:
            self._loop.remove_reader(self._poller.fd)
        for handle in (self._heartbeat, self._delivery):
            if handle:
                handle.cancel()
        self._poller.close()
        self.stamps.close()

    @property
    def _crowded(self) -> bool:
        """Never without the kernel's stamps, where any delay in sweeping is the clock's error."""
        return self._may_nap and self.stamps.kernel and self._open_requests >= CROWD

    def _watch(self, inbox: Inbox) -> None:
        self._poller.add(inbox)
        if self._poller.fd is None:  # so the loop must watch each socket
            self._loop.add_reader(inbox.sock, self._sweep_and_deliver)

    def _beat(self) -> None:
        self._note_delay()
        self._choose_how_to_wake()
        interval_ns = SWEEP_EVERY_NS if self._napping else HEARTBEAT_NS
        self._beat_due_ns = clock_ns() + interval_ns
        self._heartbeat = self._loop.call_later(interval_ns / SECOND, self._beat) if self._open_requests else None
        self._sweep_and_deliver()

    def _choose_how_to_wake(self) -> None:
        napping = self._crowded and not self._handshakes
        if napping == self._napping or self._poller.fd is None:
            return
        self._napping = napping
        if napping:
            self._loop.remove_reader(self._poller.fd)
        else:
            self._loop.add_reader(self._poller.fd, self._sweep_and_deliver)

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
        ready = self._poller.ready()
        if not ready:
            return
        ready_at = clock_ns()
        self.stamps.compare_clocks()
        receive = self.stamps.receive
        crowded = self._crowded
        for inbox in ready:
            packet = receive(inbox.sock, inbox.full_since or empty_at, ready_at)
            if packet is None:
                continue
            if not packet.data:
                self.forget(inbox)
            if inbox.layers:
                inbox.put_decrypted(packet, inbox.layers)
            else:
                inbox.put(packet)
            inbox.full_since = None
            if inbox.size >= BACKLOG_BYTES:
                inbox.full_since = packet.at_ns
                self.forget(inbox)
                self._queue(inbox)
            elif not (crowded and packet.data.endswith(inbox.patient_endings)):
                self._queue(inbox)
            elif not inbox.put_off:
                inbox.put_off = True
                self._put_off.append(_PutOff(inbox, ready_at + PUT_OFF_NS))

    def _queue(self, inbox: Inbox) -> None:
        if not inbox.queued:
            inbox.queued = True
            self._unparsed.append(inbox)

    def _next_to_parse(self) -> Inbox | None:
        """What was put off comes last, as a request may be waiting for the rest."""
        if self._unparsed:
            inbox = self._unparsed.popleft()
            inbox.queued = False
            return inbox
        if self._put_off and self._put_off[0].until_ns <= self._swept_ns:
            inbox = self._put_off.popleft().inbox
            inbox.put_off = False
            return inbox
        return None

    def _deliver_soon(self) -> None:
        if self._unparsed and self._delivery is None:
            self._delivery = self._loop.call_soon(self._deliver)

    def _deliver(self) -> None:
        """A batch from each inbox in turn, so that a flood on one socket starves no other."""
        self._delivery = None
        turn_ends_ns = clock_ns() + TURN_NS
        while inbox := self._next_to_parse():
            self._deliver_from(inbox)
            now_ns = clock_ns()
            if now_ns - self._swept_ns >= self._every_ns:
                self._read_all()
            if now_ns >= turn_ends_ns:
                self._delivery = self._loop.call_soon(self._deliver)
                return

    def _deliver_from(self, inbox: Inbox) -> None:
        if inbox.reader is None or not inbox.packets:
            return
        batch = inbox.take(BATCH_BYTES)
        if inbox.packets:
            self._queue(inbox)
        elif inbox.full_since:
            self._watch(inbox)
        inbox.reader(batch)
