"""The pipe to the parent, for a process that has no event loop."""

import time

from ttft_tui.core import events
from ttft_tui.engine import json_lines
from ttft_tui.engine.pipes import TEXT_BACKLOG_BYTES, PipeWriter

BATCH_S = 0.02


class Viewer:
    """One that stops reading misses the text of replies, and holds nothing up."""

    def __init__(self, fd: int) -> None:
        self._writer = PipeWriter(fd)
        self._batch: list[events.Event] = []
        self._flushed_s = 0.0

    def emit(self, event: events.Event) -> None:
        is_for_show = isinstance(event, events.Streamed | events.Reached)
        if not is_for_show or self._writer.unwritten_bytes < TEXT_BACKLOG_BYTES:
            self._batch.append(event)

    @property
    def patience_s(self) -> float | None:
        """How much longer the events that it holds may wait. Waking the app for each would cost it frames."""
        return max(0, self._flushed_s + BATCH_S - time.monotonic()) if self._batch else None

    def flush(self) -> None:
        self._flushed_s = time.monotonic()
        if self._batch:
            self._writer.put(json_lines.as_line(self._batch))
            self._batch = []

    def close(self, patience_s: float) -> None:
        self.flush()
        self._writer.close(patience_s)
