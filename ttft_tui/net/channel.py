"""The seam between a request and the network: a channel sends a body, and a listener gets stamped bytes."""

import errno
import os
from dataclasses import dataclass
from typing import Protocol

import httpx

from ttft_tui.core.packet import Packet
from ttft_tui.wire.http1 import Head

# All that a channel raises when the network or the server lets it down.
NETWORK_ERRORS = (OSError, UnicodeError, httpx.InvalidURL, httpx.TransportError)


@dataclass(slots=True)
class Journey:
    """What the network learns about one request. It is `held_up` if we may have delayed it while on the clock."""

    dns_ns: int | None = None
    connect_ns: int | None = None
    tls_ns: int | None = None
    sent: bool = False
    held_up: bool = False


class Listener(Protocol):
    """Hears one response. Each part comes with the packet that completed it.

    Unless it `is_watched`, parts from the middle of the body may come late and together. Their stamps are the same.
    """

    journey: Journey
    is_watched: bool

    def on_start(self, at_ns: int) -> None:
        """The request left at this time. It is not called where connecting counts as part of the wait."""

    def on_head(self, head: Head, packet: Packet) -> None: ...

    def on_body(self, packets: list[Packet]) -> bool:
        """Each packet's data is its part of the body. Returns whether the rest is wanted."""

    def on_end(self, packet: Packet) -> None: ...


class Channel(Protocol):
    """Carries one request at a time to one endpoint."""

    @property
    def connected(self) -> bool:
        """Whether it holds a connection that the server has not closed."""

    async def post(self, body: bytes, listener: Listener) -> None:
        """Returns when the response has ended, or is no longer wanted. Raises one of NETWORK_ERRORS."""

    def has_unparsed(self, before_ns: int) -> bool:
        """Whether bytes that came before this time had yet to reach the listener. If so, ask again soon."""


class NoRoom:
    """The channel of a stream that is over this machine's limit on open files."""

    connected = False

    async def post(self, body: bytes, listener: Listener) -> None:
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    def has_unparsed(self, before_ns: int) -> bool:
        return False
