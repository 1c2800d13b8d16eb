"""A whole run: wires the conductor to the network, the journal and the viewer, and ends cleanly however it ends."""

import asyncio
import contextlib
import itertools
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.clock import SYSTEM_CLOCK
from ttft_tui.core.errors import file_error
from ttft_tui.core.issued_key import IssuedKey, KeySource
from ttft_tui.core.plan import Add, Command, Endpoint, Plan, Rejudge
from ttft_tui.core.process import SPARE_FILES, raise_file_limit
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.engine.conductor import Conductor
from ttft_tui.engine.context import Context
from ttft_tui.engine.crash import cause_of
from ttft_tui.engine.pipes import Outbox, listen
from ttft_tui.engine.renewal import run_command
from ttft_tui.engine.scribe import Scribe
from ttft_tui.engine.spending import Spending, paid_for
from ttft_tui.net.channel import Channel, NoRoom
from ttft_tui.net.http_channel import HttpChannel
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.wire.blocks import Written

# How often a run that is over looks whether its viewer has heard it all.
UNSENT_POLL_S = 0.005


class Supervisor:
    def __init__(self, plan: Plan, outbox: Outbox, secrets: list[str]) -> None:
        """Adds to `secrets` those that it learns of later."""
        self._plan = plan
        self._settings = plan.info.settings
        self._outbox = outbox
        self._emit = outbox.emit
        self._secrets = secrets
        self._sweeper = Sweeper()
        self._sockets_left = raise_file_limit() - SPARE_FILES
        self._scribe: Scribe | None = None
        self._task = asyncio.current_task()
        self._spending = Spending(plan, SYSTEM_CLOCK)
        self._dismissed = False
        self._idle = False
        self._ended: str | None = None

    async def run(self, stdin: BinaryIO) -> None:
        keeps_the_journal = not self._plan.in_fleet
        if keeps_the_journal and not self._open_journal():
            return
        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._dismiss, "interrupted")
        asyncio.get_running_loop().set_exception_handler(self._on_loop_error)
        context = self._context()
        self._emit(events.Opened(context.origin_ns))
        if self._plan.for_ns is not None:
            asyncio.get_running_loop().call_later(self._plan.for_ns / SECOND, self._stop, "finished")
        try:
            with contextlib.suppress(asyncio.CancelledError):
                async with asyncio.TaskGroup() as tasks:
                    self._conductor = Conductor(context, tasks)
                    listen(stdin, self._obey, self._on_viewer_gone)
                    await self._conductor.run()
        except ExceptionGroup as group:
            self._report_crash(group)
        self._task = None
        self._write(lambda scribe: scribe.end(self._ended or "finished"))
        if self._plan.in_fleet and self._ended != "failed" and not self._dismissed:
            self._emit(events.Closed())
        await self._wait_to_be_heard()

    async def _wait_to_be_heard(self) -> None:
        """A viewer that was stopped, as by Ctrl-Z, must still learn what was sent and spent meanwhile."""
        self._outbox.flush()
        while self._outbox.has_unsent and not self._dismissed:
            await asyncio.sleep(UNSENT_POLL_S)

    def _report_crash(self, error: BaseException) -> None:
        self._ended = "failed"
        cause = cause_of(error, self._secrets)
        self._emit(events.Halted(f"The engine failed ({cause}); please report this.", fatal=True))

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, details: dict[str, Any]) -> None:
        """The loop would only log a callback's error, and the run would go on without its sweeps or deadlines."""
        is_from_a_callback = "handle" in details and "exception" in details
        if is_from_a_callback and self._task:
            self._report_crash(details["exception"])
            self._stop("failed")

    def _open_journal(self) -> bool:
        plan = self._plan
        path = Path(plan.journal)
        stamps = "kernel" if self._sweeper.stamps.kernel else "portable"
        info = replace(plan.info, environment=plan.info.environment | {"clock": stamps})
        try:
            self._scribe = Scribe(path, info, plan.policy.rolls_journal, SYSTEM_CLOCK, self._emit)
        except OSError as error:
            self._cannot_write(path, error)
        return self._scribe is not None

    def _context(self) -> Context:
        return Context(
            plan=self._plan,
            clock=SYSTEM_CLOCK,
            origin_ns=SYSTEM_CLOCK.now_ns(),
            open_channel=self._open_channel,
            request_numbers=itertools.count(self._plan.requests_before + 1),
            emit=self._tell,
            finished=self._finished,
            is_held=lambda: self._outbox.is_full or self._spending.is_at_cap(),
            fetch_key=self._fetch_key,
        )

    async def _fetch_key(self, source: KeySource) -> IssuedKey:
        key = await run_command(source)
        self._secrets.append(key.text)
        return key

    def _open_channel(self, endpoint: Endpoint) -> Channel:
        """Streams may not take the last files. The journal needs some, and so does a simulator with the same limit."""
        if self._sockets_left <= 0:
            return NoRoom()
        self._sockets_left -= 1
        return HttpChannel(endpoint, self._sweeper, reuse=self._settings.connection == "reuse")

    def _tell(self, event: events.Event) -> None:
        if isinstance(event, events.Progress):
            self._idle = event.idle
        if isinstance(event, events.Allotted):
            self._write(lambda scribe: scribe.add_allotments(event.allotments))
        self._emit(event)

    def _obey(self, command: Command) -> None:
        if not self._task:
            return
        if isinstance(command, Rejudge):
            self._write(lambda scribe: scribe.set_budget(command.budget))
            return
        if isinstance(command, Add):
            self._secrets += command.endpoint.secrets
            self._write(lambda scribe: scribe.add_target(command.endpoint.target))
        self._conductor.obey(command)

    def _on_viewer_gone(self) -> None:
        nothing_was_left = self._idle or self._plan.policy.endless
        self._dismiss("finished" if nothing_was_left else "interrupted")

    def _dismiss(self, why: str) -> None:
        self._dismissed = True
        self._stop(why)

    def _stop(self, why: str) -> None:
        self._ended = self._ended or why
        if self._task:
            self._task.cancel()
            self._task = None

    def _write(self, entry: Callable[[Scribe], None]) -> None:
        """A journal that fails ends the run, as what followed would be lost."""
        if self._scribe is None:
            return
        try:
            entry(self._scribe)
        except OSError as error:
            self._cannot_write(self._scribe.path, error)
            self._scribe = None
            self._stop("failed")

    def _cannot_write(self, path: Path, error: OSError) -> None:
        self._emit(events.Halted(str(file_error("write", path, error)), fatal=True))

    def _finished(self, record: Record, request: list[Written]) -> None:
        self._write(lambda scribe: scribe.add_record(record, request))
        if self._plan.in_fleet:
            self._emit(events.Delivered(record, list(request)))
        else:
            self._emit(events.Ended.of(record))
        if cost_usd := paid_for(record):
            self._spend(cost_usd)
        self._sweeper.keep_up()

    def _spend(self, cost_usd: float) -> None:
        self._spending.add(cost_usd)
        is_over = self._plan.policy.stops_at_max_cost and self._spending.is_at_cap()
        if not is_over or self._conductor.lineup.halted:
            return
        self._conductor.lineup.halt()
        self._ended = "max_cost"
        self._emit(self._spending.halted())
