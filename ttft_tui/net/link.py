"""One connection: a stamped socket, and the layers of TLS over it."""

import asyncio
import contextlib
import socket
import ssl

from ttft_tui.net.stamps import Departure, Packet
from ttft_tui.net.sweeper import Reader, Sweeper
from ttft_tui.net.tls import Tls


class Link:
    def __init__(self, sock: socket.socket, sweeper: Sweeper) -> None:
        self._sock = sock
        self._sweeper = sweeper
        self._inbox = sweeper.adopt(sock)
        self._layers: list[Tls] = []  # two when an HTTPS proxy tunnels HTTPS
        self._reader: Reader | None = None

    @property
    def spoke_unasked(self) -> bool:
        """Whether anything came while nobody listened. Between requests, that is the server hanging up."""
        return bool(self._inbox.packets) or any(layer.closed for layer in self._layers)

    def has_unparsed(self, before_ns: int) -> bool:
        packets = self._inbox.packets
        return bool(packets) and bool(packets[0].data) and packets[0].at_ns < before_ns

    def listen(self, reader: Reader | None) -> None:
        """The reader gets plain bytes, each with the stamp of the packet that completed them."""
        self._reader = reader
        self._sweeper.listen(self._inbox, self._decrypt if reader and self._layers else reader)

    def _decrypt(self, packet: Packet) -> None:
        ended = not packet.data
        if not ended:
            try:
                for layer in self._layers:
                    packet.data = layer.decrypt(packet.data)
            except ssl.SSLError as error:
                packet = Packet(b"", packet.at_ns, error=error)
                ended = True
        if self._reader and (packet.data or ended):
            self._reader(packet)
        if self._reader and self._layers[-1].closed:
            self._reader(Packet(b"", packet.at_ns))

    async def receive(self) -> bytes:
        """The next plain bytes, or none at the end. It is for handshakes, where a task may wake for each packet."""
        arrival: asyncio.Future[Packet] = asyncio.get_running_loop().create_future()

        def take(packet: Packet) -> None:
            self.listen(None)
            if not arrival.cancelled():
                arrival.set_result(packet)

        self.listen(take)
        with self._sweeper.hurrying():
            packet = await arrival
        if packet.error:
            raise packet.error
        return packet.data

    def _encrypt(self, data: bytes) -> bytes:
        for layer in reversed(self._layers):
            data = layer.encrypt(data)
        self._sweeper.keep_up()
        return data

    async def send(self, plain: bytes) -> None:
        await self.send_rest(self._encrypt(plain))

    def send_stamped(self, plain: bytes) -> tuple[Departure, bytes]:
        """Encrypts first, so that only the write is on the clock. What that did not take is for `send_rest`."""
        data = self._encrypt(plain)
        departure = self._sweeper.stamps.send(self._sock, data)
        return departure, data[departure.size :]

    async def send_rest(self, data: bytes) -> None:
        if data:
            await asyncio.get_running_loop().sock_sendall(self._sock, data)

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        tls = Tls(context, host)
        while True:
            self._sweeper.keep_up()
            to_send, done = tls.shake_hands()
            await self.send(to_send)
            if done:
                break
            tls.take_answer(await self.receive())
        self._layers.append(tls)

    def hang_up(self) -> None:
        """Makes a write that is still under way fail."""
        with contextlib.suppress(OSError):
            self._sock.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.listen(None)
        self._sweeper.forget(self._inbox)
        self._sock.close()
