"""The relay. It reads a plan from stdin, listens on loopback, and exits when stdin closes."""

import asyncio
import contextlib
import gc
import itertools
import os
import socket
import sys
from typing import BinaryIO

import msgspec

from ttft_tui.core import events
from ttft_tui.core.process import raise_file_limit, take_stdin
from ttft_tui.engine import json_lines
from ttft_tui.engine.crash import exit_code_of
from ttft_tui.engine.pipes import listen
from ttft_tui.net.loop import ExactLoop
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.net.tls import ssl_context
from ttft_tui.tap.connection import Connection, Port
from ttft_tui.tap.tap_plan import LOOPBACK, TapPlan
from ttft_tui.tap.tee import Tee

BACKLOG = 1024
# After a failure to accept, as when the machine is out of files.
RETRY_S = 0.05
LOST = (
    "Recording has stopped, as its process died or fell far behind. Traffic still passes, and earlier calls are kept."
)


def _tell(event: events.Event) -> None:
    """The clerk shares this pipe, so the relay speaks only before it starts and after it has gone."""
    os.write(sys.stdout.fileno(), json_lines.as_line([event]))


def _listener(port: int) -> socket.socket:
    listener = socket.create_server((LOOPBACK, port), backlog=BACKLOG)
    listener.setblocking(False)
    return listener


async def _accept(listener: socket.socket, port: Port) -> None:
    while True:
        try:
            sock, _ = await asyncio.get_running_loop().sock_accept(listener)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError:
            await asyncio.sleep(RETRY_S)
        else:
            Connection(sock, port)


async def _relay(plan: TapPlan, listeners: list[socket.socket], stdin: BinaryIO) -> None:
    sweeper = Sweeper(may_nap=False)
    stamps = "kernel" if sweeper.stamps.kernel else "portable"
    info = msgspec.structs.replace(plan.info, environment=plan.info.environment | {"clock": stamps})
    tee = Tee(msgspec.structs.replace(plan, info=info), on_lost=lambda: _tell(events.Halted(LOST, fatal=True)))
    calls = itertools.count(1)
    ports = [Port(number, upstream, sweeper, calls, tee.tell) for number, upstream in enumerate(plan.upstreams)]
    for upstream in plan.upstreams:
        if upstream.origin.startswith("https:"):
            with contextlib.suppress(OSError):  # a call to it then says what is wrong
                ssl_context(upstream.ca_file)  # loading the roots must not hold up the first call
    gc.freeze()
    accepting = [asyncio.create_task(_accept(listener, port)) for listener, port in zip(listeners, ports, strict=True)]
    dismissed = asyncio.Event()
    listen(stdin, obey=lambda _: None, closed=dismissed.set)
    await dismissed.wait()

    for task in accepting:
        task.cancel()
    sweeper.sweep()
    await asyncio.sleep(0)
    for port in ports:
        for connection in list(port.connections):  # closing takes it out of the set
            connection.close()
    tee.close()


def _run(secrets: list[str]) -> None:
    stdin = take_stdin()
    plan = json_lines.read_plan(stdin, TapPlan)
    if plan is None:
        return
    secrets += plan.secrets
    raise_file_limit()
    listeners = []
    for upstream in plan.upstreams:
        try:
            listeners.append(_listener(upstream.port))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            _tell(events.Halted(f"Cannot listen on port {upstream.port}: {cause}. Choose another --port.", fatal=True))
            return
    _tell(events.Listening([listener.getsockname()[1] for listener in listeners]))
    ExactLoop().run_until_complete(_relay(plan, listeners, stdin))


if __name__ == "__main__":
    os._exit(exit_code_of(_run))  # as the engine does, and for its reasons
