"""What a tap's processes are told when they start."""

from msgspec import Struct

from ttft_tui.core.record import RunInfo

LOOPBACK = "127.0.0.1"
# How long the clerk gets for its backlog when the tap ends.
CATCH_UP_S = 20


class Upstream(Struct, frozen=True, kw_only=True):
    """A server behind one of the tap's ports, which may be 0 for any. `origin` is its scheme, host and port.

    `providers` has the name to record for each protocol, and `prices` that of the price list, where one is known.
    """

    origin: str
    port: int = 0
    proxy: str | None = None
    ca_file: str | None = None
    providers: dict[str, str] = {}
    prices: str | None = None
    markers: list[tuple[str, str]] = []


class TapPlan(Struct, frozen=True, kw_only=True):
    """`secrets` are hidden wherever they turn up, beside those in each call's own headers."""

    info: RunInfo
    upstreams: list[Upstream]
    journal: str
    interactive: bool = False
    secrets: list[str] = []
