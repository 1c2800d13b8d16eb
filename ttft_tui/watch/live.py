"""A live run that probes for ever, and feeds the monitor and its outlets."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.plan import Pause, Plan
from ttft_tui.core.record import Record, Target
from ttft_tui.drift import memory
from ttft_tui.drift.detector import watched_metric
from ttft_tui.drift.memory import Memory, Watched
from ttft_tui.planning.setup import Setup
from ttft_tui.recording import journal
from ttft_tui.session.live import LiveRun
from ttft_tui.watch.monitor import Monitor, fingerprint
from ttft_tui.watch.publisher import Publisher
from ttft_tui.watch.watch_folder import WatchFolder
from ttft_tui.watch.webhook import Webhook

if TYPE_CHECKING:
    from ttft_tui.recording.store import Stored
    from ttft_tui.watch.exporter import Exporter

# After a crash the saved count may trail the journal, and a request's number must never repeat.
NUMBERS_SKIPPED = 100_000
# How long a last alert may take to leave. Someone who stops the watch is waiting for it to end.
LAST_ALERT_WAIT_S = 5
LAST_ALERT_WAIT_IF_STOPPED_S = 0.5


class Outlets(NamedTuple):
    notify: str | None = None
    status_file: Path | None = None
    prometheus: str | None = None


def _start_exporter(listen: str, targets: list[Target], tags: dict[str, str]) -> "Exporter":
    from ttft_tui.watch.exporter import Exporter  # loads prometheus_client

    return Exporter(listen, targets, tags)


class WatchRun(LiveRun):
    """`path` is a folder of parts. `heard` holds the targets that have sent a token since this start."""

    def __init__(self, setup: Setup, path: Path, outlets: Outlets, for_ns: int | None = None) -> None:
        super().__init__(setup, path)
        self.heard: set[str] = set()
        self._for_ns = for_ns
        self._folder = WatchFolder(path)
        self.monitor = Monitor(self._recall(), setup.settings, setup.tags, setup.simulated)
        self._publisher = Publisher(
            monitor=self.monitor,
            state_file=path / memory.FILE,
            status_file=outlets.status_file,
            exporter=_start_exporter(outlets.prometheus, setup.targets, setup.tags) if outlets.prometheus else None,
            webhook=Webhook(outlets.notify) if outlets.notify else None,
        )

    def _recall(self) -> Memory:
        """What earlier starts have learned about the targets of this one."""
        state = memory.read(self.path / memory.FILE)
        state.targets = {
            target.label: self._recall_target(target, state.targets.get(target.label)) for target in self.setup.targets
        }
        crashed = state.running
        if crashed:
            state.requests += NUMBERS_SKIPPED
        state.running = True
        return state

    def _recall_target(self, target: Target, known: Watched | None) -> Watched:
        settings = self.setup.settings
        # A watch's folder holds the hash of this, so its shape must not follow that of `Prompt`.
        prompts = [{"messages": prompt.messages, "fields": prompt.fields} for prompt in self.setup.cases[0].prompts]
        probed = fingerprint(target, prompts, settings.connection, watched_metric(settings.budget))
        if known is None:
            return Watched(probed)
        if known.fingerprint != probed:
            self.notify(f"{target.label} or its probe has changed, so its normal is learned again.")
            return Watched(probed)
        return known

    def start(self) -> None:
        self._folder.seal_leftovers()
        self._publisher.start()
        super().start()

    def _plan(self) -> Plan:
        state = self.monitor.memory
        return replace(
            super()._plan(),
            journal=str(self._folder.next_journal()),
            requests_before=state.requests,
            rounds_before=state.rounds,
            paused=state.capped,
            spent_usd=state.spent_usd,
            spent_on_day=state.day,
            for_ns=self._for_ns,
        )

    def pause(self, paused: bool) -> None:
        self.paused = paused
        self._send_pause()

    def _send_pause(self) -> None:
        """Both the user and the daily cap can hold probes back."""
        self.send(Pause(self.paused or self.monitor.memory.capped))

    def _follow(self, wait_s: float = 0) -> list[events.Event]:
        taken = super()._follow(wait_s)
        was_capped = self.monitor.memory.capped
        self._tick()  # a sleep must be known before the probes that it spoiled are judged
        for event in taken:
            if isinstance(event, events.Ended):
                self._observe(event.record)
            elif isinstance(event, events.Halted) and event.fatal and not self.monitor.broke_down:
                self.monitor.break_down(event.message)
            elif isinstance(event, events.Rolled):
                self._folder.seal_aside(Path(event.journal.removesuffix(journal.SUFFIX)))
        self._tick()  # these probes may have spent the rest of the day's allowance
        if self.monitor.memory.capped != was_capped:
            self._send_pause()
        self._publisher.publish()
        while self.monitor.lines:
            self._notices.append(self.monitor.lines.popleft())
        self.expired = self._for_ns is not None and self.now_ns >= self._for_ns
        return taken

    def _tick(self) -> None:
        if self.running:
            self.monitor.tick(time.time_ns(), self.now_ns)

    def _observe(self, record: Record) -> None:
        if record.first_token_ns is not None:
            self.heard.add(record.target)
        counted = self.monitor.observe(record)
        self._publisher.note_probe(record, counted)

    def _has_requests(self) -> bool:
        """Those of earlier starts count too."""
        return self.monitor.memory.requests > 0

    def seal(self) -> "list[Stored]":
        """Saves everything, and returns nothing: weeks of rows are for `report` to read."""
        if self._folder.released:
            return []
        self.close()
        self._publisher.stop_webhook(LAST_ALERT_WAIT_S if self.expired else LAST_ALERT_WAIT_IF_STOPPED_S)
        self._follow()
        self.monitor.memory.running = False
        self._publisher.close()
        self._folder.release()
        self._folder.seal_last_part()
        return []
