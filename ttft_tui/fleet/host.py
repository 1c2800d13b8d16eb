"""What runs inside a Dask worker: it starts an engine there, and passes lines to and from it.

The coordinator calls these functions by name. Those that wait do so off the worker's event loop.
"""

import asyncio
import contextlib
import hashlib
import queue
import threading
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ttft_tui.config import endpoints
from ttft_tui.config.schema import Config
from ttft_tui.core import process
from ttft_tui.core.errors import TtftError
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.units import clock_ns
from ttft_tui.core.version import VERSION
from ttft_tui.engine import json_lines
from ttft_tui.fleet.fleet_plan import FleetPlan, Recipe

# How long a poll waits for news.
POLL_S = 0.25
# An engine whose coordinator has not polled for this long is ended.
FORSAKEN_S = 4
DIGEST_CHARS = 8


def edition() -> str:
    """The version, and a digest of the source, as two checkouts may differ under one number."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=lambda path: path.parts):
        digest.update(path.read_text("utf-8").encode())
    return f"{VERSION}+{digest.hexdigest()[:DIGEST_CHARS]}"


def read_clock() -> int:
    return clock_ns()


class _Hosted:
    def __init__(self, plan_line: bytes) -> None:
        self.polled_s = time.monotonic()
        self.lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._process = process.spawn("ttft_tui.engine", stderr=None)
        threading.Thread(target=self._read, daemon=True).start()
        self.write(plan_line)

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self.lines.put(line)
        self.lines.put(None)

    def write(self, line: bytes) -> None:
        """An empty line closes its input."""
        stdin = self._process.stdin
        assert stdin
        if line:
            json_lines.send(stdin, line)
            return
        with contextlib.suppress(OSError):
            stdin.close()

    def end_when_forsaken(self, run: str) -> None:
        while time.monotonic() - self.polled_s < FORSAKEN_S:
            time.sleep(POLL_S)
        process.end(self._process)
        _HOSTED.pop(run, None)

    def take(self) -> list[bytes | None]:
        self.polled_s = time.monotonic()
        taken = []
        with contextlib.suppress(queue.Empty):
            taken.append(self.lines.get(timeout=POLL_S))
            while True:
                taken.append(self.lines.get_nowait())
        return taken


_HOSTED: dict[str, _Hosted] = {}


def _own_endpoint(endpoint: Endpoint, recipe: Recipe | None) -> Endpoint:
    """With this machine's keys, proxies and addresses. The prices stay those of the recording."""
    if recipe is None:
        return endpoint
    target = endpoint.target
    config = Config(providers={recipe.entry.provider: recipe.provider})
    own = endpoints.resolve(target.label, recipe.entry, config, target.warmup, priced=False)
    return replace(own, tariff=endpoint.tariff)


def _plan_line(fleet: FleetPlan) -> bytes:
    own = [_own_endpoint(one, fleet.recipes.get(one.target.label)) for one in fleet.plan.endpoints]
    return json_lines.as_line(replace(fleet.plan, endpoints=own))


def _problem(data: bytes) -> str | None:
    try:
        _plan_line(msgspec.json.decode(data, type=FleetPlan))
    except TtftError as error:
        return str(error)
    return None


def _start(run: str, data: bytes) -> None:
    fleet = msgspec.json.decode(data, type=FleetPlan)
    hosted = _Hosted(_plan_line(fleet))
    _HOSTED[run] = hosted
    hosted.polled_s = time.monotonic()
    threading.Thread(target=hosted.end_when_forsaken, args=[run], daemon=True).start()


async def problem(data: bytes) -> str | None:
    """Why this worker could not run the plan, such as a key that it lacks."""
    return await asyncio.to_thread(_problem, data)


async def start(run: str, data: bytes) -> None:
    await asyncio.to_thread(_start, run, data)


async def write(run: str, line: bytes) -> None:
    await asyncio.to_thread(_HOSTED[run].write, line)


async def poll(run: str) -> list[bytes | None]:
    """The engine's lines since the last poll. None follows its last."""
    return await asyncio.to_thread(_HOSTED[run].take)
