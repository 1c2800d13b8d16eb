"""An engine of a fleet, as the coordinator sees it, and the kind that runs on this machine."""

import contextlib
import threading
from collections.abc import Callable
from typing import Protocol

from ttft_tui.core import events, process
from ttft_tui.core.plan import Plan
from ttft_tui.engine import json_lines

# Gets an engine's events on another thread, and None once it has gone.
Hear = Callable[[list[events.Event] | None], None]


class Member(Protocol):
    """Its clock is `lead_ns` ahead of ours."""

    name: str
    lead_ns: int

    def start(self, plan: Plan, hear: Hear) -> None: ...

    def send(self, line: bytes) -> None:
        """Never waits, and never fails."""

    def dismiss(self) -> None:
        """It cancels what is open, delivers that, and ends."""


class LocalMember:
    lead_ns = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self._process = process.spawn("ttft_tui.engine", stderr=None)

    def start(self, plan: Plan, hear: Hear) -> None:
        threading.Thread(target=self._read, args=[hear], daemon=True).start()
        self.send(json_lines.as_line(plan))

    def _read(self, hear: Hear) -> None:
        assert self._process.stdout
        for batch in json_lines.batches_in(self._process.stdout):
            hear(batch)
        self._process.wait()
        hear(None)

    def send(self, line: bytes) -> None:
        json_lines.send(self._process.stdin, line)

    def dismiss(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
