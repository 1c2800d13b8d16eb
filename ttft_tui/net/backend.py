"""httpcore's network backend over stamped sockets, with TLS done in memory so that stamps survive it."""

import asyncio
import contextlib
import ssl
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import httpcore

from ttft_tui.core.units import clock_ns
from ttft_tui.net import connect
from ttft_tui.net.stamps import Departure, Packet
from ttft_tui.net.sweeper import Inbox, Sweeper


@dataclass
class Probe:
    """What the network learns about one request. `packet` is the last one given to the parser."""

    on_sent: Callable[[Departure], None] = lambda _: None
    sent: bool = False
    held_up: bool = False  # by us, perhaps, after its clock had started
    dns_ns: int | None = None
    connect_ns: int | None = None
    tls_ns: int | None = None
    packet: Packet | None = None


class Backend(httpcore.AsyncNetworkBackend):
    """Serves one slot, which has one request at a time and sets `probe` before each."""

    def __init__(self, sweeper: Sweeper) -> None:
        self.sweeper = sweeper
        self.probe = Probe()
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
        addresses, self.probe.dns_ns = await connect.find(host, port)
        sock, self.probe.connect_ns = await connect.first_to_connect(addresses)
        self.inbox = self.sweeper.adopt(sock)
        self.sweeper.keep_up()
        return Stream(self, self.inbox)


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
        sock = self._inbox.sock
        self._sweeper.keep_up()
        if probe:
            probe.sent = True
            probe.on_sent(departure := self._sweeper.stamps.send(sock, data))
            data = data[departure.size :]
        if data:
            began = clock_ns()
            await asyncio.get_running_loop().sock_sendall(sock, data)
            if probe:
                probe.held_up |= self._sweeper.held_up_since(began)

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
