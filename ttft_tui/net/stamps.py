"""When bytes left and arrived: by the kernel on Linux, and elsewhere by reading the clock beside the call."""

import contextlib
import errno
import os
import socket
import struct
import sys
import time
from typing import NamedTuple

from ttft_tui.core.units import MS, SECOND, clock_ns

# A time that may be off by more than this marks its request with `client_lag`.
DOUBT_NS = 5 * MS
READ_BYTES = 1 << 16
# The kernel stamps a write's last byte. Up to this size, that leaves in one burst with the first.
BURST_BYTES = 8192

# Linux; the socket module has no names for these.
SO_TIMESTAMPNS, SO_TIMESTAMPING = 35, 37
WITHOUT_PAYLOAD = 1 << 11  # SOF_TIMESTAMPING_OPT_TSONLY
STAMP_THIS_WRITE = [(socket.SOL_SOCKET, SO_TIMESTAMPING, struct.pack("I", 1 << 8))]  # SOF_TIMESTAMPING_TX_SCHED
TIMESPEC = struct.Struct("@ll")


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


class Departure(NamedTuple):
    """How many bytes a write took, when the first left, and how much later than that it could have been."""

    size: int
    at_ns: int
    doubt_ns: int


def _on_our_clock(notes: list[tuple[int, int, bytes]], not_before_ns: int) -> int | None:
    """The kernel's stamp is wall-clock time. One that cannot be means that the clock was stepped."""
    if not notes or notes[0][1] != SO_TIMESTAMPNS or len(notes[0][2]) != TIMESPEC.size:
        return None
    now, wall = clock_ns(), time.time_ns()
    if clock_ns() - now > MS // 20:  # we were interrupted between the two readings
        now, wall = clock_ns(), time.time_ns()
    seconds, nanos = TIMESPEC.unpack(notes[0][2])
    at_ns: int = now - wall + seconds * SECOND + nanos
    return at_ns if not_before_ns <= at_ns <= now else None


def _left_at(sock: socket.socket, not_before_ns: int) -> int | None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return _on_our_clock(sock.recvmsg(0, 256, socket.MSG_ERRQUEUE)[1], not_before_ns)
    return None


def _ask(sock: socket.socket, option: int, value: int) -> bool:
    try:
        sock.setsockopt(socket.SOL_SOCKET, option, value)
    except OSError:
        return False
    return True


class Stamps:
    def __init__(self) -> None:
        # The kernel starts stamping a moment after the first socket asks, and stops with the last.
        self._keep_stamping = socket.socket()
        wanted = sys.platform == "linux" and os.environ.get("TTFT_TUI_CLOCK") != "portable"
        self.kernel = wanted and _ask(self._keep_stamping, SO_TIMESTAMPNS, 1)
        self._writes = self.kernel and _ask(self._keep_stamping, SO_TIMESTAMPING, WITHOUT_PAYLOAD)

    def prepare(self, sock: socket.socket) -> None:
        if self.kernel:
            _ask(sock, SO_TIMESTAMPNS, 1)
        if self._writes:
            _ask(sock, SO_TIMESTAMPING, WITHOUT_PAYLOAD)

    def _write(self, sock: socket.socket, data: bytes) -> int:
        if sys.platform == "linux" and self._writes:
            try:
                return sock.sendmsg([data], STAMP_THIS_WRITE)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOPROTOOPT, errno.EOPNOTSUPP):
                    raise
                self._writes = False  # a sandbox's kernel may take the option and then refuse its use
        return sock.send(data)

    def send(self, sock: socket.socket, data: bytes) -> Departure:
        """One write, which may not take it all."""
        size, before = 0, clock_ns()
        with contextlib.suppress(BlockingIOError):
            size = self._write(sock, data)
        after = clock_ns()
        left = _left_at(sock, before) if self._writes else None
        if left and size <= BURST_BYTES:
            return Departure(size, left, 0)
        return Departure(size, before, (left or after) - before)

    def receive(self, sock: socket.socket, empty_at: int, ready_at: int) -> Packet | None:
        """One read of a socket that was empty at one time, and was seen to be ready at another."""
        notes: list[tuple[int, int, bytes]] = []
        try:
            if sys.platform == "linux" and self.kernel:
                data, notes, _, _ = sock.recvmsg(READ_BYTES, 64)
            else:
                data = sock.recv(READ_BYTES)
        except (BlockingIOError, InterruptedError):
            if self._writes:
                _left_at(sock, 0)  # a long write's stamp comes late, and keeps the socket ready until it is taken
            return None
        except OSError as error:
            return Packet(b"", clock_ns(), error=error)
        if notes and (at_ns := _on_our_clock(notes, empty_at - 100 * MS)):
            return Packet(data, at_ns, max(0, at_ns - empty_at), True)
        return Packet(data, ready_at, clock_ns() - empty_at)

    def close(self) -> None:
        self._keep_stamping.close()
