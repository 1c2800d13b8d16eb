"""The event loop that times things. Where there is only `select`, as on Windows, it works around that call's limits."""

import asyncio
import selectors
import time
from collections import ChainMap
from typing import TYPE_CHECKING, Any

from ttft_tui.core.units import SECOND, clock_ns

if TYPE_CHECKING:
    from _typeshed import FileDescriptorLike

# The most sockets that Windows lets Python pass to one `select`.
GROUP_SOCKETS = 512
# A `select` that times out returns on Windows' next tick, which may be this much later. `time.sleep` is exact.
TICK_S = 1 / 64
NAP_S = 0.0002

Ready = list[tuple[selectors.SelectorKey, int]]


class GroupedSelector(selectors.BaseSelector):
    """Asks about its sockets in groups, and makes a short wait of naps."""

    def __init__(self) -> None:
        self._groups: list[selectors.BaseSelector] = []

    def register(self, fileobj: "FileDescriptorLike", events: int, data: Any = None) -> selectors.SelectorKey:
        for group in self._groups:
            if len(group.get_map()) < GROUP_SOCKETS:
                return group.register(fileobj, events, data)
        self._groups.append(selectors.SelectSelector())
        return self._groups[-1].register(fileobj, events, data)

    def unregister(self, fileobj: "FileDescriptorLike") -> selectors.SelectorKey:
        for group in self._groups:
            if fileobj in group.get_map():
                key = group.unregister(fileobj)
                if not group.get_map():  # Windows refuses to select on nothing
                    self._groups.remove(group)
                return key
        raise KeyError(fileobj)

    def get_map(self) -> "ChainMap[FileDescriptorLike, selectors.SelectorKey]":
        maps: list[Any] = [group.get_map() for group in self._groups]
        return ChainMap(*maps)

    def select(self, timeout: float | None = None) -> Ready:
        """May return early with nothing, and an event loop then asks again."""
        is_long_wait = timeout is None or timeout > TICK_S
        if is_long_wait and len(self._groups) == 1:
            return self._groups[0].select(None if timeout is None else timeout - TICK_S)
        ready = [found for group in self._groups for found in group.select(0)]
        if not ready and (timeout is None or timeout > 0):
            time.sleep(NAP_S)
        return ready


def new_selector() -> selectors.BaseSelector:
    has_only_select = issubclass(selectors.DefaultSelector, selectors.SelectSelector)
    return GroupedSelector() if has_only_select else selectors.DefaultSelector()


class ExactLoop(asyncio.SelectorEventLoop):
    """Windows' default loop cannot watch sockets for us, and before Python 3.13 its clock moves by the tick."""

    def __init__(self) -> None:
        super().__init__(new_selector())

    def time(self) -> float:
        return clock_ns() / SECOND
