"""httpcore's network backend over stamped sockets, with TLS done in memory so that stamps survive it."""

import asyncio
import contextlib
import socket
import ssl
import struct
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import httpcore

from ttft_tui.core.units import clock_ns
from ttft_tui.net.sweeper import Inbox, Packet, Sweeper

# How long an address gets before the next is tried beside it (RFC 8305).
NEXT_ADDRESS_S = 0.25
TCP_INFO = struct.Struct("=68xI28xI")  # tcpi_rtt and tcpi_total_retrans


@dataclass
class Probe:
    """What the network learns about one request. `packet` is the last one given to the parser."""

    on_sent: Callable[[int], None]
    sent_ns: int | None = None
    dns_ns: int | None = None
    connect_ns: int | None = None
    tls_ns: int | None = None
    packet: Packet | None = None


class Backend(httpcore.AsyncNetworkBackend):
    """Serves one slot, which has one request at a time and sets `probe` before each."""

    def __init__(self, sweeper: Sweeper) -> None:
        self.sweeper = sweeper
        self.probe = Probe(lambda _: None)
        self.inbox: Inbox | None = None

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> "Stream":
        self.sweeper.keep_up()
        try:
            addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        except socket.gaierror:
            addresses, self.probe.dns_ns = await asyncio.to_thread(_look_up, host, port)
        sock, self.probe.connect_ns = await _first_to_connect(addresses)
        self.inbox = self.sweeper.adopt(sock)
        self.sweeper.keep_up()
        return Stream(self, self.inbox)


def _look_up(host: str, port: int) -> tuple[list[Any], int]:
    began = clock_ns()
    return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), clock_ns() - began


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


async def _first_to_connect(addresses: list[Any]) -> tuple[socket.socket, int]:
    """Races the addresses, families in turn, so that a dead IPv6 route does not look like a slow model."""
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


class _Tls:
    def __init__(self, context: ssl.SSLContext, host: str | None) -> None:
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.session = context.wrap_bio(self.incoming, self.outgoing, server_hostname=host)
        self.closed = False

    def encrypt(self, plain: bytes) -> bytes:
        if plain:
            self.session.write(plain)
        return self.outgoing.read()

    def decrypt(self, data: bytes) -> bytes:
        self.incoming.write(data)
        plain = b""
        with contextlib.suppress(ssl.SSLWantReadError):
            while self.incoming.pending or self.session.pending():
                if not (more := self.session.read(1 << 16)):
                    self.closed = True
                    break
                plain += more
        return plain


class Stream(httpcore.AsyncNetworkStream):
    """Writes are held until the first read, so that headers and body leave together."""

    def __init__(self, backend: Backend, inbox: Inbox) -> None:
        self._backend, self._sweeper, self._inbox = backend, backend.sweeper, inbox
        self._unsent: list[bytes] = []
        self._layers: list[_Tls] = []  # two when an HTTPS proxy tunnels HTTPS

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._sweeper.keep_up()
        self._unsent.append(buffer)

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        probe = self._backend.probe
        if self._unsent:
            data, self._unsent = b"".join(self._unsent), []
            # A server may refuse a request before it is all sent, and its answer says why.
            with contextlib.suppress(ConnectionError):
                await self._send(data, None if data.startswith(b"CONNECT ") else probe)
        probe.packet = await self._receive()
        return probe.packet.data

    async def _send(self, data: bytes, probe: Probe | None = None) -> None:
        for layer in reversed(self._layers):
            data = layer.encrypt(data)
        if not data:
            return
        sock, sent = self._inbox.sock, 0
        self._sweeper.keep_up()
        at_ns = clock_ns()  # nothing may come between this and the write
        try:
            sent = sock.send(data)
        except BlockingIOError:
            pass
        finally:
            if probe:
                probe.sent_ns = at_ns
                probe.on_sent(at_ns)
        if sent < len(data):
            await asyncio.get_running_loop().sock_sendall(sock, memoryview(data)[sent:])

    async def _receive(self) -> Packet:
        """The next plain bytes, with the stamp of the packet that completed them."""
        while self._layers == [] or not self._layers[-1].closed:
            packet = await self._sweeper.take(self._inbox)
            if packet.error:
                raise packet.error
            if not packet.data or not self._layers:
                return packet
            data = packet.data
            for layer in self._layers:
                data = layer.decrypt(data)
            if data:
                return packet._replace(data=data)
        return Packet(b"", clock_ns())

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "Stream":
        began = clock_ns()
        try:
            tls = _Tls(ssl_context, server_hostname)
            while True:
                self._sweeper.keep_up()
                try:
                    tls.session.do_handshake()
                    break
                except ssl.SSLWantReadError:
                    await self._send(tls.outgoing.read())
                if data := (await self._receive()).data:
                    tls.incoming.write(data)
                else:
                    tls.incoming.write_eof()
            await self._send(tls.outgoing.read())
        except BaseException:
            await self.aclose()
            raise
        self._layers.append(tls)
        probe = self._backend.probe
        probe.tls_ns = (probe.tls_ns or 0) + clock_ns() - began
        return self

    async def aclose(self) -> None:
        self._sweeper.forget(self._inbox)
        self._inbox.sock.close()

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # httpcore asks this of an idle connection, to see if it was closed
            self._sweeper.sweep()
            return bool(self._inbox.packets) or any(layer.closed for layer in self._layers)
        return None
