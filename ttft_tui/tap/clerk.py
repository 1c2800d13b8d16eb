"""The clerk. It reads a plan and then the relay's sightings from stdin, keeps the journal, and prints events."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from ttft_tui.core import events
from ttft_tui.core.clock import SYSTEM_CLOCK
from ttft_tui.core.errors import file_error
from ttft_tui.core.record import Record
from ttft_tui.core.units import clock_ns
from ttft_tui.engine import json_lines
from ttft_tui.engine.pipes import BACKLOG_BYTES, TEXT_BACKLOG_BYTES, PipeWriter
from ttft_tui.engine.scribe import Scribe
from ttft_tui.tap.calls import Calls
from ttft_tui.tap.sightings import LENGTH, Sighting
from ttft_tui.tap.tap_plan import TapPlan
from ttft_tui.wire.blocks import Written

# The application's work comes first.
NICENESS = 5


class Clerk:
    """A viewer that stops reading misses events, and a journal that fails is given up. Neither stops the other."""

    def __init__(self, plan: TapPlan, viewer: PipeWriter) -> None:
        self._viewer = viewer
        self._events: list[events.Event] = []
        self._untimed = 0
        self._path = Path(plan.journal)
        self._scribe: Scribe | None = None
        # The application may have called before this process had started.
        origin_ns = plan.info.started_at - _unix_lead_ns()
        self._calls = Calls(plan, origin_ns, _unix_lead_ns, self._emit, self._finished)
        try:
            self._scribe = Scribe(self._path, plan.info, rolls=False, clock=SYSTEM_CLOCK, emit=self._emit)
        except OSError as error:
            self._cannot_write(error)
        else:
            self._emit(events.Opened(origin_ns))
        self._flush()

    def take(self, batch: list[Sighting]) -> None:
        for sighting in batch:
            try:
                self._calls.take(sighting)
            except Exception:  # whatever one call holds, the others are recorded
                self._calls.give_up(sighting.call)
        self._flush()

    def close(self) -> None:
        self._write(lambda scribe: scribe.end("finished", self._untimed))
        self._flush()

    def _emit(self, event: events.Event) -> None:
        if isinstance(event, events.Joined):
            self._write(lambda scribe: scribe.add_target(event.target))
        elif isinstance(event, events.Passed):
            self._untimed += 1
        most_bytes = TEXT_BACKLOG_BYTES if isinstance(event, events.Streamed) else BACKLOG_BYTES
        if self._viewer.unwritten_bytes < most_bytes:
            self._events.append(event)

    def _flush(self) -> None:
        if self._events:
            self._viewer.put(json_lines.as_line(self._events))
            self._events = []

    def _finished(self, record: Record, request: list[Written]) -> None:
        self._write(lambda scribe: scribe.add_record(record, request))
        self._emit(events.Ended.of(record))

    def _write(self, entry: Callable[[Scribe], None]) -> None:
        try:
            if self._scribe:
                entry(self._scribe)
        except OSError as error:
            self._cannot_write(error)

    def _cannot_write(self, error: OSError) -> None:
        self._scribe = None
        problem = file_error("write", self._path, error)
        self._emit(events.Halted(f"{problem} Traffic still passes, but is no longer recorded.", fatal=True))


def _unix_lead_ns() -> int:
    return time.time_ns() - clock_ns()


def _batches(stdin: BinaryIO) -> Iterator[list[Sighting]]:
    decoder = msgspec.msgpack.Decoder(list[Sighting])
    while len(start := stdin.read(LENGTH.size)) == LENGTH.size:
        (size,) = LENGTH.unpack(start)
        data = stdin.read(size)
        if len(data) == size:
            yield decoder.decode(data)


def main() -> None:
    if sys.platform != "win32":
        os.nice(NICENESS)
    stdin = sys.stdin.buffer
    viewer = PipeWriter(sys.stdout.fileno())
    clerk = Clerk(msgspec.json.decode(stdin.readline(), type=TapPlan), viewer)
    for batch in _batches(stdin):
        clerk.take(batch)
    clerk.close()
    viewer.close()


if __name__ == "__main__":
    main()
