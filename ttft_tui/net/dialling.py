"""Opening a connection along a route: to the server or its proxy, through any tunnel, and with TLS."""

import contextlib

import httpx

from ttft_tui.core.packet import Packet
from ttft_tui.core.units import clock_ns
from ttft_tui.net import connect
from ttft_tui.net.channel import Journey
from ttft_tui.net.link import Link
from ttft_tui.net.route import Hop, Route
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.net.tls import ssl_context
from ttft_tui.wire.http1 import ResponseParser


async def dial(route: Route, ca_file: str | None, sweeper: Sweeper, journey: Journey) -> Link:
    """Notes in the journey how long each part took."""
    sweeper.keep_up()
    addresses, journey.dns_ns = await connect.find(route.first.host, route.first.port)
    sock, journey.connect_ns = await connect.first_to_connect(addresses)
    link = Link(sock, sweeper)
    sweeper.keep_up()
    try:
        if route.first.secure:
            await _secure(link, route.first, ca_file, journey)
        if route.tunnel:
            await _open_tunnel(link, route.tunnel)
            await _secure(link, route.server, ca_file, journey)
    except BaseException:
        link.close()
        raise
    return link


async def _secure(link: Link, hop: Hop, ca_file: str | None, journey: Journey) -> None:
    began_ns = clock_ns()
    await link.start_tls(ssl_context(ca_file), hop.host)
    took_ns = clock_ns() - began_ns
    journey.tls_ns = took_ns if journey.tls_ns is None else journey.tls_ns + took_ns


def raise_any_error(parser: ResponseParser) -> None:
    if isinstance(parser.error, str):
        raise httpx.RemoteProtocolError(parser.error)
    if parser.error:
        raise parser.error


async def _open_tunnel(link: Link, request: bytes) -> None:
    parser = ResponseParser()
    with contextlib.suppress(ConnectionError):  # its answer may still say why
        await link.send(request)
    with contextlib.closing(parser):
        while parser.head is None:
            raise_any_error(parser)
            parser.feed([Packet(await link.receive(), clock_ns())])
    if not parser.head.is_success:
        raise httpx.ProxyError(f"{parser.head.status} {parser.head.reason}")
