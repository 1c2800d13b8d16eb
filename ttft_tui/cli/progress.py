"""Following a run without the app: a progress bar on a terminal, and a few lines in a log."""

import contextlib
import sys
import time
from collections.abc import Iterator

from ttft_tui.cli import terminal
from ttft_tui.core import events
from ttft_tui.core.record import Record
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural, show_cost, show_duration
from ttft_tui.figures.turns import is_over_with
from ttft_tui.session.live import LiveRun

LOG_EVERY_S = 10
# The longest that one wait for events lasts, so that the bar moves and a signal is soon noticed.
POLL_S = 0.05


class _Log:
    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._logged_at = time.monotonic()

    def show(self, done: int, total: int | None, note: str) -> None:
        if time.monotonic() - self._logged_at >= LOG_EVERY_S:
            self._logged_at = time.monotonic()
            count = f"{done:,}" if total is None else f"{done:,}/{total:,}"
            terminal.say(f"{count} {self._unit} {note}")

    def say(self, message: str) -> None:
        terminal.say(message)


class _Bar:
    def __init__(self) -> None:
        from rich import progress

        self.progress = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=terminal.console(stderr=True),
            transient=True,
        )
        self._task = self.progress.add_task("", total=None)

    def show(self, done: int, total: int | None, note: str) -> None:
        self.progress.update(self._task, completed=done, total=total, description=note)

    def say(self, message: str) -> None:
        self.progress.console.print(one_line(message))


@contextlib.contextmanager
def _display(unit: str) -> Iterator[_Log | _Bar]:
    if sys.stderr.isatty():
        bar = _Bar()
        with bar.progress:
            yield bar
    else:
        yield _Log(unit)


class _Follower:
    def __init__(self, live: LiveRun, display: _Log | _Bar) -> None:
        self._live = live
        self._display = display
        self._done = 0
        self._total: int | None = None
        self._level = ""
        self._failures_told: set[tuple[str, str, int | None]] = set()

    def step(self) -> None:
        for event in self._live.drain(wait_s=POLL_S):
            if isinstance(event, events.Noticed):
                self._display.say(event.text)
            elif isinstance(event, events.Ended):
                self._count(event.record)
            elif isinstance(event, events.Allotted):
                self._add_to_total(event)
            elif isinstance(event, events.Began):
                self._note_level(event)
        self._display.show(self._done, self._total, self._note())

    def _add_to_total(self, event: events.Allotted) -> None:
        added = sum(one.requests * len(one.targets) for one in event.allotments)
        self._total = added if self._total is None else self._total + added

    def _note_level(self, event: events.Began) -> None:
        """A search has no total, so its level of load shows how far it has got."""
        settings = self._live.setup.settings
        if settings.is_search and event.concurrency:
            load = plural(event.concurrency, "user") if settings.has_pauses else f"{event.concurrency:,} at once"
            self._level = f"so far, now with {load}"

    def _count(self, record: Record) -> None:
        if "original" in record.flags:
            return
        if record.round and is_over_with(record):  # a warm-up is in no round, and not in the total
            self._done += 1
        if record.turns_unreached:
            self._done += record.turns_unreached
        if record.error:
            self._tell_failure(record)

    def _tell_failure(self, record: Record) -> None:
        """Each kind of failure is told once; the recording has them all."""
        kind = (record.target, record.status, record.http_status)
        if kind in self._failures_told:
            return
        self._failures_told.add(kind)
        message = f"{record.target}: {record.error}"
        if record.rest_ns:
            message += f" Resting for {show_duration(record.rest_ns)}."
        if record.request_id:
            message += f" Its request id is {record.request_id}."
        self._display.say(message)

    def _note(self) -> str:
        if self._live.activity:
            return self._live.activity
        cost = self._live.board.cost_usd
        parts = [self._level] if self._level else []
        if cost:
            parts.append(show_cost(cost))
        return ", ".join(parts)


def follow(live: LiveRun) -> int | None:
    """Returns when the run is over, with the exit code of the signal that ended it, if one did."""
    if line := live.setup.cost_line():
        live.notify(line)
    unit = "turns" if live.setup.settings.has_conversations else "requests"
    with terminal.catching_signals() as signalled, _display(unit) as display:
        follower = _Follower(live, display)
        live.start()
        try:
            while not (live.over or signalled):
                follower.step()
        finally:
            live.close()
    return signalled[0] if signalled else None
