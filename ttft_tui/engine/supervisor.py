"""A whole run: wires the scheduler to the journal and the viewer, and ends cleanly however it ends."""

import asyncio
import contextlib
import itertools
import signal
import sys
import time
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.errors import file_error
from ttft_tui.core.plan import Add, Command, Plan
from ttft_tui.core.record import Chunk, Record, RunInfo
from ttft_tui.core.secrets import scrub
from ttft_tui.core.units import UNITS, clock_ns, show_cost
from ttft_tui.engine.pipes import Outbox, listen
from ttft_tui.engine.scheduler import Scheduler
from ttft_tui.engine.target import Context
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.recording import journal

PART_REQUESTS = 100_000


class Run:
    def __init__(self, plan: Plan, outbox: Outbox) -> None:
        self._plan, self._info, self._emit = plan, plan.info, outbox.emit
        self._secrets = [secret for endpoint in plan.endpoints for secret in endpoint.secrets]
        self._journal: journal.Writer | None = None
        self._spent = 0.0
        self._ended: str | None = None
        self._idle = bool(plan.info.settings.every_ns)  # a watch has no end, so stopping it finishes it
        self._path, self._in_part = Path(plan.journal), 0

    async def main(self, stdin: BinaryIO) -> None:
        self._task = asyncio.current_task()
        sweeper = Sweeper()
        clock = "kernel" if sweeper.stamps.kernel else "portable"
        self._info = replace(self._info, environment=self._info.environment | {"clock": clock})
        try:
            self._journal = journal.Writer(self._path, self._info)
        except OSError as error:
            self._emit(events.Halted(str(file_error("write", self._path, error)), fatal=True))
            return
        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._stop, "interrupted")
        origin_ns = clock_ns()
        self._emit(events.Opened(origin_ns))
        context = Context(self._info.settings, sweeper, origin_ns, self._tell, self._finished)
        context.interactive = self._plan.interactive
        context.numbers = itertools.count(self._plan.requests_before + 1)
        try:
            with contextlib.suppress(asyncio.CancelledError):
                async with asyncio.TaskGroup() as tasks:
                    self._scheduler = Scheduler(self._plan, context, tasks)
                    listen(stdin, self._obey, lambda: self._stop("finished" if self._idle else "interrupted"))
                    await self._scheduler.run()
        except ExceptionGroup as group:
            # A traceback could show a key.
            cause = scrub(repr(group.exceptions[0]), self._secrets)
            self._ended = "failed"
            self._emit(events.Halted(f"The engine failed with {cause}; please report this.", fatal=True))
        self._task = None
        self._write(replace(self._info, ended=self._ended or "finished"))

    def _tell(self, event: events.Event) -> None:
        if isinstance(event, events.Progress) and not self._info.settings.every_ns:
            self._idle = event.idle
        self._emit(event)

    def _stop(self, why: str) -> None:
        self._ended = self._ended or why
        if task := self._task:
            self._task = None
            task.cancel()

    def _obey(self, command: Command) -> None:
        if not self._task:
            return
        if isinstance(command, Add):
            self._secrets += command.endpoint.secrets
            self._info = replace(self._info, targets=[*self._info.targets, command.endpoint.target])
            self._write(self._info)
        self._scheduler.obey(command)

    def _roll_if_due(self, writer: journal.Writer) -> journal.Writer:
        """A watch starts a new part each day (UTC), and when one is full."""
        now, day = time.time_ns(), UNITS["d"]
        if self._in_part < PART_REQUESTS and (not self._in_part or now // day == self._info.started_at // day):
            return writer
        writer.write(replace(self._info, ended="finished"))
        writer.close()
        self._emit(events.Rolled(str(self._path)))
        self._path, self._in_part, self._info = journal.next_part(self._path), 0, replace(self._info, started_at=now)
        return journal.Writer(self._path, self._info)

    def _write(self, entry: RunInfo | Record) -> None:
        if not self._journal:
            return
        try:
            if isinstance(entry, Record) and self._info.settings.every_ns:
                self._journal = self._roll_if_due(self._journal)
                self._in_part += 1
            self._journal.write(entry)
        except OSError as error:
            self._journal = None
            self._emit(events.Halted(str(file_error("write", self._path, error)), fatal=True))
            self._stop("failed")

    def _finished(self, record: Record) -> None:
        settings = self._info.settings
        if not settings.keep_text:
            record.prompt = None
            record.chunks = [Chunk(chunk.at_ns, chunk.kind, None, chunk.chars) for chunk in record.chunks]
        self._write(record)
        self._emit(events.Ended(record.target, record.request, replace(record, chunks=[], prompt=None)))
        self._spent += record.cost_usd or 0
        over = record.cost_usd and self._spent >= settings.max_cost
        if over and not (self._scheduler.halted or settings.every_ns):  # a watch counts by the day itself
            self._scheduler.halt()
            self._ended = "max_cost"
            spent, cap = show_cost(self._spent), show_cost(settings.max_cost)
            self._emit(events.Halted(f"Stopped after spending {spent}; raise --max-cost ({cap}) to go on.", False))
