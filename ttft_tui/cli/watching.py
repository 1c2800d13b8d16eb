"""What `watch` does: from its flags to a watch, in the app or without, to an exit code."""

import shlex
import time
from pathlib import Path

from ttft_tui.cli import ending, measuring, terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.cli.dry_run import print_plan
from ttft_tui.cli.flags import Flags
from ttft_tui.config import load
from ttft_tui.core import events
from ttft_tui.core.errors import FileError
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural
from ttft_tui.figures.words import iso_time, show_span
from ttft_tui.planning import probes
from ttft_tui.planning.setup import Setup
from ttft_tui.watch import webhook
from ttft_tui.watch.live import Outlets, WatchRun
from ttft_tui.watch.watch_names import folder_for

# The longest that one wait for events lasts, so that a signal is soon noticed.
POLL_S = 0.25
# A status file opens with the key "updated_at", which is looked for this far in.
STATUS_HEAD_BYTES = 100


def watch(targets: list[str], flags: Flags, every_ns: int, for_ns: int | None, outlets: Outlets) -> int:
    if outlets.notify:
        outlets = outlets._replace(notify=webhook.address(outlets.notify))
    setup = _set_up(targets, flags, every_ns, for_ns, secrets=[outlets.notify] if outlets.notify else [])
    if flags.dry_run:
        is_whole = setup.settings.n * every_ns == for_ns
        print("The whole watch:" if is_whole else "One day of probes:")
        print_plan(setup)
        return 0
    measuring.check_theme(flags)
    if outlets.status_file:
        _check_status_file(outlets.status_file)
    run = WatchRun(setup, folder_for(setup, flags.out, flags.name), outlets, for_ns)
    interrupted = _follow_in_app(run, flags) if measuring.wants_app(flags) else _follow_in_log(run, every_ns)
    code = _conclude(run, flags)
    return interrupted or code


def _set_up(targets: list[str], flags: Flags, every_ns: int, for_ns: int | None, secrets: list[str]) -> Setup:
    loaded = load.load(flags.config)
    inherited = probes.inherited(loaded.config.defaults)
    setup = measuring.set_up(targets, flags, loaded, inherited, probes.PROBE, secrets=secrets)
    return probes.as_watch(setup, every_ns, for_ns)


def _check_status_file(path: Path) -> None:
    is_empty = not path.is_file() or path.stat().st_size == 0
    if is_empty:
        return
    if b'"updated_at"' not in path.read_bytes()[:STATUS_HEAD_BYTES]:
        raise FileError(f"{path} exists and is not a status file. Delete it, or choose another name.")


def _follow_in_app(run: WatchRun, flags: Flags) -> int | None:
    from ttft_tui.cli.launch import open_app  # it loads Textual

    try:
        runs, interrupted = open_app(run.setup.config, flags, notices=[], live=run)
    finally:
        with terminal.catching_signals():
            run.seal()
    ending.conclude([other for other in runs if other is not run], interrupted, Checks())
    return interrupted


def _follow_in_log(run: WatchRun, every_ns: int) -> int | None:
    if cost := run.setup.cost_line():
        run.notify(cost)
    states = ", ".join(f"{label} ({watched.state})" for label, watched in run.monitor.memory.targets.items())
    verb = "Watching simulated" if run.monitor.simulated else "Watching"
    with terminal.catching_signals() as signalled:
        try:
            run.start()
            _log(f"{verb} {one_line(states)} every {show_span(every_ns)}.")
            while not (signalled or run.over or run.expired):
                _tell(run.drain(wait_s=POLL_S))
        finally:
            run.seal()
        _tell(run.take_notices())
    return signalled[0] if signalled else None


def _log(line: str) -> None:
    print(iso_time(time.time_ns()), line, flush=True)


def _tell(taken: list[events.Event]) -> None:
    for event in taken:
        if isinstance(event, events.Noticed):
            terminal.say(event.text)
        elif isinstance(event, events.Logged):
            _log(event.text)


def _conclude(run: WatchRun, flags: Flags) -> int:
    halted = run.board.halted
    if halted:
        terminal.complain(halted.message)
    if unsent := run.monitor.memory.unsent:
        terminal.complain(f"{plural(len(unsent), 'alert')} did not reach the webhook. The next start tries again.")
    name = shlex.quote(str(flags.out or run.path.name))
    terminal.say(f"Recorded {plural(run.finished_requests, 'probe')}. To read them: ttft-tui report {name}")
    failing = {label for label, lane in run.board.lanes.items() if lane.last and lane.last.error}
    never_heard = failing - run.heard
    return 1 if halted or never_heard else 0
