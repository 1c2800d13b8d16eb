"""One connection: a stamped socket, and the layers of TLS over it."""

import asyncio
import contextlib
import socket
import ssl

from ttft_tui.core.packet import Packet
from ttft_tui.net.inbox import Reader
from ttft_tui.net.stamps import Departure
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.net.tls import Tls


class Link:
    def __init__(self, sock: socket.socket, sweeper: Sweeper) -> None:
        self._sock = sock
        self._sweeper = sweeper
        self._inbox = sweeper.adopt(sock)

    @property
    def spoke_unasked(self) -> bool:
        """Whether anything came while nobody listened. Between requests, that is the server hanging up."""
        return bool(self._inbox.packets)

    def has_unparsed(self, before_ns: int) -> bool:
        packets = self._inbox.packets
        return bool(packets) and bool(packets[0].data) and packets[0].at_ns < before_ns

    def listen(self, reader: Reader | None, patient_endings: tuple[bytes, ...] = ()) -> None:
        self._sweeper.listen(self._inbox, reader, patient_endings)

    def catch_up(self) -> None:
        self._sweeper.catch_up(self._inbox)

    async def receive(self) -> bytes:
        """The next plain bytes, or none at the end. It is for handshakes, where a task may wake for each packet."""
        arrival: asyncio.Future[list[Packet]] = asyncio.get_running_loop().create_future()

        def take(packets: list[Packet]) -> None:
            self.listen(None)
            if not arrival.cancelled():
                arrival.set_result(packets)

        self.listen(take)
        with self._sweeper.hurrying():
            packets = await arrival
        data = b"".join(packet.data for packet in packets)
        last = packets[-1]
        if not last.data:
            self._inbox.put(last)  # whoever listens next must hear of the end too
        if last.error and not data:
            raise last.error
        return data

    def _encrypt(self, data: bytes) -> bytes:
        for layer in reversed(self._inbox.layers):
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

    def send_now(self, plain: bytes) -> bytes:
        """One write, with no stamp. What that did not take is for `send_rest`."""
        data = self._encrypt(plain) if self._inbox.layers else plain
        try:
            return data[self._sock.send(data) :]
        except BlockingIOError:
            return data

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
        self._inbox.add_layer(tls)

    def hang_up(self) -> None:
        """Makes a write that is still under way fail."""
        with contextlib.suppress(OSError):
            self._sock.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.listen(None)
        self._sweeper.forget(self._inbox)
        self._sock.close()
