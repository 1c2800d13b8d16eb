"""Bytes with the time of their arrival. Every parser takes these, whatever carried them."""

from msgspec import Struct

from ttft_tui.core.units import MS

# A time that may be off by more than this marks its request with `client_lag`.
DOUBT_NS = 5 * MS


class Packet(Struct, gc=False):
    """No bytes means that the connection ended. Each layer puts what it has unwrapped in `data`.

    Bytes that wait unread share the stamp of the last of them. `doubt_ns` is how much earlier the
    first could have come: the time since the socket was last known to be empty.
    """

    data: bytes
    at_ns: int
    doubt_ns: int = 0
    by_kernel: bool = False
    error: OSError | None = None
