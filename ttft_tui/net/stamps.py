"""When bytes left and arrived: by the kernel on Linux, and elsewhere by reading the clock beside the call."""

import contextlib
import errno
import os
import socket
import struct
import sys
import time
from typing import Final, NamedTuple

from ttft_tui.core.packet import Packet
from ttft_tui.core.units import MS, SECOND, clock_ns

READ_BYTES = 1 << 16
# The kernel stamps a write's last byte. Up to this size, that leaves in one burst with the first.
BURST_BYTES = 8192
# The longest that a packet may take from its stamp to its socket.
IN_THE_KERNEL_NS = 100 * MS
# Reading two clocks takes longer than this only if we lost the core in between.
INTERRUPTED_NS = MS // 20

# Linux; the socket module has no names for these.
SO_TIMESTAMPNS = 35
SO_TIMESTAMPING = 37
WITHOUT_PAYLOAD = 1 << 11  # SOF_TIMESTAMPING_OPT_TSONLY
STAMP_THIS_WRITE = [(socket.SOL_SOCKET, SO_TIMESTAMPING, struct.pack("I", 1 << 8))]  # SOF_TIMESTAMPING_TX_SCHED
TIMESPEC = struct.Struct("@ll")
# Room for what the kernel notes about a read, and about a write.
READ_NOTES_BYTES = 64
WRITE_NOTES_BYTES = 256
# A note is a level, a kind and its data. The first is the stamp.
NOTE_DATA: Final = 2


class Departure(NamedTuple):
    """How many bytes a write took, when the first left, and how much later than that it could have been."""

    size: int
    at_ns: int
    doubt_ns: int


def _wall_clock_lead() -> int:
    """How far Unix time, in which the kernel stamps, is ahead of our steady clock."""
    before = clock_ns()
    lead = time.time_ns() - before
    if clock_ns() - before > INTERRUPTED_NS:
        before = clock_ns()
        lead = time.time_ns() - before
    return lead


def _left_at(sock: socket.socket, not_before_ns: int) -> int | None:
    """The kernel's stamp on the last write. One that cannot be true means that the wall clock was stepped."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, IndexError, struct.error):
            _, notes, _, _ = sock.recvmsg(0, WRITE_NOTES_BYTES, socket.MSG_ERRQUEUE)
            seconds, nanos = TIMESPEC.unpack(notes[0][NOTE_DATA])
            at_ns: int = seconds * SECOND + nanos - _wall_clock_lead()
            if not_before_ns <= at_ns <= clock_ns():
                return at_ns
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
        self._lead_ns = _wall_clock_lead()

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
        before_ns = clock_ns()
        try:
            size = self._write(sock, data)
        except BlockingIOError:
            size = 0
        after_ns = clock_ns()
        left_ns = _left_at(sock, before_ns) if self._writes else None
        if left_ns is None:
            return Departure(size, before_ns, doubt_ns=after_ns - before_ns)
        if size > BURST_BYTES:
            return Departure(size, before_ns, doubt_ns=left_ns - before_ns)
        return Departure(size, left_ns, doubt_ns=0)

    def compare_clocks(self) -> None:
        """Call it before each batch of reads, as the wall clock may be adjusted at any time."""
        self._lead_ns = _wall_clock_lead()

    def receive(self, sock: socket.socket, empty_at: int, ready_at: int) -> Packet | None:
        """One read of a socket that was empty at one time, and was seen to be ready at another."""
        try:
            if sys.platform == "linux" and self.kernel:
                data, notes, _, _ = sock.recvmsg(READ_BYTES, READ_NOTES_BYTES)
                if notes:
                    seconds, nanos = TIMESPEC.unpack(notes[0][NOTE_DATA])
                    at_ns = seconds * SECOND + nanos - self._lead_ns
                    if empty_at <= at_ns <= ready_at:
                        return Packet(data, at_ns, at_ns - empty_at, by_kernel=True)
                    # It came during a sweep, unless the wall clock was stepped.
                    if empty_at - IN_THE_KERNEL_NS <= at_ns <= clock_ns():
                        return Packet(data, at_ns, max(0, at_ns - empty_at), by_kernel=True)
            else:
                data = sock.recv(READ_BYTES)
        except (BlockingIOError, InterruptedError):
            if self._writes:
                _left_at(sock, 0)  # a long write's stamp comes late, and keeps the socket ready until it is taken
            return None
        except struct.error:
            pass  # a note that is no stamp
        except OSError as error:
            return Packet(b"", clock_ns(), error=error)
        return Packet(data, ready_at, doubt_ns=clock_ns() - empty_at)

    def close(self) -> None:
        self._keep_stamping.close()
