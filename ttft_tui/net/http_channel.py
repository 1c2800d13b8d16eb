"""The channel to a real server: HTTP/1.1 on a connection of its own, as a shared pool would queue requests."""

import asyncio
import contextlib
import time

from ttft_tui.core.packet import DOUBT_NS, Packet
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.net.channel import Journey, Listener
from ttft_tui.net.dialling import dial, raise_any_error
from ttft_tui.net.link import Link
from ttft_tui.net.route import Route, route_to
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.net.tls import ssl_context
from ttft_tui.wire.http1 import MID_STREAM_ENDINGS, ResponseParser

# A NAT or a firewall may forget a connection after half a minute of silence, and tells neither end.
LONGEST_IDLE_NS = 25 * SECOND


class _Response:
    """Passes a link's packets through the HTTP parser to a listener, until `over` is set."""

    def __init__(self, link: Link, listener: Listener) -> None:
        self.parser = ResponseParser()
        self.over = asyncio.Event()
        self.error: Exception | None = None
        self.uploading = False
        self._link = link
        self._listener = listener
        self._has_head = False
        self._is_watched = listener.is_watched

    def listen(self) -> None:
        self._is_watched = self._listener.is_watched
        self._link.listen(self.read, () if self._is_watched else MID_STREAM_ENDINGS)

    def read(self, packets: list[Packet]) -> None:
        try:
            if self._goes_on_after(packets):
                if self._is_watched and not self._listener.is_watched:
                    self.listen()
                return
        except Exception as error:  # the request's own task raises it, as the sweep must go on
            self.error = error
        self._link.listen(None)
        if self.uploading:
            self._link.hang_up()
        self.over.set()

    def _goes_on_after(self, packets: list[Packet]) -> bool:
        parser = self.parser
        with_body = parser.feed(packets)
        if parser.head and parser.head_packet and not self._has_head:
            self._has_head = True
            self._listener.on_head(parser.head, parser.head_packet)
        if with_body and not self._listener.on_body(with_body):
            return False
        raise_any_error(parser)
        if parser.end_packet:
            self._listener.on_end(parser.end_packet)
            return False
        return True


class HttpChannel:
    """Without `reuse`, each request gets a new connection, and making that is on its clock."""

    def __init__(self, endpoint: Endpoint, sweeper: Sweeper, reuse: bool) -> None:
        self._endpoint = endpoint
        self._sweeper = sweeper
        self._reuse = reuse
        self._link: Link | None = None
        self._used_at_unix_ns = 0  # the steady clock stands still while a laptop sleeps
        if any(url and url.startswith("https:") for url in (endpoint.url, endpoint.proxy)):
            ssl_context(endpoint.ca_file)  # loading the roots must not be on a request's clock

    @property
    def connected(self) -> bool:
        return self._link is not None and not self._link.spoke_unasked

    def has_unparsed(self, before_ns: int) -> bool:
        self._sweeper.keep_up()
        if self._link is None or not self._link.has_unparsed(before_ns):
            return False
        self._link.catch_up()  # a deadline waits for the answer, so nothing may stay put off
        return True

    async def post(self, body: bytes, listener: Listener) -> None:
        began_ns = clock_ns()
        route = route_to(self._endpoint)
        keep = False
        try:
            with self._sweeper.attending():
                link = self._idle_link() or await self._connect(route, listener.journey)
                reusable = await self._converse(link, route.request(body), listener, began_ns)
            keep = reusable and self._reuse and not route.asks_to_close
        finally:
            self._used_at_unix_ns = time.time_ns()
            if not keep:
                self.close()
            self._sweeper.keep_up()

    def close(self) -> None:
        if self._link:
            self._link.close()
            self._link = None

    def _idle_link(self) -> Link | None:
        if self._link:
            self._sweeper.sweep()  # the server may have hung up a moment ago
        idle_ns = abs(time.time_ns() - self._used_at_unix_ns)
        if not self.connected or idle_ns > LONGEST_IDLE_NS:
            self.close()
        return self._link

    async def _connect(self, route: Route, journey: Journey) -> Link:
        self._link = await dial(route, self._endpoint.ca_file, self._sweeper, journey)
        return self._link

    async def _converse(self, link: Link, request: bytes, listener: Listener, began_ns: int) -> bool:
        """Returns whether the connection can take another request."""
        response = _Response(link, listener)
        response.listen()
        try:
            # A server may refuse a request before it is all sent, and its answer says why.
            with contextlib.suppress(ConnectionError):
                if rest := self._start(link, request, listener, began_ns):
                    response.uploading = True
                    await self._upload(link, rest, listener.journey)
                    response.uploading = False
            await response.over.wait()
        finally:
            link.catch_up()
            link.listen(None)
            response.parser.close()
        if response.error:
            raise response.error
        return response.parser.end_packet is not None and response.parser.reusable and not response.uploading

    def _start(self, link: Link, request: bytes, listener: Listener, began_ns: int) -> bytes:
        """Makes the first write, and returns what that did not take."""
        journey = listener.journey
        journey.sent = True
        departure, rest = link.send_stamped(request)
        if self._reuse:
            journey.held_up = departure.doubt_ns > DOUBT_NS
            listener.on_start(departure.at_ns)
        else:  # connecting is on the clock, and so is any delay of ours in it
            journey.held_up = self._sweeper.held_up_since(began_ns)
        return rest

    async def _upload(self, link: Link, rest: bytes, journey: Journey) -> None:
        began_ns = clock_ns()
        await link.send_rest(rest)
        if self._sweeper.held_up_since(began_ns):
            journey.held_up = True
