"""Our reading of HTTP against h11's."""

import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.wire.reading import cut
from ttft_tui.core.packet import Packet
from ttft_tui.wire.http1 import FRAMING_BYTES, ResponseParser

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
SOUND = {
    "a length": OK + b"Content-Length: 5\r\n\r\nhello",
    "chunks": CHUNKED + b"2\r\nhe\r\n00A\r\nllo, world\r\n0\r\n\r\n",
    "chunk extensions": CHUNKED + b'2;a\r\nhe\r\n3;b=c;d="e; f"\r\nllo\r\n0;last\r\n\r\n',
    "spaces after a chunk's size": CHUNKED + b"5  \r\nhello\r\n0\r\n\r\n",
    "trailers": CHUNKED + b"5\r\nhello\r\n0\r\nX-Sum: 1\r\nX-Simulated: no\r\n\r\n",
    "100 Continue": b"HTTP/1.1 100 Continue\r\n\r\n" + OK + b"Content-Length: 5\r\n\r\nhello",
    "several interim responses": b"HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n"
    + CHUNKED
    + b"0\r\n\r\n",
    "HTTP/1.0 with a length": b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\nConnection: keep-alive\r\n\r\nhello",
    "HTTP/1.0 until the close": b"HTTP/1.0 200 OK\r\n\r\nhello",
    "a close with no length": OK + b"\r\nhello\r\n\r\n",
    "a close that is announced": OK + b"Connection: Close\r\nContent-Length: 5\r\n\r\nhello",
    "no reason": b"HTTP/1.1 200\r\nContent-Length: 0\r\n\r\n",
    "an odd status": b"HTTP/1.1 529 Tr\xe8s occup\xe9\r\nContent-Length: 0\r\n\r\n",
    "no content": b"HTTP/1.1 204 No Content\r\n\r\n",
    "not modified": b"HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n",
    "bare line feeds": b"HTTP/1.1 200 OK\nContent-Length: 5\n\nhello",
    "odd headers": OK + b"A:\r\nB:   b \t\r\nb:c\r\nC: caf\xc3\xa9 \x01\r\nContent-Length: 0\r\n\r\n",
    "a folded header": OK + b"A: one\r\n two\r\nContent-Length: 0\r\n\r\n",
    "a repeated length": OK + b"Content-Length: 5\r\ncontent-length: 5, 5\r\n\r\nhello",
    "a length and chunks": OK + b"Content-Length: 3\r\ntransfer-encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n",
    "an offer to upgrade": OK + b"Upgrade: h2\r\nConnection: Upgrade\r\nContent-Length: 5\r\n\r\nhello",
}
BROKEN = {
    "nothing": b"",
    "half a head": OK + b"Content-",
    "another protocol": b"SSH-2.0-OpenSSH\r\n\r\n",
    "a short body": OK + b"Content-Length: 9\r\n\r\nhello",
    "no last chunk": CHUNKED + b"5\r\nhello\r\n",
    "a bad chunk size": CHUNKED + b"5\r\nhello\r\nzz\r\n",
    "a chunk that runs over": CHUNKED + b"5\r\nhello!\r\n0\r\n\r\n",
    "lengths that differ": OK + b"Content-Length: 5\r\nContent-Length: 6\r\n\r\nhello",
    "a switch of protocols": b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n",
}


def by_h11(response):
    """The status, the headers, the body, and whether it is `kept` alive, `closed` or `broken`."""
    client = h11.Connection(h11.CLIENT)
    client.send(h11.Request(method="POST", target="/", headers=[("Host", "x"), ("Content-Length", "0")]))
    client.send(h11.EndOfMessage())
    client.receive_data(response)
    status, headers, body, closed = None, {}, b"", False
    try:
        while not isinstance(event := client.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                client.receive_data(b"")
                closed = True
            elif isinstance(event, h11.Data):
                body += event.data
            elif isinstance(event, h11.Response):
                status = event.status_code
                for name, _ in event.headers:
                    headers[name.decode()] = b", ".join(v for n, v in event.headers if n == name).decode()
    except h11.RemoteProtocolError:
        return status, headers, body, "broken"
    return status, headers, body, "kept" if client.their_state is h11.DONE and not closed else "closed"


def by_us(reads):
    parser = ResponseParser()
    body = b"".join(packet.data for packet in parser.feed([Packet(data, 0) for data in reads if data]))
    if not parser.end_packet:
        parser.feed([Packet(b"", 0)])
    status, headers = parser.head[:2] if parser.head else (None, {})
    return status, headers, body, "broken" if parser.error else "kept" if parser.reusable else "closed"


@pytest.mark.parametrize("name", [*SOUND, *BROKEN])
def test_a_response_reads_as_h11_reads_it_at_every_split(name):
    response = (SOUND | BROKEN)[name]
    expected = by_h11(response)
    assert (expected[-1] == "broken") == (name in BROKEN)
    for places in [range(len(response)), *([place] for place in range(len(response) + 1))]:
        assert by_us(cut(response, places)) == expected, places


@given(st.lists(st.tuples(st.binary(min_size=1), st.sampled_from([b"", b";a", b";a=1", b" "]))), st.data())
def test_any_chunks_at_any_cut(chunks, data):
    body = b"".join(b"%x%s\r\n%s\r\n" % (len(chunk), extension, chunk) for chunk, extension in chunks)
    response = (CHUNKED + body + b"0\r\n\r\n")[: data.draw(st.none() | st.integers(1, len(CHUNKED + body)))]
    assert by_us(cut(response, data.draw(st.lists(st.integers(0, len(response)))))) == by_h11(response)


@pytest.mark.parametrize(
    ("start", "more"),
    [
        (OK + b"A: ", b"a"),
        (b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
        (CHUNKED + b"5;", b"a"),
        (CHUNKED + b"0\r\nA: ", b"a"),
    ],
    ids=["a head", "interim responses", "a chunk's extension", "a trailer"],
)
def test_what_is_not_body_has_a_limit(start, more):
    parser = ResponseParser()
    parser.feed([Packet(start + more * (FRAMING_BYTES // 2 // len(more)), 0)])
    assert parser.error is None
    parser.feed([Packet(more * (FRAMING_BYTES // len(more)), 0)])
    assert "limit of 100 KiB" in parser.error
