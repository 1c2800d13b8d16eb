"""An engine of a fleet, as the coordinator sees it, and the kind that runs on this machine."""

import contextlib
import threading
from collections.abc import Callable
from typing import Protocol

import msgspec

from ttft_tui.core import events, process
from ttft_tui.core.plan import Plan

# Gets an engine's events on another thread, and None once it has gone.
Hear = Callable[[list[events.Event] | None], None]

EVENTS = msgspec.json.Decoder(list[events.Event])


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
        self.send(msgspec.json.encode(plan) + b"\n")

    def _read(self, hear: Hear) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.endswith(b"\n"):
                hear(EVENTS.decode(line))
        self._process.wait()
        hear(None)

    def send(self, line: bytes) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def dismiss(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
