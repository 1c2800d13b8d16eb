"""The relay's pipe to the clerk. It gives up on recording before it would hold anything back."""

import asyncio
import sys
from collections.abc import Callable

from ttft_tui.core import process
from ttft_tui.core.limits import MIB
from ttft_tui.engine import json_lines
from ttft_tui.engine.pipes import PipeWriter
from ttft_tui.tap.sightings import Sighting, framed
from ttft_tui.tap.tap_plan import CATCH_UP_S, TapPlan

# Waking the clerk takes a core from the application, so sightings wait to go together.
BATCH_S = 0.02
BACKLOG_BYTES = 512 * MIB


class Tee:
    """The clerk writes its events to our stdout. `on_lost` is called once if it has died or fallen far behind."""

    def __init__(self, plan: TapPlan, on_lost: Callable[[], None]) -> None:
        self._clerk = process.spawn("ttft_tui.tap.clerk", stdout=sys.stdout.fileno(), stderr=None)
        assert self._clerk.stdin
        self._writer = PipeWriter(self._clerk.stdin.fileno())
        self._writer.put(json_lines.as_line(plan))
        self._on_lost = on_lost
        self._batch: list[Sighting] = []
        self._is_lost = False

    def tell(self, sighting: Sighting) -> None:
        if not self._batch:
            asyncio.get_running_loop().call_later(BATCH_S, self._flush)
        self._batch.append(sighting)

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        if self._is_lost or not batch:
            return
        if self._clerk.poll() is None and self._writer.unwritten_bytes < BACKLOG_BYTES:
            self._writer.put(framed(batch))
            return
        self._is_lost = True
        self._clerk.kill()
        self._on_lost()

    def close(self) -> None:
        self._flush()
        self._writer.close(CATCH_UP_S)
        process.end(self._clerk, CATCH_UP_S)
