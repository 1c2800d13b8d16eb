"""The HTTP channel on real sockets. Each step waits for the one before it, and not for a time."""

import asyncio
import contextlib
import socket
import threading
import types

import h11
import httpx
import pytest

from tests.endpoint import Call
from ttft_tui.core.limits import MIB
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.units import SECOND
from ttft_tui.net.channel import Journey
from ttft_tui.net.http_channel import HttpChannel
from ttft_tui.net.route import route_to
from ttft_tui.net.sweeper import BACKLOG_BYTES, CROWD, Sweeper


class Ear:
    is_watched = False

    def __init__(self):
        self.journey, self.body, self.heard = Journey(), b"", threading.Event()

    def on_start(self, at_ns):
        pass

    def on_head(self, head, packet):
        self.status = head.status

    def on_body(self, packets):
        self.body += b"".join(packet.data for packet in packets)
        self.heard.set()
        return True

    def on_end(self, packet):
        self.ended = True


def endpoint(url, **headers):
    return Endpoint(target=Target(label="m", model="m"), url=url, headers=headers)


@pytest.fixture
async def sweeper():
    yield (made := Sweeper())
    made.close()


async def eventually(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.001)


async def post(channel, ear=None):
    ear = ear or Ear()
    await asyncio.wait_for(channel.post(b"{}", ear), 60)
    return ear


async def test_a_connection_closed_while_idle_is_replaced(serve, sweeper):
    hang_up = threading.Event()

    def script(call):
        call.say()
        if call.number == 2:
            hang_up.wait(60)
            call.close_connection = True

    channel = HttpChannel(endpoint(serve(script).url), sweeper, reuse=True)
    ears = [await post(channel), await post(channel)]
    assert channel.connected
    hang_up.set()
    await eventually(lambda: not channel.connected)
    ears.append(await post(channel))
    assert [(ear.status, ear.journey.connect_ns is not None) for ear in ears] == [
        (200, True),
        (200, False),
        (200, True),
    ]


async def test_bytes_are_heard_before_the_body_ends(serve, sweeper):
    ear = Ear()

    def script(call):
        call.head()
        call.chunk(b"early")
        call.chunk(b", then late" if ear.heard.wait(60) else b"")
        call.end()

    assert (await post(HttpChannel(endpoint(serve(script).url), sweeper, True), ear)).body == b"early, then late"


@pytest.mark.parametrize(
    ("response", "kept"),
    [
        (b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi", True),
        (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi", True),
        (b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n2;a=b\r\nhi\r\n0\r\nx-sum: 1\r\n\r\n", True),
        (b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 2\r\n\r\nhi", False),
        (b"HTTP/1.0 200 OK\r\ncontent-length: 2\r\n\r\nhi", False),
        (b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nhi and more", False),
    ],
)
async def test_which_responses_leave_the_connection_usable(serve, sweeper, response, kept):
    channel = HttpChannel(endpoint(serve(lambda call: call.wfile.write(response)).url), sweeper, reuse=True)
    ear = await post(channel)
    assert (ear.status, ear.body, ear.ended, channel.connected) == (200, b"hi", True, kept)


@pytest.mark.parametrize("secure", [False, True])
async def test_a_body_with_no_length_ends_with_its_connection(serve, sweeper, authority, secure):
    def script(call):
        call.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nhi")
        call.close_connection = True

    server = serve(script, authority.context("127.0.0.1") if secure else None)
    where = Endpoint(target=Target(label="m", model="m"), url=server.url, ca_file=str(authority.file))
    ear = await post(HttpChannel(where, sweeper, reuse=True))
    assert (ear.body, ear.ended) == (b"hi", True)


async def test_a_fault_in_a_listener_is_raised_in_its_own_request_alone(serve, sweeper):
    class Faulty(Ear):
        def on_body(self, packets):
            raise KeyError("ours")

    where = endpoint(serve(Call.say).url)
    posts = [post(HttpChannel(where, sweeper, True), ear) for ear in (Faulty(), Ear())]
    faulty, sound = await asyncio.gather(*posts, return_exceptions=True)
    assert (type(faulty), sound.ended) == (KeyError, True)


@contextlib.contextmanager
def crowd(sweeper):
    if not sweeper.stamps.kernel:
        pytest.skip("nothing is put off without the kernel's stamps")
    with contextlib.ExitStack() as requests:
        for _ in range(CROWD):
            requests.enter_context(sweeper.attending())
        yield


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("release", ["the end", "cancelling", "time", "a deadline"])
async def test_in_a_crowd_tokens_are_put_off_and_none_is_lost(serve, sweeper, authority, monkeypatch, secure, release):
    monkeypatch.setattr("ttft_tui.net.sweeper.PUT_OFF_NS", 1 if release == "time" else 10**15)
    ear, may_end = Ear(), threading.Event()

    def script(call):
        call.wfile.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n3\r\na\n\n\r\n")
        may_end.wait(60)
        call.end()

    server = serve(script, authority.context("127.0.0.1") if secure else None)
    where = Endpoint(target=Target(label="m", model="m"), url=server.url, ca_file=str(authority.file))
    channel = HttpChannel(where, sweeper, reuse=True)
    with crowd(sweeper):
        request = asyncio.create_task(channel.post(b"{}", ear))
        if release == "time":
            await eventually(lambda: ear.body)
        else:
            await eventually(lambda: ear.journey.sent and not channel.connected)  # as something waits unread
            await asyncio.sleep(0.01)
            assert ear.body == b""
        if release == "a deadline":
            assert (channel.has_unparsed(before_ns=10**30), ear.body) == (True, b"a\n\n")
        if release == "the end":
            may_end.set()
        else:
            request.cancel()
        await asyncio.wait([request], timeout=60)
    may_end.set()
    assert (ear.body, request.cancelled()) == (b"a\n\n", release != "the end")


async def test_a_reply_that_is_watched_is_not_put_off(serve, sweeper, monkeypatch):
    monkeypatch.setattr("ttft_tui.net.sweeper.PUT_OFF_NS", 10**15)
    ear = Ear()
    ear.is_watched = True

    def script(call):
        call.wfile.write(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n3\r\na\n\n\r\n")
        if ear.heard.wait(30):
            call.end()

    with crowd(sweeper):
        assert (await post(HttpChannel(endpoint(serve(script).url), sweeper, True), ear)).ended


async def test_a_flood_is_left_in_the_kernel_until_it_is_parsed(sweeper):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        inbox, sizes = sweeper.adopt(ours), []
        flood = asyncio.create_task(asyncio.to_thread(theirs.sendall, bytes(3 * BACKLOG_BYTES)))
        await eventually(lambda: inbox.full_since)
        sweeper.sweep()
        assert inbox.size < BACKLOG_BYTES + MIB and not flood.done()
        sweeper.listen(inbox, lambda packets: sizes.extend(len(packet.data) for packet in packets))
        await eventually(lambda: sum(sizes) == 3 * BACKLOG_BYTES)
        await flood


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        ("http://localhost:8000/v1/chat/completions", {"authorization": "Bearer k"}),
        ("https://bücher.test/v1/é?alt=sse", {"accept-encoding": "identity", "user-agent": "mine"}),
        ("https://[::1]:443/x", {"host": "inner.test", "connection": "close"}),
    ],
)
def test_a_request_is_what_httpx_would_send(url, headers):
    defaults = {"accept-encoding": "gzip, deflate", "content-type": "application/json", "user-agent": "ttft-tui"}
    with httpx.Client(headers=defaults | headers, verify=False) as client:
        expected = client.build_request("POST", url, content=b"{}")
    server = h11.Connection(h11.SERVER)
    server.receive_data(route_to(endpoint(url, **headers)).request(b"{}"))
    request, body = server.next_event(), server.next_event()
    assert (request.method, request.target, body.data) == (b"POST", expected.url.raw_path, b"{}")
    assert sorted(request.headers) == sorted((name.lower(), value) for name, value in expected.headers.raw)


async def test_a_connection_that_a_nat_may_have_forgotten_is_not_used_again(serve, sweeper, monkeypatch):
    forgotten, now_ns = set(), [0]
    monkeypatch.setattr("ttft_tui.net.http_channel.time", types.SimpleNamespace(time_ns=lambda: now_ns[0]))
    server = serve(lambda call: call.reset() if call.seen.port in forgotten else call.say())
    channel = HttpChannel(endpoint(server.url), sweeper, reuse=True)
    ears = []
    for idle_s in (0, 20, 20, 30):
        now_ns[0] += idle_s * SECOND
        if idle_s >= 30:
            forgotten.update(seen.port for seen in server.seen)
        ears.append(await post(channel))
    assert [ear.status for ear in ears] == [200] * 4
    assert [ear.journey.connect_ns is not None for ear in ears] == [True, False, False, True]


@pytest.mark.parametrize("reuse", [False, True])
async def test_a_cookie_is_never_sent_back(serve, sweeper, reuse):
    server = serve(lambda call: call.whole(200, {}, set_cookie="balancer=node-3; Path=/"))
    channel = HttpChannel(endpoint(server.url), sweeper, reuse)
    await post(channel)
    await post(channel)
    assert [seen.headers.get("cookie") for seen in server.seen] == [None, None]
