"""An HTTP/1.1 response, from the bytes of a connection to its head and body. llhttp does the parsing."""

import re
from http import HTTPStatus
from typing import NamedTuple

import httptools

from ttft_tui.core.packet import Packet

# The most that may come with no byte of body: a head, a chunk's extensions, or trailers.
FRAMING_BYTES = 100 * 1024
# Bytes that end so are an event or a line, and then the end of its chunk. The response cannot have ended with them.
MID_STREAM_ENDINGS = (b"\n\n\r\n", b"\r\n\r\n\r\n", b"}\n\r\n")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"^content-length:(.*)\n", re.IGNORECASE | re.MULTILINE)


class Head(NamedTuple):
    """Header names are in lower case, and the values of a repeated one are joined by commas."""

    status: int
    headers: dict[str, str]
    reason: str = ""

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


def _with_one_length(head: bytes) -> bytes:
    """A proxy may repeat Content-Length. The standard allows that where all agree, and llhttp does not."""
    lengths = [length.strip() for listed in _CONTENT_LENGTH.findall(head) for length in listed.split(b",")]
    if len(lengths) < 2 or len(set(lengths)) > 1:
        return head
    status_line, _, headers = _CONTENT_LENGTH.sub(b"", head).partition(b"\n")
    return b"%s\ncontent-length: %s\r\n%s" % (status_line, lengths[0], headers)


class _Surplus(Exception):
    """Stops llhttp at bytes that follow the response."""


class ResponseParser:
    """Reads one response, and never raises: what is wrong with the bytes becomes `error`.

    Interim responses, such as 100 Continue, are passed over. `head_packet` and `end_packet` are those that completed
    the head and the body. After the end, `reusable` says whether the connection can take another request.
    """

    def __init__(self) -> None:
        self.head: Head | None = None
        self.head_packet: Packet | None = None
        self.end_packet: Packet | None = None
        self.reusable = False
        self.error: str | OSError | None = None
        self._over = False
        self._packet: Packet | None = None
        self._unread = bytearray()
        self._reason = b""
        self._headers: dict[str, str] = {}
        self._pieces: list[bytes] = []
        self._framing_bytes = 0
        # llhttp calls this for each piece of the body, and a list's own method is the cheapest thing to call.
        self.on_body = self._pieces.append
        self._parser = httptools.HttpResponseParser(self)
        # These guard servers against smuggled requests. A client can take what real servers send.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_chunked_length=True,
            lenient_version=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    def feed(self, packets: list[Packet]) -> list[Packet]:
        """Those of the packets that hold some of the body, each with only that as its data."""
        with_body = []
        pieces = self._pieces
        for packet in packets:
            data = packet.data
            if self._over:
                self.reusable = False  # something follows the response, if only the end of the connection
                break
            if not data:
                self._end_with_the_connection(packet)
                break
            self._packet = packet
            self._parse(data if self.head else self._past_the_head(data))
            if pieces:
                packet.data = b"".join(pieces)
                pieces.clear()
                with_body.append(packet)
                self._framing_bytes = 0
            else:
                self._count_framing(len(data))
        return with_body

    def _count_framing(self, size: int) -> None:
        self._framing_bytes += size
        if self._framing_bytes > FRAMING_BYTES:
            self._fail(f"its headers are over the limit of {FRAMING_BYTES // 1024} KiB")

    def _end_with_the_connection(self, packet: Packet) -> None:
        """That is how a body ends that has no length of its own."""
        self.reusable = False
        if packet.error:
            self._fail(packet.error)
        elif self.head is None:
            self._fail("the server closed it without a response")
        elif "content-length" in self.head.headers or "transfer-encoding" in self.head.headers:
            self._fail("the server closed it before the end of the response")
        else:
            self._over = True
            self.end_packet = packet

    def _fail(self, error: str | OSError) -> None:
        """What goes wrong after the response has ended costs only the connection."""
        self.reusable = False
        if not self._over:
            self._over = True
            self.error = error

    def close(self) -> None:
        """Breaks the cycle with llhttp, which would otherwise wait for a rare full collection."""
        del self._parser

    def _past_the_head(self, data: bytes) -> bytes:
        """Parses each head once it is whole, and returns what follows the final one."""
        searched = max(0, len(self._unread) - len(b"\n\r"))
        self._unread += data
        while end := _END_OF_HEAD.search(self._unread, searched):
            head = bytes(self._unread[: end.end()])
            del self._unread[: len(head)]
            searched = 0
            self._parse(_with_one_length(head))
            if self.head or self.error:
                return bytes(self._unread)
        return b""

    def _parse(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            self._fail(f"the response is not valid HTTP: {error}")

    # llhttp calls the rest.

    def on_message_begin(self) -> None:
        if self._over:
            raise _Surplus
        self._reason = b""
        self._headers = {}

    def on_status(self, reason: bytes) -> None:
        self._reason += reason

    def on_header(self, raw_name: bytes, raw_value: bytes) -> None:
        is_trailer = self.head is not None
        if is_trailer:
            return
        name = raw_name.decode("latin-1").lower()
        value = raw_value.strip().decode("utf-8", "replace")
        self._headers[name] = f"{self._headers[name]}, {value}" if name in self._headers else value

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status >= 200:
            self.head = Head(status, self._headers, self._reason.decode("ascii", "ignore"))
            self.head_packet = self._packet
            self.reusable = self._parser.should_keep_alive() and self._parser.get_http_version() == "1.1"
        elif status == HTTPStatus.SWITCHING_PROTOCOLS:
            self._fail("the server switched to another protocol")

    def on_message_complete(self) -> None:
        if self.head:
            self._over = True
            self.end_packet = self._packet
