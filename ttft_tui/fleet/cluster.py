"""The workers of a Dask cluster as members of a fleet. Dask only carries their lines; it schedules nothing."""

import asyncio
import logging
import threading
import uuid
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import msgspec
from distributed import Client
from msgspec.structs import replace

from ttft_tui.core.errors import TtftError
from ttft_tui.core.plan import Endpoint, Plan
from ttft_tui.core.text import one_line, shorten
from ttft_tui.core.units import clock_ns
from ttft_tui.engine import json_lines
from ttft_tui.fleet import host
from ttft_tui.fleet.fleet_plan import FleetPlan
from ttft_tui.fleet.members import Hear

T = TypeVar("T")

CONNECT_S = 10
# A first call imports our package on the worker, and may run a key's command.
PREPARE_S = 120
# A worker that has not answered a poll for this long is lost.
SILENT_S = 5
# A poll costs as much as a hundred tokens. Under load no text is shown, so few will do.
BETWEEN_POLLS_S = 0.2
CLOCK_READINGS = 7
CAUSE_CHARS = 200


class _Link:
    """The Dask client, on an event loop of its own."""

    def __init__(self, address: str) -> None:
        logging.disable(logging.CRITICAL)  # Dask's complaints would bury ours
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        try:
            self._client = self.wait_for(self._connect(address))
        except Exception as error:
            mend = "Check the address, and for tls:// Dask's own settings."
            raise TtftError(f"Cannot reach the Dask scheduler ({_cause(error)}). {mend}") from None

    async def _connect(self, address: str) -> Any:
        return await Client(address, asynchronous=True, timeout=CONNECT_S, set_as_default=False)

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    async def workers(self) -> dict[str, str]:
        """Each one's name, by its address."""
        identity = await self._client.scheduler.identity(n_workers=-1)
        return {address: one_line(str(facts["name"])) for address, facts in identity["workers"].items()}

    async def call(self, worker: str, function: Callable[..., Any], *arguments: Any, within_s: float = SILENT_S) -> Any:
        results = await asyncio.wait_for(self._client.run(function, *arguments, workers=[worker]), within_s)
        return results[worker]


def _cause(error: BaseException) -> str:
    return shorten(one_line(str(error)), CAUSE_CHARS).rstrip(".") or type(error).__name__


def _without_secrets(fleet: FleetPlan, plan: Plan) -> bytes:
    """An endpoint that has no recipe is a server of ours, which takes no key."""
    bare = [
        Endpoint(target=one.target, url="", tariff=one.tariff) if one.target.label in fleet.recipes else one
        for one in plan.endpoints
    ]
    return msgspec.json.encode(FleetPlan(plan=replace(plan, endpoints=bare, journal=""), recipes=fleet.recipes))


class RemoteMember:
    def __init__(self, link: _Link, address: str, name: str, fleet: FleetPlan) -> None:
        self.name = name
        self.lead_ns = 0
        self._link = link
        self._address = address
        self._fleet = fleet
        self._run = uuid.uuid4().hex
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()

    async def check(self, edition: str) -> str | None:
        """What keeps it from taking part, as a sentence."""
        mend = f"Install this one ({edition}) on it."
        try:
            theirs = await self._link.call(self._address, host.edition, within_s=PREPARE_S)
        except Exception as error:
            return f"Worker {self.name} has no ttft-tui that can take part ({_cause(error)}). {mend}"
        if theirs != edition:
            return f"Worker {self.name} has another version of ttft-tui ({one_line(str(theirs))}). {mend}"
        try:
            data = _without_secrets(self._fleet, replace(self._fleet.plan, stages=[]))
            problem = await self._link.call(self._address, host.problem, data, within_s=PREPARE_S)
            await self._compare_clocks()
        except Exception as error:
            return f"Worker {self.name} did not answer ({_cause(error)}). Check it, and run again."
        return f"On worker {self.name}: {problem}" if problem else None

    async def _compare_clocks(self) -> None:
        """The quickest round trip leaves the least doubt. It only places requests on the timeline."""
        readings = []
        for _ in range(CLOCK_READINGS):
            before_ns = clock_ns()
            theirs_ns = await self._link.call(self._address, host.read_clock)
            after_ns = clock_ns()
            round_trip_ns = after_ns - before_ns
            lead_ns = theirs_ns - (before_ns + after_ns) // 2
            readings.append((round_trip_ns, lead_ns))
        _, self.lead_ns = min(readings)

    def start(self, plan: Plan, hear: Hear) -> None:
        self._running = asyncio.run_coroutine_threadsafe(self._attend(plan, hear), self._link.loop)

    async def _attend(self, plan: Plan, hear: Hear) -> None:
        try:
            data = _without_secrets(self._fleet, plan)
            await self._link.call(self._address, host.start, self._run, data, within_s=PREPARE_S)
            async with asyncio.TaskGroup() as tasks:
                writing = tasks.create_task(self._write())
                await self._poll(hear)
                writing.cancel()
        finally:
            hear(None)

    async def _poll(self, hear: Hear) -> None:
        while True:
            lines = await self._link.call(self._address, host.poll, self._run)
            for batch in json_lines.batches_in(line for line in lines if line is not None):
                hear(batch)
            has_ended = None in lines
            if has_ended:
                return
            if self._fleet.plan.info.settings.is_load:
                await asyncio.sleep(BETWEEN_POLLS_S)

    async def _write(self) -> None:
        while True:
            line = await self._lines.get()
            await self._link.call(self._address, host.write, self._run, line)

    def send(self, line: bytes) -> None:
        self._link.loop.call_soon_threadsafe(self._lines.put_nowait, line)

    def dismiss(self) -> None:
        self.send(b"")


def members(fleet: FleetPlan, address: str) -> list[RemoteMember]:
    """Every worker is checked before any is started. Raises TtftError."""
    link = _Link(address)
    names = link.wait_for(link.workers())
    if not names:
        raise TtftError("The Dask cluster has no worker. Start one with `dask worker ADDRESS`.")
    by_name = sorted(names, key=lambda worker: names[worker])
    found = [RemoteMember(link, worker, names[worker], fleet) for worker in by_name]

    async def check_all() -> list[str | None]:
        edition = host.edition()
        return await asyncio.gather(*(member.check(edition) for member in found))

    problems = [problem for problem in link.wait_for(check_all()) if problem]
    if problems:
        raise TtftError(f"{' '.join(problems)} Nothing was sent.")
    return found
