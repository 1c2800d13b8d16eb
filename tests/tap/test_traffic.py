"""The tap never changes, holds back or breaks what passes through it."""

import gzip
import json
import os
import random
import signal
import threading

import pytest

from tests.endpoint import delta, sse
from tests.helpers import alive, children, shared, until
from tests.tap.harness import PATHS, answering, chunked, read, read_request, read_until
from tests.wire.test_protocols import spoken
from tests.wire.test_real_streams import NAMES
from ttft_tui.core.limits import MIB
from ttft_tui.figures.chunks import joined

REPLY = spoken("chat", [], ["Hi"])
OPENING = b"HTTP/1.1 200 OK\r\n\r\n" + sse(delta(content="Hi"))


def through(tap, request, response):
    with tap.connect() as app:
        app.sendall(request)
        return read(app, len(response))


def as_sent_upstream(request, tap, server):
    return request.replace(b":%d\r\n" % tap.port, b":%d\r\n" % server.port, 1)


@pytest.mark.parametrize("protocol", PATHS)
def test_each_protocol_passes_byte_for_byte_and_is_recorded(tap, raw, protocol):
    response = chunked([spoken(protocol, ["Hm"], ["Hi", " there"])])
    server = raw(answering(response))
    one = tap(server.url)
    request = one.request(protocol, headers="x-MiXed: a\r\nCookie: b\r\nCookie: c\r\n")
    assert through(one, request, response) == response
    assert until(lambda: server.results) == [[as_sent_upstream(request, one, server)]]
    [record] = one.records()
    assert (record.status, record.target, record.prompt) == ("ok", "m", "Hello")
    assert (joined(record.chunks, "reasoning"), joined(record.chunks, "answer")) == ("Hm", "Hi there")


def test_every_recorded_stream_passes_byte_for_byte_and_reads_as_in_a_race(tap, raw):
    paths = [shared(f"streams/{name}") for name in NAMES or ["absent"]]
    expected = [json.loads(path.with_suffix(".expected.json").read_text()) for path in paths]
    responses = [chunked(path.read_bytes().splitlines(keepends=True)) for path in paths]
    one = tap(raw(answering(*responses)).url)
    with one.connect() as app:
        for response, facts in zip(responses, expected, strict=True):
            app.sendall(one.request(facts["protocol"].removeprefix("openai-")))
            assert read(app, len(response)) == response
    assert [joined(record.chunks, "answer") for record in one.records()] == [facts["answer"] for facts in expected]


WHOLE = json.dumps({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}).encode()
RESPONSES = {
    "compressed": (chunked([gzip.compress(REPLY)], b"Content-Encoding: gzip\r\n"), "ok", None),
    "not streamed": (b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(WHOLE), WHOLE), "ok", None),
    "no length": (b"HTTP/1.0 200 OK\r\n\r\n" + REPLY, "ok", None),
    "after a continue": (b"HTTP/1.1 100 Continue\r\n\r\n" + chunked([REPLY]), "ok", None),
    "refused": (chunked([b'{"error": "Wrong key"}'], status=b"401 No"), "error", "HTTP 401: Wrong key."),
    "unknown compression": (chunked([b"\x0b\x01"], b"Content-Encoding: br\r\n"), "error", "forwarded unread"),
    "no HTTP": (b"\x00\xffnonsense", "error", "broke"),
    "past our limits": (
        chunked([sse(delta(content="Hi")), b"data: " + b"x" * 17 * MIB]),
        "truncated",
        "forwarded whole",
    ),
}


@pytest.mark.parametrize("name", RESPONSES)
def test_any_response_passes_as_it_is(tap, raw, name):
    response, status, error = RESPONSES[name]
    one = tap(raw(answering(response)).url)
    with one.connect() as app:
        app.sendall(one.request())
        assert read(app) == response
    [record] = one.records()
    assert record.status == status and (error in record.error if error else record.error is None)
    assert "--" not in (record.error or "")


def test_a_token_is_handed_on_before_the_next_is_sent(tap, raw):
    heard = threading.Event()

    def script(sock):
        read_request(sock)
        sock.sendall(OPENING)
        return heard.wait(60)

    server = raw(script)
    one = tap(server.url)
    assert through(one, one.request(), OPENING) == OPENING and not server.results
    heard.set()


def test_a_chunked_upload_arrives_whole(tap, raw):
    def script(sock):
        sent = read_until(sock, b"0\r\nX-Sum: 1\r\n\r\n")
        sock.sendall(chunked([REPLY]))
        return sent

    server = raw(script)
    one = tap(server.url)
    head, _, body = one.request().partition(b"\r\n\r\n")
    head = head.replace(b"Content-Length: %d" % len(body), b"Transfer-Encoding: chunked")
    request = head + b"\r\n\r\n5\r\n%s\r\n%x\r\n%s\r\n0\r\nX-Sum: 1\r\n\r\n" % (body[:5], len(body) - 5, body[5:])
    assert through(one, request, chunked([REPLY])) == chunked([REPLY])
    assert until(lambda: server.results) == [as_sent_upstream(request, one, server)]
    assert one.records()[0].prompt == "Hello"


def test_an_upload_of_50_mb_arrives_whole(tap, raw):
    text = random.Random(1).randbytes(25_000_000).hex()
    server = raw(answering(chunked([REPLY])))
    one = tap(server.url)
    request = one.request(body=json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode())
    assert through(one, request, chunked([REPLY])) == chunked([REPLY])
    is_the_same = until(lambda: server.results) == [[as_sent_upstream(request, one, server)]]
    assert is_the_same and one.records()[0].prompt_chars == len(text)


def test_a_slow_reader_loses_nothing_and_holds_up_no_other_call(tap, raw):
    long_reply = chunked([sse(delta(content="x" * 10_000))] * 3000 + [sse(delta("stop"), "[DONE]")])

    def script(sock):
        sock.sendall(long_reply if b"X-Slow" in read_request(sock) else chunked([REPLY]))

    server = raw(script)
    one = tap(server.url)
    with one.connect() as slow:
        slow.sendall(one.request(headers="X-Slow: 1\r\n"))
        start = read(slow, 1)
        assert one.ask().status_code == 200
        assert len(until(lambda: server.results)) == 1  # the long one is not taken faster than it is read
        is_the_same = start + read(slow) == long_reply
    assert is_the_same and [record.status for record in one.records()] == ["ok", "ok"]


def test_an_application_that_hangs_up_cancels_the_request(tap, raw):
    def script(sock):
        read_request(sock)
        sock.sendall(OPENING)
        return read(sock)

    server = raw(script)
    one = tap(server.url)
    through(one, one.request(), OPENING)
    assert until(lambda: server.results) == [b""]
    [record] = one.records()
    assert (record.status, joined(record.chunks)) == ("cancelled", "Hi")


def test_a_server_that_hangs_up_is_seen_to(tap, raw):
    response = chunked([sse(delta(content="Hi"))]).removesuffix(b"0\r\n\r\n")
    one = tap(raw(answering(response)).url)
    with one.connect() as app:
        app.sendall(one.request())
        assert read(app) == response
    assert one.records()[0].status == "truncated"


def test_a_websocket_and_other_paths_pass_untimed(tap, raw):
    listing = chunked([b"{}"])
    switched = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
    frames = random.Random(2).randbytes(100_000)

    def script(sock):
        answering(listing, switched)(sock)
        sock.sendall(read(sock, len(frames))[::-1])

    one = tap(raw(script).url)
    with one.connect() as app:
        app.sendall(b"GET /v1/models?key=sk-0123456789 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert read(app, len(listing)) == listing
        app.sendall(
            b"GET /v1/realtime HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
        )
        assert read(app, len(switched)) == switched
        app.sendall(frames)
        assert read(app) == frames[::-1]
    assert one.finish() is None and one.run.untimed == {"GET /v1/models": 1, "a WebSocket": 1}


def test_an_offer_of_http2_is_declined_and_the_call_goes_on(tap, serve):
    server = serve()
    one = tap(server.url)
    offer = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
    with one.connect() as app:
        app.sendall(one.request(headers=offer))
        read_until(app, b"0\r\n\r\n")
    assert "upgrade" not in server.seen[0].headers and one.records()[0].status == "ok"


def test_a_request_that_we_cannot_read_still_passes(tap, raw):
    one = tap(raw(answering(chunked([REPLY]))).url)
    assert through(one, one.request(body=b"{not json"), chunked([REPLY])) == chunked([REPLY])
    assert one.ask().status_code == 200
    part = one.finish()
    assert (len(part.records), part.info.untimed) == (1, 1)


SHAPES = {
    "chat": lambda body: body["error"]["message"],
    "responses": lambda body: body["error"]["message"],
    "anthropic": lambda body: body["type"] == "error" and body["error"]["message"],
    "gemini": lambda body: body["error"]["code"] == 502 and body["error"]["message"],
    "ollama": lambda body: body["error"],
}


def test_an_upstream_that_cannot_be_reached_gives_a_502_in_each_protocols_shape(tap, closed_port):
    one = tap(f"http://127.0.0.1:{closed_port}")
    for protocol, message_in in SHAPES.items():
        response = one.ask(protocol=protocol)
        assert response.status_code == 502 and "Nothing is listening" in message_in(response.json())
    assert [record.status for record in one.records()] == ["error"] * len(SHAPES)


@pytest.mark.parametrize(
    "start",
    [
        b"GET / HTTP/1.1\r\nHost: a.example",
        b"GET http://a.example/ HTTP/1.1\r\nHost: localhost",
        b"CONNECT a.example:443 HTTP/1.1\r\nHost: localhost",
    ],
)
def test_it_is_no_open_proxy(tap, raw, start):
    server = raw(answering())
    one = tap(server.url)
    with one.connect() as app:
        app.sendall(start + b"\r\n\r\n")
        assert read(app, 12).startswith(b"HTTP/1.1 403")
    assert server.connections == 0


def test_traffic_outlives_the_process_that_records(tap, serve):
    one = tap(serve().url)
    one.ask()
    until(lambda: one.run.drain() is not None and one.run.finished_requests)
    [relay] = [pid for pid, command in children(os.getpid()).items() if "ttft_tui.tap" in command]
    [clerk] = children(relay)
    os.kill(clerk, signal.SIGKILL)
    until(lambda: not alive(clerk))
    until(lambda: one.ask().status_code == 200 and one.run.drain() is not None and one.run.board.halted)
    assert "Traffic still passes" in one.run.board.halted.message and one.ask().status_code == 200
    assert len(one.records()) == 1
