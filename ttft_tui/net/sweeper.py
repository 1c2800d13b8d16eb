"""One selector over every socket, which only reads and stamps.

Parsing can fall behind by seconds without moving a stamp, because the sweep runs when the loop is
idle and also from every call into the network, whenever a millisecond has passed.
"""

import asyncio
import contextlib
import os
import selectors
import socket
import struct
import sys
import time
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.core.limits import MIB
from ttft_tui.core.units import MS, SECOND, clock_ns

SO_TIMESTAMPNS = 35  # Linux; the socket module has no name for it
TIMESPEC = struct.Struct("@ll")
READ_BYTES = 1 << 16
BACKLOG_BYTES = 4 * MIB
SWEEP_EVERY_NS = MS
HEARTBEAT_S = 0.002


class Packet(NamedTuple):
    """Bytes and when they arrived; no bytes means that the connection ended.

    Bytes that wait unread share the stamp of the last of them. `doubt_ns` is how much earlier the
    first could have come: the time since the socket was last known to be empty.
    """

    data: bytes
    at_ns: int
    doubt_ns: int = 0
    by_kernel: bool = False
    error: OSError | None = None


def kernel_stamps_wanted() -> bool:
    return sys.platform == "linux" and os.environ.get("TTFT_TUI_CLOCK") != "portable"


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
        self._swept_ns = self._yielded_ns = clock_ns()
        self._busy = 0
        self._heartbeat: asyncio.TimerHandle | None = None
        # The kernel starts stamping a moment after the first socket asks, and stops with the last.
        self._keep_stamping = socket.socket()
        self.kernel = kernel_stamps_wanted() and self._ask_for_stamps(self._keep_stamping)
        # Windows' selector cannot itself be waited on, so there the loop watches each socket.
        self._own_fd: int | None = getattr(self._selector, "fileno", lambda: None)()
        if self._own_fd is not None:
            self._loop.add_reader(self._own_fd, self.sweep)

    @staticmethod
    def _ask_for_stamps(sock: socket.socket) -> bool:
        try:
            sock.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        except OSError:
            return False
        return True

    def adopt(self, sock: socket.socket) -> Inbox:
        if self.kernel:
            self._ask_for_stamps(sock)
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
            self._beat()
        try:
            yield
        finally:
            self._busy -= 1

    def _beat(self) -> None:
        self.keep_up()
        self._heartbeat = self._loop.call_later(HEARTBEAT_S, self._beat) if self._busy else None

    def keep_up(self) -> None:
        if clock_ns() - self._swept_ns >= SWEEP_EVERY_NS:
            self.sweep()

    def sweep(self) -> None:
        empty_at, self._swept_ns = self._swept_ns, clock_ns()
        if not self._selector.get_map():  # Windows refuses to select on nothing
            return
        for key, _ in self._selector.select(0):
            inbox: Inbox = key.data
            packet = self._receive(inbox.sock, inbox.full_since or empty_at)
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

    def _receive(self, sock: socket.socket, empty_at: int) -> Packet | None:
        notes: list[tuple[int, int, bytes]] = []
        try:
            if sys.platform != "win32" and self.kernel:
                data, notes, _, _ = sock.recvmsg(READ_BYTES, 64)
            else:
                data = sock.recv(READ_BYTES)
        except (BlockingIOError, InterruptedError):
            return None
        except OSError as error:
            return Packet(b"", clock_ns(), error=error)
        now, wall = clock_ns(), time.time_ns()
        if notes and len(notes[0][2]) == TIMESPEC.size:
            if clock_ns() - now > MS // 20:  # we were interrupted between the two readings
                now, wall = clock_ns(), time.time_ns()
            seconds, nanos = TIMESPEC.unpack(notes[0][2])
            age = wall - (seconds * SECOND + nanos)
            # The kernel's stamp is wall-clock time. An age that cannot be means the clock was stepped.
            if 0 <= age <= now - empty_at + 100 * MS:
                return Packet(data, now - age, max(0, now - age - empty_at), by_kernel=True)
        return Packet(data, now, now - empty_at)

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
        self._keep_stamping.close()
