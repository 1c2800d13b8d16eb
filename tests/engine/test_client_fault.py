"""A failure that was this machine's is marked as such, and never held against the target."""

import asyncio
import errno
import os
import socket

import pytest

from tests.endpoint import delta
from tests.engine.virtual_time import run
from ttft_tui.net import connect


def os_error(number):
    return OSError(number, os.strerror(number))


def raising(error):
    async def script(call):
        call.listener.journey.sent = False
        raise error

    return script


@pytest.mark.parametrize(
    ("error", "what"),
    [
        (os_error(errno.EMFILE), "file descriptors"),
        (os_error(errno.ENFILE), "file descriptors"),
        (os_error(errno.EADDRNOTAVAIL), "local ports"),
        (os_error(errno.ENOBUFS), "network buffers"),
        (os_error(errno.ENOMEM), "memory"),
        (socket.gaierror(socket.EAI_MEMORY, "Memory allocation failure"), "memory"),
        (MemoryError(), "memory"),
    ],
)
def test_a_shortage_is_flagged_and_never_stops_the_target(error, what):
    records = run(raising(error), n=5).records
    assert [(r.status, r.flags, r.stopped) for r in records] == [("error", ["client_fault"], False)] * 5
    assert records[0].error.startswith(f"This machine ran out of {what}, which is no fault of the server's.")


def test_an_unreachable_host_is_not_our_fault():
    records = run(raising(os_error(errno.EHOSTUNREACH)), n=5).records
    assert [(record.flags, record.stopped) for record in records] == [([], False), ([], False), ([], True)]


def test_a_shortage_does_not_wipe_out_the_target_s_own_strikes():
    def script(call):
        return raising(os_error(errno.EMFILE))(call) if call.number == 3 else call.refuse(400)

    assert [record.stopped for record in run(script, n=9).records] == [False, False, False, True]


def test_a_shortage_after_the_reply_has_finished_is_no_failure():
    async def script(call):
        call.head()
        call.events(delta("stop", content="Hi"))
        raise os_error(errno.ENOBUFS)

    (record,) = run(script, n=1).records
    assert (record.status, "client_fault" in record.flags) == ("ok", False)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("has_ipv6", "on_ipv4", "on_ipv6", "expected"),
    [
        (True, errno.EADDRNOTAVAIL, errno.ECONNREFUSED, {errno.EADDRNOTAVAIL}),
        (True, errno.ECONNREFUSED, errno.EADDRNOTAVAIL, {errno.EADDRNOTAVAIL}),
        (False, errno.ECONNREFUSED, errno.EADDRNOTAVAIL, {errno.ECONNREFUSED, errno.ENETUNREACH}),
    ],
)
def test_a_lack_of_ports_is_told_from_a_lack_of_ipv6(monkeypatch, order, has_ipv6, on_ipv4, on_ipv6, expected):
    class Kernel(socket.socket):
        def __init__(self, family, kind):
            super().__init__(socket.AF_INET, kind)
            self.failure = on_ipv6 if family == socket.AF_INET6 else on_ipv4
            self.is_routed = has_ipv6 or family == socket.AF_INET

        def connect(self, place):
            if self.type == socket.SOCK_STREAM or not self.is_routed:
                raise os_error(self.failure)

    async def main():
        monkeypatch.setattr(socket, "socket", Kernel)
        addresses = [connect.Address(family, ("127.0.0.1", 1)) for family in (socket.AF_INET, socket.AF_INET6)]
        await connect.first_to_connect(addresses[::order])

    with pytest.raises(OSError) as raised:
        asyncio.run(main())
    assert raised.value.errno in expected
