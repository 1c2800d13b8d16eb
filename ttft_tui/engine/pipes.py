"""The engine's pipes to its viewer. Threads serve both, so a slow viewer never blocks the clock."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable
from typing import BinaryIO

import msgspec

from ttft_tui.core import events
from ttft_tui.core.plan import Command

# How long events are gathered for a viewer that draws or acts on them, and for one that only counts them.
PROMPT_BATCH_S = 0.01
LAZY_BATCH_S = 0.1
# Batches that may wait for a frozen viewer before text is left out. The journal still gets it all.
BACKLOG = 6000
# How long the last events get to reach the viewer.
LAST_WORDS_S = 1
_END = b""


class Outbox:
    def __init__(self, fd: int, batch_s: float) -> None:
        self._fd = fd
        self._batch_s = batch_s
        self._batch: list[events.Event] = []
        self._batches: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._encoder = msgspec.json.Encoder()
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    def emit(self, event: events.Event) -> None:
        viewer_is_frozen = self._batches.qsize() > BACKLOG
        if viewer_is_frozen and isinstance(event, events.Streamed):
            return
        if not self._batch:
            asyncio.get_running_loop().call_later(self._batch_s, self._flush)
        self._batch.append(event)

    def _flush(self) -> None:
        if self._batch:
            self._batches.put(self._encoder.encode(self._batch) + b"\n")
            self._batch = []

    def _write(self) -> None:
        try:
            for batch in iter(self._batches.get, _END):
                unwritten = memoryview(batch)
                while unwritten:
                    written = os.write(self._fd, unwritten)
                    unwritten = unwritten[written:]
        except OSError:
            return  # the viewer is gone, which the end of stdin also tells

    def close(self) -> None:
        self._flush()
        self._batches.put(_END)
        self._thread.join(LAST_WORDS_S)


def listen(stdin: BinaryIO, obey: Callable[[Command], None], closed: Callable[[], None]) -> None:
    """Calls `obey` with each command, and `closed` at the end of stdin, both on the loop."""
    loop = asyncio.get_running_loop()

    def read() -> None:
        try:
            for line in stdin:
                if line.endswith(b"\n"):
                    loop.call_soon_threadsafe(obey, msgspec.json.decode(line, type=Command))
            loop.call_soon_threadsafe(closed)
        except RuntimeError:
            return  # the run ended first

    threading.Thread(target=read, daemon=True).start()
