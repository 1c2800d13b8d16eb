"""A pause of ours while a request leaves either moves no time, or is owned up to."""

import errno
import os
import re
import select
import signal
import socket
import sys
import time
from pathlib import Path

import pytest

from tests.helpers import children
from ttft_tui.core.units import MS, clock_ns
from ttft_tui.net.stamps import BURST_BYTES, Stamps

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has kernel stamps")
PAUSE_NS = 200 * MS


class Dawdling(socket.socket):
    """Pauses just before and just after its writes, as a process does that loses its core."""

    def _slowly(self, write, *arguments):
        time.sleep(PAUSE_NS / 1e9)
        size = write(*arguments)
        time.sleep(PAUSE_NS / 1e9)
        return size

    def send(self, *arguments):
        return self._slowly(super().send, *arguments)

    def sendmsg(self, *arguments):
        return self._slowly(super().sendmsg, *arguments)


@pytest.fixture
def line(monkeypatch, request):
    monkeypatch.setenv("TTFT_TUI_CLOCK", getattr(request, "param", "kernel"))
    stamps = Stamps()
    with socket.create_server(("127.0.0.1", 0)) as listener, Dawdling() as ours:
        ours.connect(listener.getsockname())
        ours.setblocking(False)
        stamps.prepare(ours)
        with listener.accept()[0] as theirs:
            yield stamps, ours, theirs
    stamps.close()


def test_the_kernel_says_when_a_short_request_left(line):
    stamps, ours, _ = line
    before, departure, after = clock_ns(), stamps.send(ours, b"x" * 300), clock_ns()
    assert before + PAUSE_NS <= departure.at_ns <= after - PAUSE_NS
    assert (departure.size, departure.doubt_ns) == (300, 0)


@pytest.mark.parametrize(("line", "size"), [("kernel", BURST_BYTES + 1), ("portable", 300)], indirect=["line"])
def test_otherwise_the_pause_is_doubt(line, size):
    stamps, ours, _ = line
    departure = stamps.send(ours, b"x" * size)
    assert departure.doubt_ns >= PAUSE_NS
    assert departure.at_ns <= clock_ns() - 2 * PAUSE_NS


def test_a_long_write_s_late_stamp_does_not_keep_the_socket_ready(line):
    stamps, ours, theirs = line
    left = stamps.send(ours, b"x" * 20_000_000).size
    while left:
        left -= len(theirs.recv(1 << 20))
    assert select.select([ours], [], [], 10)[0]
    for _ in range(20):  # a resent packet is stamped again
        assert stamps.receive(ours, 0, clock_ns()) is None
    assert not select.select([ours], [], [], 0)[0]


def test_a_pause_in_a_handshake_that_is_on_the_clock_is_flagged(serve, launch, exported, authority, monkeypatch):
    def freeze(*_):
        engine = next(iter(children(process.pid)))
        os.kill(engine, signal.SIGSTOP)
        time.sleep(0.2)
        os.kill(engine, signal.SIGCONT)

    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    context = authority.context("localhost")
    context.sni_callback = freeze
    process = launch(f"m@https://localhost:{serve(tls=context).port}", "-n", 1, "--connection", "new")
    assert process.wait(60) == 0
    assert "client_lag" in exported()[0]["flags"]


def test_a_kernel_that_refuses_to_stamp_a_write_still_gets_it(line, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    stamps, ours, theirs = line
    monkeypatch.setattr(Dawdling, "sendmsg", refuse)
    assert (stamps.send(ours, b"hello").size, theirs.recv(100)) == (5, b"hello")


def test_a_pause_in_a_long_upload_is_flagged(launch, exported):
    Path("system.txt").write_text("word " * 1_500_000)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        listener.settimeout(60)
        process = launch(f"m@http://127.0.0.1:{listener.getsockname()[1]}", "-n", 1, "--system", "@system.txt")
        with listener.accept()[0] as server, server.makefile("rb") as upload:
            head = b"".join(iter(upload.readline, b"\r\n"))
            engine = next(iter(children(process.pid)))
            os.kill(engine, signal.SIGSTOP)
            time.sleep(0.2)
            os.kill(engine, signal.SIGCONT)
            upload.read(int(re.search(rb"content-length: (\d+)", head.lower())[1]))
            time.sleep(0.2)
            server.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + b'data: {"choices":[{"delta":{"content":" w"}}]}\n\n' * 20)
    assert process.wait(60) == 0
    assert "client_lag" in exported()[0]["flags"]
