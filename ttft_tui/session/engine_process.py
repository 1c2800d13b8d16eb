"""The engine process, as its parent sees it: commands in, events out."""

import contextlib
import os
import queue
import tempfile
import threading

import msgspec

from ttft_tui.core import events, process
from ttft_tui.core.plan import Command, Plan
from ttft_tui.core.secrets import scrub


class Engine:
    """It starts at once and waits for its plan, so that its imports overlap with our own work."""

    def __init__(self, secrets: list[str]) -> None:
        self.gone = False
        self._secrets = secrets
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        # Keys reach it through the pipe alone, so they do not show in its environment.
        env = {name: value for name, value in os.environ.items() if scrub(value, secrets) == value or "PATH" in name}
        self._process = process.spawn("ttft_tui.engine", stderr=self._errors, env=env)
        self._batches: queue.SimpleQueue[list[events.Event] | None] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._process.stdout
        decoder = msgspec.json.Decoder(list[events.Event])
        with self._process.stdout as lines, self._errors:
            for line in lines:
                if line.endswith(b"\n"):
                    self._batches.put(decoder.decode(line))
            if code := self._process.wait():
                cause = scrub(process.last_words(self._errors), self._secrets)
                cause = cause or (f"killed by signal {-code}" if code < 0 else f"exit code {code}")
                message = f"The measuring process died ({cause}). Finished requests are kept; run again for more."
                self._batches.put([events.Halted(message, fatal=True)])
        self._batches.put(None)

    def send(self, message: Plan | Command) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # its end is reported as an event
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()

    def take(self, wait_s: float = 0) -> list[events.Event]:
        taken: list[events.Event] = []
        with contextlib.suppress(queue.Empty):
            batch = self._batches.get(timeout=wait_s) if wait_s else self._batches.get_nowait()
            while batch is not None:
                taken += batch
                batch = self._batches.get_nowait()
            self.gone = True
        return taken

    def close(self) -> None:
        process.end(self._process)
        self._reader.join(1)
