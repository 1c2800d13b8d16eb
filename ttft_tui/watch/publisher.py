"""Takes what the monitor knows to state.json, the status file, Prometheus and the webhook."""

import contextlib
import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ttft_tui.core.errors import FileError
from ttft_tui.core.files import disk
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.drift import memory
from ttft_tui.drift.alert import Alert
from ttft_tui.watch.monitor import Monitor
from ttft_tui.watch.webhook import Webhook

if TYPE_CHECKING:
    from ttft_tui.watch.exporter import Exporter

# However often probes end, the files are written no more often than this.
SAVE_EVERY_NS = SECOND
# With nothing new they are written all the same, so that a stale status file means a dead watch.
HEARTBEAT_NS = 30 * SECOND
# While the webhook is down, alerts beyond this many are only logged.
MOST_UNSENT = 100


@dataclass
class Publisher:
    monitor: Monitor
    state_file: Path
    status_file: Path | None
    exporter: "Exporter | None"
    webhook: Webhook | None
    _saved_ns: int = 0
    _unsaved: bool = True
    _last_complaint: str | None = None

    def start(self) -> None:
        """Raises if the files cannot be written. Later on that is only logged, as the watch must go on."""
        state = self.monitor.memory
        if self.webhook:
            for alert in state.unsent:
                self.webhook.send(alert)
        else:
            state.unsent = []
        self._write()

    def note_probe(self, record: Record, counted: bool) -> None:
        self._unsaved = True
        if counted and self.exporter:
            self.exporter.observe(record)

    def publish(self) -> None:
        """Call it often. It writes only when that is due."""
        alerts = list(self.monitor.alerts)
        self.monitor.alerts.clear()
        if self.webhook:
            self._publish_with_webhook(self.webhook, alerts)
        elif alerts or self._save_is_due():
            self.save()

    def _publish_with_webhook(self, webhook: Webhook, alerts: list[Alert]) -> None:
        any_done = self._hear_from(webhook)
        state = self.monitor.memory
        room = max(0, MOST_UNSENT - len(state.unsent))
        to_send = alerts[:room]
        state.unsent += to_send
        # Saved before it is sent, so that a crash in between neither loses the alert nor decides it again.
        if alerts or any_done or self._save_is_due():
            self.save()
        for alert in to_send:
            webhook.send(alert)

    def _hear_from(self, webhook: Webhook) -> bool:
        """Logs its troubles, and forgets the alerts that it is done with. Returns whether there were any."""
        state = self.monitor.memory
        while webhook.troubles:
            self.monitor.log(f"The webhook failed ({webhook.troubles.popleft()}); trying again.")
        any_done = False
        while webhook.done:
            any_done = True
            alert, problem = webhook.done.popleft()
            state.unsent = [other for other in state.unsent if other is not alert]
            if problem:
                self.monitor.log(f"Gave up on an alert: the webhook failed ({problem}). Check --notify.")
        return any_done

    def _save_is_due(self) -> bool:
        interval_ns = SAVE_EVERY_NS if self._unsaved else HEARTBEAT_NS
        return clock_ns() - self._saved_ns >= interval_ns

    def save(self) -> None:
        """A failure is logged once, however long it lasts."""
        try:
            self._write()
        except FileError as error:
            if str(error) != self._last_complaint:
                self.monitor.log(str(error))
            self._last_complaint = str(error)
        else:
            self._last_complaint = None

    def _write(self) -> None:
        self._saved_ns = clock_ns()
        self._unsaved = False
        if self.exporter:
            self.exporter.update(self.monitor.memory)
        try:
            memory.write(self.state_file, self.monitor.memory)
        finally:
            if self.status_file:
                self._write_status(self.status_file)

    def _write_status(self, path: Path) -> None:
        status = json.dumps(self.monitor.status(time.time_ns()), indent=2).encode() + b"\n"
        try:
            disk.save(path, [status])
        except FileError:
            # A full disk has no room for a second copy, and the old one must not go on saying that all is well.
            with contextlib.suppress(OSError):
                path.write_bytes(status)
            raise

    def stop_webhook(self, wait_s: float) -> None:
        if self.webhook:
            self.webhook.close(wait_s)

    def close(self) -> None:
        self.save()
        if self.exporter:
            self.exporter.close()
