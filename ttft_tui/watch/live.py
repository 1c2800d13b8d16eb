"""A live run that probes for ever, and feeds the monitor and its outlets."""

import contextlib
import json
import subprocess
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ttft_tui.core import events, process
from ttft_tui.core.errors import FileError, file_error
from ttft_tui.core.files import disk
from ttft_tui.core.plan import Pause, Plan
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.drift import memory
from ttft_tui.drift.detector import watched_metric
from ttft_tui.drift.memory import Watched
from ttft_tui.planning.setup import Setup
from ttft_tui.recording import journal, names
from ttft_tui.session.live import LiveRun
from ttft_tui.watch.monitor import Monitor, fingerprint
from ttft_tui.watch.webhook import Webhook

if TYPE_CHECKING:
    from ttft_tui.recording.store import Stored
    from ttft_tui.watch.exporter import Exporter

SAVE_EVERY_NS = SECOND
# After a crash the saved count may trail the journal, and a request's number must never repeat.
NUMBERS_SKIPPED = 100_000
UNSENT_KEPT = 100


class Outlets(NamedTuple):
    notify: str | None = None
    status_file: Path | None = None
    prometheus: str | None = None


class WatchRun(LiveRun):
    """`path` is a folder of parts."""

    def __init__(self, setup: Setup, path: Path, outlets: Outlets, for_ns: int | None = None) -> None:
        super().__init__(setup, path)
        self.heard: set[str] = set()
        self._outlets, self._for_ns = outlets, for_ns
        self._saved_ns, self._unsaved = 0, True
        self._sealers: list[subprocess.Popen[bytes]] = []
        self._complaint: str | None = None
        self._exporter: Exporter | None = None
        try:
            path.mkdir(exist_ok=True)
            self._lock = (path / "lock").open("ab")
        except OSError as error:
            raise file_error("write to", path, error) from None
        if not journal.try_lock(self._lock):
            self._lock.close()
            raise FileError(f"Another watch is already writing {path}. Stop it, or give this one another --name.")
        targets = [endpoint.target for endpoint in setup.endpoints]
        self.monitor = Monitor(self._recall(), setup.settings, setup.tags, any(t.simulated for t in targets))
        if outlets.prometheus:
            from ttft_tui.watch import exporter

            self._exporter = exporter.Exporter(outlets.prometheus, targets, setup.tags)
        self._webhook = Webhook(outlets.notify) if outlets.notify else None

    def _recall(self) -> memory.Memory:
        state, setup = memory.read(self.path / memory.FILE), self.setup
        asked = setup.cases[0].prompts, setup.settings.connection, watched_metric(setup.settings.budget)
        known, state.targets = state.targets, {}
        for target in (endpoint.target for endpoint in setup.endpoints):
            mark, old = fingerprint(target, *asked), known.get(target.label)
            state.targets[target.label] = old if old and old.fingerprint == mark else Watched(mark)
            if old and old.fingerprint != mark:
                self.notify(f"{target.label} or its probe has changed, so its normal is learned again.")
        if state.running:
            state.requests += NUMBERS_SKIPPED
        state.running = True
        return state

    def start(self) -> None:
        state = self.monitor.memory
        for part in names.files_in(self.path):
            if journal.beside(part).exists():
                self._seal_aside(part)
        state.unsent = state.unsent if self._webhook else []
        for alert in state.unsent:
            assert self._webhook
            self._webhook.send(alert)
        self._save(strict=True)
        super().start()

    def _plan(self) -> Plan:
        state = self.monitor.memory
        parts = sorted(path.name.partition(".")[0] for path in self.path.glob("part-*"))
        first = journal.next_part(self.path / f"{parts[-1] if parts else 'part-0'}.parquet.journal")
        return replace(
            super()._plan(),
            journal=str(first),
            requests_before=state.requests,
            rounds_before=state.rounds,
            paused=state.capped,
        )

    def _seal_aside(self, part: Path) -> None:
        """In a process of its own, so that ours never holds a day's rows or even loads polars."""
        for done in [sealer for sealer in self._sealers if sealer.poll() is not None]:
            process.end(done)
            assert done.stdout
            done.stdout.close()
            self._sealers.remove(done)
        self._sealers.append(process.spawn("ttft_tui.recording", str(part), stderr=subprocess.DEVNULL))

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self.send(Pause(paused or self.monitor.memory.capped))

    def _follow(self, wait_s: float = 0) -> list[events.Event]:
        taken, monitor = super()._follow(wait_s), self.monitor
        capped = monitor.memory.capped
        if self.running:
            monitor.tick(time.time_ns(), self.now_ns)
        for event in taken:
            if isinstance(event, events.Ended):
                self._unsaved = True
                self.heard |= {event.target} if event.record.first_token_ns is not None else set()
                if monitor.observe(event.record) and self._exporter:
                    self._exporter.observe(event.record)
            elif isinstance(event, events.Rolled):
                self._seal_aside(Path(event.journal.removesuffix(journal.SUFFIX)))
        if self.running:
            monitor.tick(time.time_ns(), self.now_ns)
        if monitor.memory.capped != capped:
            self.pause(self.paused)
        self._publish()
        self.expired = self._for_ns is not None and self.now_ns >= self._for_ns
        return taken

    def _publish(self) -> None:
        monitor, state = self.monitor, self.monitor.memory
        fresh = [monitor.alerts.popleft() for _ in range(len(monitor.alerts))]
        urgent = bool(fresh)
        while self._webhook and self._webhook.troubles:
            monitor.log(f"The webhook failed ({self._webhook.troubles.popleft()}); trying again.")
        while self._webhook and self._webhook.done:
            alert, problem = self._webhook.done.popleft()
            state.unsent, urgent = [other for other in state.unsent if other is not alert], True
            if problem:
                monitor.log(f"Gave up on an alert: the webhook failed ({problem}). Check --notify.")
        fresh = fresh[: max(0, UNSENT_KEPT - len(state.unsent))] if self._webhook else []
        state.unsent += fresh
        # Saved before it is sent, so that a crash in between neither loses the alert nor decides it again.
        if (
            urgent
            or (self._unsaved and clock_ns() - self._saved_ns >= SAVE_EVERY_NS)
            or clock_ns() - self._saved_ns >= 30 * SECOND
        ):
            self._save()
        for alert in fresh:
            assert self._webhook
            self._webhook.send(alert)
        while monitor.lines:
            self._notices.append(monitor.lines.popleft())

    def _save(self, strict: bool = False) -> None:
        self._saved_ns, self._unsaved = clock_ns(), False
        if self._exporter:
            self._exporter.update(self.monitor.memory)
        try:
            memory.write(self.path / memory.FILE, self.monitor.memory)
            if self._outlets.status_file:
                disk.save(
                    self._outlets.status_file,
                    [json.dumps(self.monitor.status(time.time_ns()), indent=2).encode(), b"\n"],
                )
            self._complaint = None
        except FileError as error:
            if strict:
                raise
            if str(error) != self._complaint:
                self.monitor.log(str(error))
            self._complaint = str(error)

    def parts(self) -> "list[Stored]":
        from ttft_tui.recording.library import open_parts

        return open_parts(self.path) if self.monitor.memory.requests else []

    def seal(self) -> "list[Stored]":
        """Saves everything, and returns nothing: weeks of rows are for `report` to read."""
        if self._lock.closed:
            return []
        self.close()
        if self._webhook:
            self._webhook.close(wait_s=5 if self.expired else 0.5)
        self._follow()
        self.monitor.memory.running = False
        self._save()
        if self._exporter:
            self._exporter.close()
        for sealer in self._sealers:
            process.end(sealer, patience_s=0.2)
        self._lock.close()
        from ttft_tui.recording.store import seal

        for part in names.files_in(self.path)[-1:]:
            with contextlib.suppress(FileError):  # the journal stays, and opens just as well
                seal(part)
        return []
