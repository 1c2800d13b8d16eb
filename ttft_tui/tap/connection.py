"""One connection from the application, and the one upstream that mirrors it. Bytes go on before anything reads them."""

import asyncio
import contextlib
import socket
from collections.abc import Callable, Coroutine, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx

from ttft_tui.core.packet import DOUBT_NS, Packet
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.secrets import public_url
from ttft_tui.core.units import clock_ns
from ttft_tui.net import failures
from ttft_tui.net.channel import NETWORK_ERRORS, Journey
from ttft_tui.net.dialling import dial
from ttft_tui.net.link import Link
from ttft_tui.net.route import route_to
from ttft_tui.net.stamps import Departure
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.tap import refusal_bodies, sightings
from ttft_tui.tap.request_stream import Passed, Refused, RequestHead, RequestStream
from ttft_tui.tap.sightings import Sighting
from ttft_tui.tap.tap_plan import Upstream
from ttft_tui.wire.asked import protocol_at
from ttft_tui.wire.http1 import ResponseParser

BAD_GATEWAY = 502
SWITCHED = b"HTTP/1.1 101"
# How long an application that we refuse may go on uploading. Closing on it sooner could lose it our answer.
LINGER_S = 5


class Port:
    """What the connections to one upstream share. `number` is its place in the plan."""

    def __init__(
        self, number: int, upstream: Upstream, sweeper: Sweeper, calls: Iterator[int], tell: Callable[[Sighting], None]
    ) -> None:
        self.number = number
        self.sweeper = sweeper
        self.calls = calls
        self.tell = tell
        shown_proxy = upstream.proxy and public_url(upstream.proxy)
        target = Target(label="", model="", url=upstream.origin, proxy=shown_proxy)
        self.endpoint = Endpoint(target=target, url=upstream.origin, proxy=upstream.proxy, ca_file=upstream.ca_file)
        self.route = route_to(self.endpoint)
        self.host = httpx.URL(upstream.origin).netloc
        self.connections: set[Connection] = set()


@dataclass
class _Call:
    """A request that is being timed."""

    number: int
    attention: contextlib.ExitStack
    journey: Journey = field(default_factory=Journey)
    parser: ResponseParser = field(default_factory=ResponseParser)
    has_body: bool = False
    has_left: bool = False
    has_head: bool = False


class _Failure(NamedTuple):
    at_ns: int
    message: str


class Connection:
    """A side is not read until the other has taken what it last sent, so a slow reader slows only its own call."""

    def __init__(self, sock: socket.socket, port: Port) -> None:
        self._port = port
        self._tell = port.tell
        self._app = Link(sock, port.sweeper)
        self._upstream: Link | None = None
        self._requests = RequestStream(port.route, port.host)
        self._protocol: str | None = None
        self._call: _Call | None = None
        self._uploading: int | None = None
        self._failure: _Failure | None = None
        self._arrived_ns = 0
        self._awaits_switch = False
        self._is_pipelined = False
        self._tasks: set[asyncio.Task[None]] = set()
        port.connections.add(self)
        self._app.listen(self._from_app)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def close(self) -> None:
        """Closing upstream is how a request is cancelled."""
        if self not in self._port.connections:
            return
        self._port.connections.remove(self)
        self._uploading = None
        self._end_failed_call()
        self._end_call(clock_ns(), cancelled=True)
        self._app.listen(None)
        if self._upstream:
            self._upstream.listen(None)
        for task in self._tasks:
            task.cancel()
        asyncio.get_running_loop().call_soon(self._close_sockets)  # once the tasks have let go of them

    def _close_sockets(self) -> None:
        self._app.close()
        if self._upstream:
            self._upstream.close()

    # From the application

    def _from_app(self, packets: list[Packet]) -> None:
        self._arrived_ns = packets[0].at_ns
        try:
            data = self._requests.feed(b"".join([packet.data for packet in packets]))
        except Refused as refused:
            self._note(self._requests.take_passed())
            self._spawn(self._refuse(refused.status, refused.reason))
            self._app.listen(None)
            return
        has_hung_up = not packets[-1].data
        if data and self._upstream:
            self._send_up(self._upstream, data)
        else:
            self._note(self._requests.take_passed())
            if data and not has_hung_up:
                self._app.listen(None)
                self._spawn(self._connect(data))
        if has_hung_up:
            self.close()

    def _note(self, passed: list[Passed]) -> None:
        for part in passed:
            if isinstance(part, bytes):
                self._on_data(part)
            elif isinstance(part, RequestHead):
                self._on_head(part)
            else:
                self._on_end()

    def _on_head(self, head: RequestHead) -> None:
        """Responses to requests that overlap cannot be told apart, so only the first of those is timed."""
        self._protocol = protocol_at(head.path)
        self._awaits_switch = self._requests.is_tunnel
        self._is_pipelined = self._is_pipelined or self._call is not None
        if self._protocol is None or head.method != "POST" or self._is_pipelined:
            what = "a WebSocket" if self._awaits_switch else f"{head.method} {head.path}"
            self._tell(sightings.Untimed(call=0, what=what))
            return
        self._call = _Call(next(self._port.calls), contextlib.ExitStack())
        self._uploading = self._call.number
        self._tell(
            sightings.Asking(
                call=self._call.number,
                upstream=self._port.number,
                protocol=self._protocol,
                target=head.target,
                headers=head.headers,
                at_ns=self._arrived_ns,
            )
        )

    def _on_data(self, data: bytes) -> None:
        if self._call:
            self._call.has_body = True
        if self._uploading:
            self._tell(sightings.Uploading(self._uploading, data))

    def _on_end(self) -> None:
        if self._uploading:
            self._tell(sightings.Uploaded(self._uploading))
        self._uploading = None
        self._end_failed_call()

    async def _connect(self, data: bytes) -> None:
        port = self._port
        journey = self._call.journey if self._call else Journey()
        try:
            self._upstream = await dial(port.route, port.endpoint.ca_file, port.sweeper, journey)
        except NETWORK_ERRORS as error:
            await self._refuse(BAD_GATEWAY, failures.from_exception(error, port.endpoint, sent=False).message)
            return
        self._upstream.listen(self._from_upstream)
        self._app.listen(self._from_app)
        self._send_up(self._upstream, data)

    def _send_up(self, upstream: Link, data: bytes) -> None:
        try:
            departure, rest = upstream.send_stamped(data)
        except OSError:  # the server may have answered before it hung up, and its side tells the rest
            self._note(self._requests.take_passed())
            self._app.listen(self._discard)
            return
        self._note(self._requests.take_passed())
        if self._call and not self._call.has_left:
            self._depart(self._call, departure)
        if rest:
            self._app.listen(None)
            self._spawn(self._finish_upload(upstream, rest))

    def _depart(self, call: _Call, departure: Departure) -> None:
        """The clock starts with the body. Many clients write the head apart, and a busy one does so well before."""
        call.journey.sent = True
        if not call.has_body:
            return
        call.has_left = True
        call.journey.held_up = departure.doubt_ns > DOUBT_NS
        call.attention.enter_context(self._port.sweeper.attending())
        self._tell(sightings.Left(call.number, departure.at_ns, call.journey))

    async def _finish_upload(self, upstream: Link, rest: bytes) -> None:
        try:
            await upstream.send_rest(rest)
        except OSError:
            self._app.listen(self._discard)
        else:
            self._app.listen(self._from_app)

    def _discard(self, packets: list[Packet]) -> None:
        """What can no longer go upstream is still recorded."""
        with contextlib.suppress(Refused):
            self._requests.feed(b"".join([packet.data for packet in packets]))
        self._note(self._requests.take_passed())
        if not packets[-1].data:
            self.close()

    async def _refuse(self, status: int, message: str) -> None:
        self._failure = _Failure(clock_ns(), message)
        self._end_failed_call()
        self._app.listen(self._discard)
        with contextlib.suppress(OSError):
            await self._app.send(refusal_bodies.response(self._protocol, status, message))
        await asyncio.sleep(LINGER_S)
        self.close()

    def _end_failed_call(self) -> None:
        """Not before its request is whole, or it could not be recorded."""
        if self._failure and not self._uploading:
            self._end_call(self._failure.at_ns, error=self._failure.message)

    # From upstream

    def _from_upstream(self, packets: list[Packet]) -> None:
        data = b"".join([packet.data for packet in packets])
        has_hung_up = not packets[-1].data
        try:
            rest = self._app.send_now(data) if data else b""
        except OSError:
            self.close()
            return
        if self._awaits_switch and data:
            self._awaits_switch = False
            if not data.startswith(SWITCHED):
                self._requests.leave_tunnel()
        if self._call:
            self._follow(self._call, packets)
        if rest and self._upstream:
            self._upstream.listen(None)
            self._spawn(self._finish_download(self._upstream, rest, has_hung_up))
        elif has_hung_up:
            self.close()

    async def _finish_download(self, upstream: Link, rest: bytes, is_the_last: bool) -> None:
        try:
            await self._app.send_rest(rest)
        except OSError:
            is_the_last = True
        if is_the_last:
            self.close()
        else:
            upstream.listen(self._from_upstream)

    def _follow(self, call: _Call, packets: list[Packet]) -> None:
        parser = call.parser
        with_body = parser.feed(packets)
        if parser.head and parser.head_packet and not call.has_head:
            call.has_head = True
            self._tell(sightings.Answering(call.number, parser.head, parser.head_packet.at_ns))
        for packet in with_body:
            self._tell(sightings.Streaming.of(call.number, packet))
        if parser.end_packet:
            self._end_call(parser.end_packet.at_ns)
        elif parser.error:
            cause = failures.from_exception(OSError(str(parser.error)), self._port.endpoint, sent=True)
            self._end_call(packets[-1].at_ns, error=cause.message)

    def _end_call(self, at_ns: int, cancelled: bool = False, error: str | None = None) -> None:
        call, self._call = self._call, None
        if call:
            call.attention.close()
            call.parser.close()
            self._tell(sightings.Over(call.number, at_ns, cancelled, error))
