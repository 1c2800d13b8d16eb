"""What the engine's parts are given. A test hands in a clock and channels of its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ttft_tui.core import events
from ttft_tui.core.clock import Clock
from ttft_tui.core.plan import Endpoint, Plan
from ttft_tui.core.record import Record
from ttft_tui.engine.renewal import Fetch, Keepers, run_command
from ttft_tui.engine.watchdog import Watchdog
from ttft_tui.net.channel import Channel
from ttft_tui.wire.blocks import Written


@dataclass(frozen=True)
class Context:
    """`origin_ns` is the clock's reading when the run began. `finished` gets each record, with its request.

    While `is_held` says so, no new request may leave.
    """

    plan: Plan
    clock: Clock
    origin_ns: int
    open_channel: Callable[[Endpoint], Channel]
    request_numbers: Iterator[int]
    emit: Callable[[events.Event], None]
    finished: Callable[[Record, list[Written]], None]
    is_held: Callable[[], bool] = lambda: False
    fetch_key: Fetch = run_command

    @cached_property
    def watchdog(self) -> Watchdog:
        return Watchdog(self.clock)

    @cached_property
    def keepers(self) -> Keepers:
        return Keepers(self.fetch_key, self.clock, self.emit)
