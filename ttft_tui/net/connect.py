"""Finding a host and connecting to it, each timed."""

import asyncio
import contextlib
import errno
import os
import socket
import struct
import sys
from itertools import zip_longest
from typing import Any, NamedTuple

from ttft_tui.core.units import clock_ns
from ttft_tui.net.shortage import is_shortage

# How long an address gets before the next is tried beside it (RFC 8305).
NEXT_ADDRESS_S = 0.25
TCP_INFO = struct.Struct("=68xI28xI")  # tcpi_rtt, in microseconds, and tcpi_total_retrans
MICROSECOND = 1000


class Address(NamedTuple):
    family: int
    place: Any


class Connected(NamedTuple):
    sock: socket.socket
    took_ns: int


def _addresses(host: str, port: int, flags: int = 0) -> list[Address]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=flags)
    return [Address(family, place) for family, _, _, _, place in found]


def _look_up(host: str, port: int) -> tuple[list[Address], int]:
    began_ns = clock_ns()
    addresses = _addresses(host, port)
    return addresses, clock_ns() - began_ns


async def find(host: str, port: int) -> tuple[list[Address], int | None]:
    """The addresses, and the time that DNS took if it was needed."""
    try:
        return _addresses(host, port, socket.AI_NUMERICHOST), None
    except socket.gaierror:
        return await asyncio.to_thread(_look_up, host, port)


async def _connect(address: Address) -> Connected:
    sock = socket.socket(address.family, socket.SOCK_STREAM)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        began_ns = clock_ns()
        await asyncio.get_running_loop().sock_connect(sock, address.place)
    except BaseException as error:
        sock.close()
        if isinstance(error, OSError) and error.errno == errno.EADDRNOTAVAIL and not _has_route(address):
            raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH)) from error
        raise
    return Connected(sock, _kernel_round_trip(sock) or clock_ns() - began_ns)


def _has_route(address: Address) -> bool:
    """A machine without IPv6 gives the same error as one out of ports. Connecting by UDP tells, and sends nothing."""
    try:
        with socket.socket(address.family, socket.SOCK_DGRAM) as probe:
            probe.connect(address.place)
    except OSError:
        return False
    return True


def _kernel_round_trip(sock: socket.socket) -> int | None:
    """The handshake as Linux timed it, without our own delay in noticing that it was over."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, struct.error):
            info = sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO.size)
            round_trip, resent = TCP_INFO.unpack(info)
            return None if resent else int(round_trip) * MICROSECOND
    return None


def _families_in_turn(addresses: list[Address]) -> list[Address]:
    preferred = [address for address in addresses if address.family == addresses[0].family]
    others = [address for address in addresses if address.family != addresses[0].family]
    return [address for pair in zip_longest(preferred, others) for address in pair if address]


def _abandon(attempt: asyncio.Task[Connected]) -> None:
    if not attempt.done():
        attempt.cancel()
    elif attempt.exception() is None:
        attempt.result().sock.close()


async def first_to_connect(addresses: list[Address]) -> Connected:
    """Races the addresses, so that a dead IPv6 route does not look like a slow model.

    Libraries for this merge the addresses' errors into one, which would hide a plain refusal.
    """
    waiting = _families_in_turn(addresses)
    trying: set[asyncio.Task[Connected]] = set()
    error: BaseException = OSError("the host has no address")
    try:
        while waiting or trying:
            if waiting:
                trying.add(asyncio.create_task(_connect(waiting.pop(0))))
            patience_s = NEXT_ADDRESS_S if waiting else None
            done, _ = await asyncio.wait(trying, timeout=patience_s, return_when=asyncio.FIRST_COMPLETED)
            for attempt in done:
                trying.remove(attempt)
                failure = attempt.exception()
                if failure is None:
                    return attempt.result()
                if not is_shortage(error):  # but for a shortage, that address might have answered
                    error = failure
        raise error
    finally:
        for attempt in trying:
            _abandon(attempt)
