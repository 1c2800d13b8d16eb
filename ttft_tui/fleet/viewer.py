"""The pipe to the parent, for a process that has no event loop."""

import msgspec

from ttft_tui.core import events
from ttft_tui.engine.pipes import TEXT_BACKLOG_BYTES, PipeWriter


class Viewer:
    """One that stops reading misses the text of replies, and holds nothing up."""

    def __init__(self, fd: int) -> None:
        self._writer = PipeWriter(fd)
        self._batch: list[events.Event] = []

    def emit(self, event: events.Event) -> None:
        is_for_show = isinstance(event, events.Streamed | events.Reached)
        if not is_for_show or self._writer.unwritten_bytes < TEXT_BACKLOG_BYTES:
            self._batch.append(event)

    def flush(self) -> None:
        if self._batch:
            self._writer.put(msgspec.json.encode(self._batch) + b"\n")
            self._batch = []

    def close(self, patience_s: float) -> None:
        self.flush()
        self._writer.close(patience_s)
