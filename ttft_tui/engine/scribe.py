"""Keeps a run's journal, and starts its next part where the run rolls over."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.allotment import Allotment
from ttft_tui.core.budget import Budget
from ttft_tui.core.clock import Clock
from ttft_tui.core.record import Record, RunInfo, ServerState, Target
from ttft_tui.core.units import UNITS
from ttft_tui.recording import journal
from ttft_tui.recording.block_numbers import BlockNumbers
from ttft_tui.wire.blocks import Written

PART_REQUESTS = 100_000


class Scribe:
    """Raises OSError. With `rolls`, a new part starts each day (UTC), and when one is full."""

    def __init__(
        self, path: Path, info: RunInfo, rolls: bool, clock: Clock, emit: Callable[[events.Event], None]
    ) -> None:
        self.path = path
        self._info = info
        self._rolls = rolls
        self._clock = clock
        self._emit = emit
        self._in_part = 0
        self._numbers = BlockNumbers(info.settings.keep_text)
        self._writer = journal.Writer(path, info)

    def add_target(self, target: Target) -> None:
        self.update(targets=[*self._info.targets, target])

    def add_allotments(self, allotments: list[Allotment]) -> None:
        self.update(planned=[*self._info.planned, *allotments])

    def set_budget(self, budget: Budget) -> None:
        self.update(settings=replace(self._info.settings, budget=budget))

    def update(self, **fields: Any) -> None:
        """Changes these fields of the run's description."""
        self._info = replace(self._info, **fields)
        self._writer.write(self._info)

    def add_server_state(self, state: ServerState) -> None:
        self._writer.write(state)

    def add_record(self, record: Record, request: list[Written]) -> None:
        """The record is left as it is."""
        if self._rolls and self._part_is_done():
            self._roll()
        self._in_part += 1
        stored = replace(record)
        if not self._info.settings.keep_text:
            stored.prompt = None
            stored.chunks = [replace(chunk, text=None) for chunk in record.chunks]
        self._numbers.write_into(stored, request)
        self._writer.write(stored)

    def end(self, why: str, untimed: int = 0) -> None:
        self._writer.write(replace(self._info, ended=why, untimed=untimed))

    def close(self) -> None:
        self._writer.close()

    def _part_is_done(self) -> bool:
        is_another_day = self._clock.unix_ns() // UNITS["d"] != self._info.started_at // UNITS["d"]
        return self._in_part >= PART_REQUESTS or (self._in_part > 0 and is_another_day)

    def _roll(self) -> None:
        self.end("finished")
        self.close()
        self._emit(events.Rolled(str(self.path)))
        self.path = journal.next_part(self.path)
        self._in_part = 0
        self._numbers = BlockNumbers(self._info.settings.keep_text)
        self._info = replace(self._info, started_at=self._clock.unix_ns())
        self._writer = journal.Writer(self.path, self._info)
