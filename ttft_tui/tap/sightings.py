"""What the relay tells the clerk. `call` numbers a request, and times are readings of `clock_ns`."""

import struct

import msgspec
from msgspec import Struct

from ttft_tui.core.packet import Packet
from ttft_tui.net.channel import Journey
from ttft_tui.wire.http1 import Head

# A batch of sightings follows its length.
LENGTH = struct.Struct("!I")


class _Sighting(Struct, tag=True, array_like=True, gc=False):
    call: int


class Asking(_Sighting):
    """The head of a request came from the application."""

    upstream: int
    protocol: str
    target: str
    headers: dict[str, str]
    at_ns: int


class Uploading(_Sighting):
    data: bytes


class Uploaded(_Sighting):
    pass


class Left(_Sighting):
    """The first byte of its body went upstream."""

    at_ns: int
    journey: Journey


class Answering(_Sighting):
    head: Head
    at_ns: int


class Streaming(_Sighting):
    data: bytes
    at_ns: int
    doubt_ns: int
    by_kernel: bool

    @classmethod
    def of(cls, call: int, packet: Packet) -> "Streaming":
        return cls(call, packet.data, packet.at_ns, packet.doubt_ns, packet.by_kernel)

    @property
    def packet(self) -> Packet:
        return Packet(self.data, self.at_ns, self.doubt_ns, self.by_kernel)


class Over(_Sighting):
    """It was `cancelled` if the application hung up. Otherwise `error` says what broke it, if anything did."""

    at_ns: int
    cancelled: bool = False
    error: str | None = None


class Untimed(_Sighting):
    what: str


Sighting = Asking | Uploading | Uploaded | Left | Answering | Streaming | Over | Untimed


def framed(batch: list[Sighting]) -> bytes:
    data = msgspec.msgpack.encode(batch)
    return LENGTH.pack(len(data)) + data
