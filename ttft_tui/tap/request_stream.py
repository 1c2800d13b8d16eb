"""An application's requests on one connection, as the bytes to send upstream. llhttp finds where each one ends."""

import re
from typing import NamedTuple

import httptools

from ttft_tui.core.limits import MIB
from ttft_tui.net.route import Header, Route

LONGEST_HEAD_BYTES = MIB
# Any other name that leads here is a web page's trick, or a client that takes us for a proxy.
_OUR_HOST = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_FOR_US_ALONE = (b"proxy-authorization", b"proxy-connection")
# An offer of HTTP/2 is for this hop, and we decline it.
_OF_AN_UPGRADE = (b"upgrade", b"http2-settings", b"connection")


class Refused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


class RequestHead(NamedTuple):
    """Header names are in lower case."""

    method: str
    target: str
    headers: dict[str, str]

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def wants_websocket(self) -> bool:
        return self.headers.get("upgrade", "").lower() == "websocket"


def _lines(headers: list[Header]) -> bytes:
    return b"".join([b"%s: %s\r\n" % header for header in headers]) + b"\r\n"


class RequestEnd:
    pass


# What a stream has passed: a request's head, a piece of its body, or its end.
Passed = RequestHead | bytes | RequestEnd


class RequestStream:
    """After a WebSocket's head, all is returned as it is."""

    def __init__(self, route: Route, host: bytes) -> None:
        self.is_tunnel = False
        self._route = route
        self._host = host
        self._passed: list[Passed] = []
        self._out: list[bytes] = []
        self._refusal: Refused | None = None
        self._head_bytes = 0
        self._is_rereading = False
        self._parser = httptools.HttpRequestParser(self)

    def feed(self, data: bytes) -> bytes:
        """Raises Refused."""
        if self.is_tunnel:
            return data
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            rest = data[upgrade.args[0] :]
            if not self.is_tunnel:
                self._read_on_past_the_offer()
            so_far = self._take_out()
            return so_far + self.feed(rest)
        except httptools.HttpParserError:
            raise self._refusal or Refused(400, "The request is not valid HTTP/1.1.") from None
        if self._head_bytes > LONGEST_HEAD_BYTES:
            raise Refused(431, "The request's headers are over the limit of 1 MiB.")
        return self._take_out()

    def _take_out(self) -> bytes:
        out = b"".join(self._out)
        self._out = []
        return out

    def take_passed(self) -> list[Passed]:
        """Since the last call. It waits here, so that the bytes can go on before anything looks at it."""
        passed, self._passed = self._passed, []
        return passed

    def leave_tunnel(self) -> None:
        """The server declined the WebSocket, so requests follow."""
        self.is_tunnel = False
        self._parser = httptools.HttpRequestParser(self)

    def _read_on_past_the_offer(self) -> None:
        """llhttp stops at any upgrade, and skips its body. So a new parser gets the same head without the offer."""
        self._parser = httptools.HttpRequestParser(self)
        self._is_rereading = True
        self._parser.feed_data(b"POST / HTTP/1.1\r\n" + _lines(self._kept))

    def _check(self, head: RequestHead) -> None:
        is_ours = _OUR_HOST.fullmatch(head.headers.get("host", "").encode("latin-1"))
        if not (is_ours and head.target.startswith("/")):
            self._refusal = Refused(403, "This tap is no proxy. Use its address as the base URL, with 127.0.0.1.")
            raise self._refusal

    # llhttp calls the rest.

    def on_message_begin(self) -> None:
        self._target = b""
        self._headers: list[Header] = []
        self._head_bytes = 0

    def on_url(self, piece: bytes) -> None:
        self._target += piece
        self._head_bytes += len(piece)

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name, value))
        self._head_bytes += len(name) + len(value)

    def on_headers_complete(self) -> None:
        headers, self._headers = self._headers, []  # what comes now is a trailer
        if self._is_rereading:
            self._is_rereading = False
            self._has_offer = False
            return
        method = self._parser.get_method()
        by_name = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in headers}
        head = RequestHead(method.decode(), self._target.decode("latin-1"), by_name)
        self._check(head)
        self._is_chunked = "transfer-encoding" in by_name
        self.is_tunnel = head.wants_websocket and self._parser.should_upgrade()
        self._has_offer = self._parser.should_upgrade() and not self.is_tunnel
        dropped = _FOR_US_ALONE + _OF_AN_UPGRADE if self._has_offer else _FOR_US_ALONE
        self._kept = [
            (name, self._host if name.lower() == b"host" else value)
            for name, value in headers
            if name.lower() not in dropped
        ]
        version = self._parser.get_http_version().encode()
        self._out.append(b"%s %s%s HTTP/%s\r\n" % (method, self._route.whole_address, self._target, version))
        self._out.append(_lines([*self._kept, *self._route.login]))
        self._passed.append(head)

    def on_body(self, data: bytes) -> None:
        if self._is_chunked:
            self._out += (b"%x\r\n" % len(data), data, b"\r\n")
        else:
            self._out.append(data)
        self._passed.append(data)

    def on_message_complete(self) -> None:
        if self._has_offer:  # its body is still to come
            return
        if self._is_chunked:
            self._out.append(b"0\r\n" + _lines(self._headers))
        self._passed.append(RequestEnd())
