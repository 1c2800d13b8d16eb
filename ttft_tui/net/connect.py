"""Finding a host and connecting to it, each timed."""

import asyncio
import contextlib
import socket
import struct
import sys
from itertools import zip_longest
from typing import Any

from ttft_tui.core.units import clock_ns

# How long an address gets before the next is tried beside it (RFC 8305).
NEXT_ADDRESS_S = 0.25
TCP_INFO = struct.Struct("=68xI28xI")  # tcpi_rtt and tcpi_total_retrans


def _look_up(host: str, port: int) -> tuple[list[Any], int]:
    began = clock_ns()
    return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), clock_ns() - began


async def find(host: str, port: int) -> tuple[list[Any], int | None]:
    """The addresses, and the time that DNS took if it was needed."""
    try:
        return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST), None
    except socket.gaierror:
        return await asyncio.to_thread(_look_up, host, port)


async def _connect(family: int, address: Any) -> tuple[socket.socket, int]:
    sock = socket.socket(family, socket.SOCK_STREAM)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        began = clock_ns()
        await asyncio.get_running_loop().sock_connect(sock, address)
    except BaseException:
        sock.close()
        raise
    return sock, _kernel_round_trip(sock) or clock_ns() - began


def _kernel_round_trip(sock: socket.socket) -> int | None:
    """The handshake as Linux timed it, without our own delay in noticing that it was over."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, struct.error):
            microseconds, resent = TCP_INFO.unpack(sock.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, TCP_INFO.size))
            return None if resent else int(microseconds) * 1000
    return None


async def first_to_connect(addresses: list[Any]) -> tuple[socket.socket, int]:
    """Races the addresses, families in turn, so that a dead IPv6 route does not look like a slow model.

    Libraries for this merge the addresses' errors into one, which would hide a plain refusal.
    """
    first = [address for address in addresses if address[0] == addresses[0][0]]
    other = [address for address in addresses if address not in first]
    waiting = [address for pair in zip_longest(first, other) for address in pair if address]
    trying: set[asyncio.Task[tuple[socket.socket, int]]] = set()
    error: BaseException = OSError("the host has no address")
    try:
        while waiting or trying:
            if waiting:
                family, _, _, _, address = waiting.pop(0)
                trying.add(asyncio.create_task(_connect(family, address)))
            patience = NEXT_ADDRESS_S if waiting else None
            done, _ = await asyncio.wait(trying, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                trying.remove(task)
                if (failure := task.exception()) is None:
                    return task.result()
                error = failure
        raise error
    finally:
        for task in trying:
            if not task.cancel() and task.exception() is None:
                task.result()[0].close()
