"""The engine process, as its parent sees it: commands in, events out."""

import contextlib
import os
import queue
import signal
import tempfile
import threading

from ttft_tui.core import events, process
from ttft_tui.core.plan import Command, Plan
from ttft_tui.core.secrets import scrub
from ttft_tui.engine import json_lines
from ttft_tui.fleet.fleet_plan import FleetPlan
from ttft_tui.tap.tap_plan import TapPlan

# Once the process has ended, only what is left in its pipe remains to be read.
READER_PATIENCE_S = 1


def _environment_without(secrets: list[str]) -> dict[str, str]:
    """Keys reach the engine through its pipe alone. Search paths stay, as it cannot start without them."""
    environment = {}
    for name, value in os.environ.items():
        holds_secret = scrub(value, secrets) != value
        if not holds_secret or "PATH" in name:
            environment[name] = value
    return environment


class Engine:
    """It starts at once and waits for its plan, so that its imports overlap with our own work.

    It is `gone` once the process has ended and all its events have been taken.
    """

    def __init__(self, secrets: list[str], module: str = "ttft_tui.engine") -> None:
        self.gone = False
        self._secrets = secrets
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - the reader closes it
        self._process = process.spawn(module, stderr=self._errors, env=_environment_without(secrets))
        self._batches: queue.SimpleQueue[list[events.Event] | None] = queue.SimpleQueue()  # None ends them
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, self._errors:
            for batch in json_lines.batches_in(lines):
                self._batches.put(batch)
            code = self._process.wait()
            if code != 0:
                self._batches.put([self._death(code)])
        self._batches.put(None)

    def _death(self, code: int) -> events.Halted:
        if code < 0:  # then whatever it wrote last is not why
            cause = f"signal {-code}, {signal.strsignal(-code)}"
        else:
            cause = scrub(process.last_words(self._errors), self._secrets) or f"exit code {code}"
        message = f"The measuring process died ({cause}). Finished requests are kept; run again for more."
        return events.Halted(message, fatal=True)

    def send(self, message: Plan | FleetPlan | TapPlan | Command) -> None:
        json_lines.send(self._process.stdin, json_lines.as_line(message))

    def take(self, wait_s: float = 0) -> list[events.Event]:
        """All the events that have come, after waiting up to `wait_s` for the first."""
        taken: list[events.Event] = []
        with contextlib.suppress(queue.Empty):
            batch = self._batches.get(timeout=wait_s)
            while batch is not None:
                taken += batch
                batch = self._batches.get_nowait()
            self.gone = True
        return taken

    def close(self, patience_s: float = process.PATIENCE_S) -> None:
        process.end(self._process, patience_s)
        self._reader.join(READER_PATIENCE_S)
