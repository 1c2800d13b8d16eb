"""Following a run without the app: a progress bar on a terminal, and a few lines in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from ttft_tui.cli import terminal
from ttft_tui.core import events
from ttft_tui.core.text import one_line
from ttft_tui.core.units import show_cost, show_duration
from ttft_tui.session.live import LiveRun

LOG_EVERY_S = 10
Say = Callable[[str], None]


@contextlib.contextmanager
def _display(total: int) -> Iterator[tuple[Callable[[int, str], None], Say]]:
    if not sys.stderr.isatty():
        logged = time.monotonic()

        def log(done: int, note: str) -> None:
            nonlocal logged
            if time.monotonic() - logged >= LOG_EVERY_S:
                logged = time.monotonic()
                terminal.say(f"{done:,}/{total:,} requests {note}")

        yield log, terminal.say
        return
    from rich import progress as p

    columns = p.SpinnerColumn(), p.BarColumn(), p.MofNCompleteColumn(), p.TimeElapsedColumn()
    note = p.TextColumn("{task.description}", markup=False)
    with p.Progress(*columns, note, console=terminal.console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        yield (
            lambda done, text: bar.update(task, completed=done, description=text),
            lambda message: bar.console.print(one_line(message)),
        )


def follow(live: LiveRun) -> int | None:
    """Returns when the run is over, with the exit code of the signal that ended it, if one did."""
    if line := live.setup.cost_line():
        live.notify(line)
    told: set[tuple[str, str, int | None]] = set()
    done = 0
    with (
        terminal.catching_signals() as codes,
        _display(live.board.rounds * len(live.board.lanes)) as (show, say),
    ):
        live.start()
        try:
            while not (live.over or codes):
                for event in live.drain(wait_s=0.05):
                    if isinstance(event, events.Noticed):
                        say(event.text)
                    if not isinstance(event, events.Ended):
                        continue
                    record = event.record
                    done += bool(record.round)
                    # Each kind of failure is told once; the recording has them all.
                    if record.error and (kind := (record.target, record.status, record.http_status)) not in told:
                        told.add(kind)
                        rest = f" Resting for {show_duration(record.rest_ns)}." if record.rest_ns else ""
                        say(f"{record.target}: {record.error}{rest}")
                cost = live.board.cost_usd
                show(done, live.activity or (show_cost(cost) if cost else ""))
        finally:
            live.close()
    return codes[0] if codes else None
