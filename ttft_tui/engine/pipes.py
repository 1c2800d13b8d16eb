"""The engine's pipes to its viewer. Threads serve both, so a slow viewer never blocks the clock."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable
from typing import BinaryIO

from ttft_tui.core import events
from ttft_tui.core.limits import MIB
from ttft_tui.core.plan import Command
from ttft_tui.engine import json_lines

# How long events are gathered for a viewer that draws or acts on them, and for one that only counts them.
PROMPT_BATCH_S = 0.01
LAZY_BATCH_S = 0.1
# How much may wait for a frozen viewer before text is left out. The journal still gets it all.
TEXT_BACKLOG_BYTES = 4 * MIB
# The viewer must hear of every request, so past this much no new one leaves. It is some 30,000 of them.
BACKLOG_BYTES = 16 * MIB
# How long the last events get to reach the viewer.
LAST_WORDS_S = 1
_END = b""


class PipeWriter:
    """Writes on a thread of its own. It `is_broken` once the other end has gone."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._batches: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Each thread adds to a count of its own.
        self._queued_bytes = 0
        self._written_bytes = 0
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()

    @property
    def unwritten_bytes(self) -> int:
        return self._queued_bytes - self._written_bytes

    @property
    def is_broken(self) -> bool:
        return not self._thread.is_alive()

    def put(self, batch: bytes) -> None:
        self._queued_bytes += len(batch)
        self._batches.put(batch)

    def _write(self) -> None:
        try:
            for batch in iter(self._batches.get, _END):
                unwritten = memoryview(batch)
                while unwritten:
                    written = os.write(self._fd, unwritten)
                    unwritten = unwritten[written:]
                self._written_bytes += len(batch)
        except OSError:
            return

    def close(self, patience_s: float = LAST_WORDS_S) -> None:
        self._batches.put(_END)
        self._thread.join(patience_s)


class Outbox:
    def __init__(self, fd: int, batch_s: float) -> None:
        self._writer = PipeWriter(fd)
        self._batch_s = batch_s
        self._batch: list[events.Event] = []

    @property
    def is_full(self) -> bool:
        return self._writer.unwritten_bytes > BACKLOG_BYTES

    @property
    def has_unsent(self) -> bool:
        return self._writer.unwritten_bytes > 0 and not self._writer.is_broken

    def emit(self, event: events.Event) -> None:
        is_for_show = isinstance(event, events.Streamed | events.Reached)
        if is_for_show and self._writer.unwritten_bytes > TEXT_BACKLOG_BYTES:
            return
        if not self._batch:
            asyncio.get_running_loop().call_later(self._batch_s, self.flush)
        self._batch.append(event)

    def flush(self) -> None:
        if self._batch:
            self._writer.put(json_lines.as_line(self._batch))
            self._batch = []

    def close(self) -> None:
        self.flush()
        self._writer.close()


def listen(stdin: BinaryIO, obey: Callable[[Command], None], closed: Callable[[], None]) -> None:
    """Calls `obey` with each command, and `closed` at the end of stdin, both on the loop."""
    loop = asyncio.get_running_loop()

    def read() -> None:
        try:
            for command in json_lines.commands_in(stdin):
                loop.call_soon_threadsafe(obey, command)
            loop.call_soon_threadsafe(closed)
        except RuntimeError:
            return  # the run ended first

    threading.Thread(target=read, daemon=True).start()
