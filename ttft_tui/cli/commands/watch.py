"""`watch`."""

import dataclasses
import hashlib
import shlex
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import FILE, SHAPING, Command, flags
from ttft_tui.core import events
from ttft_tui.core.errors import FileError, UsageError
from ttft_tui.core.text import one_line
from ttft_tui.core.units import MS, UNITS, parse_duration, plural

if TYPE_CHECKING:
    from ttft_tui.planning.setup import Setup
    from ttft_tui.watch.live import WatchRun

PROBE = "Reply with the one word: ready"
# The defaults for a race that also make sense for a probe.
INHERITED = (*SHAPING, "system", "max_tokens", "connection", "timeout", "budget", "max_cost", "tag", "serial")


OWN_HELP = {
    "prompt": ("TEXT", "The probe; repeat for more. Default: it asks for one word."),
    "timeout": ("60s", "The longest wait for a first or a next token."),
    "serial": ("", "Spread the targets' probes over the interval, or send them at once."),
    "max_cost": ("USD", "Pause for the rest of the day (UTC) at this spend. Default 5."),
    "no_text": ("", "Keep timings and lengths only (the default), or the text too."),
    "out": ("FOLDER", "Record to this folder."),
}


def _folder(setup: "Setup", given: dict[str, Any]) -> Path:
    """The same targets and tags give the same name, so that a restart finds what it had learned."""
    from ttft_tui.config import paths
    from ttft_tui.recording import names, placing
    from ttft_tui.watch.monitor import fingerprint

    placing.check_one_place(given["out"], given["name"])
    marks = sorted(fingerprint(e.target, e.target.label, sorted(setup.tags.items())) for e in setup.endpoints)
    name = given["name"] or f"{setup.kind('watch')}-{hashlib.sha256(' '.join(marks).encode()).hexdigest()[:6]}"
    folder: Path = given["out"] or paths.library() / names.check_name(name)
    if not given["out"]:
        paths.library().mkdir(parents=True, exist_ok=True)
    foreign = folder.is_dir() and not (folder / "lock").exists() and names.files_in(folder)
    if folder.is_file() or foreign or (not given["out"] and names.exists(folder.with_name(name + names.SUFFIX))):
        raise FileError(f"{folder} holds another recording, and a watch needs a folder of its own. Choose another.")
    return folder


def _follow(watch: "WatchRun") -> int | None:
    from ttft_tui.figures.words import iso_time, show_span

    def log(line: str) -> None:
        print(iso_time(time.time_ns()), line, flush=True)

    def tell(taken: list[events.Event]) -> None:
        for event in taken:
            if isinstance(event, events.Noticed):
                terminal.say(event.text)
            elif isinstance(event, events.Logged):
                log(event.text)

    states = ", ".join(f"{label} ({watched.state})" for label, watched in watch.monitor.memory.targets.items())
    with terminal.catching_signals() as codes:
        try:
            watch.start()
            every, simulated = show_span(watch.setup.settings.every_ns or 0), "simulated " * watch.monitor.simulated
            log(f"Watching {simulated}{one_line(states)} every {every}.")
            while not (codes or watch.over or watch.expired):
                tell(watch.drain(wait_s=0.25))
        finally:
            watch.seal()
        tell(watch.take_notices())
    return next(iter(codes), None)


@click.command("watch", cls=Command, short_help="Probe for days, and alert once per slowdown.")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...", shell_complete=completion.TARGET)
@click.option("--every", default="60s", metavar="60s", help="The time between probes.")
@click.option("--for", "duration", metavar="8h", help="Stop after this long. Default: never.")
@click.option("--notify", metavar="URL", help="Post alerts here as JSON. '${NAME}' reads it from a variable.")
@click.option("--status-file", type=FILE, metavar="FILE", help="Keep the current state in this JSON file.")
@click.option("--prometheus", metavar="[HOST:]PORT", help="Serve metrics; on loopback unless a host is named.")
@flags(
    *INHERITED,
    "prompt",
    "warmup",
    "seed",
    "name",
    "no_text",
    "out",
    "no_ui",
    "theme",
    "dry_run",
    "config",
    own=OWN_HELP,
)
def watch_command(targets: tuple[str, ...], every: str, duration: str | None, **given: Any) -> int:
    """Probe TARGETs, learn what is normal for each, and say when that changes.

    Started again with the same targets or --name, it carries on where it was.
    """
    from msgspec.structs import replace

    from ttft_tui.cli import measuring
    from ttft_tui.config import load
    from ttft_tui.core.options import Options
    from ttft_tui.watch import webhook
    from ttft_tui.watch.live import Outlets, WatchRun

    every_ns, for_ns = parse_duration(every, "--every"), parse_duration(duration, "--for") if duration else None
    if every_ns < MS:
        raise UsageError("--every must be 1ms or more. Write it like 60s.")
    notify = webhook.address(given["notify"]) if given["notify"] else None
    loaded = load.load(given["config"])
    inherited = Options(**{name: getattr(loaded.config.defaults, name, None) for name in INHERITED})
    probe = Options(prompt=PROBE, timeout="60s", no_text=True)
    setup = measuring.set_up(list(targets), given, loaded, inherited, probe, secrets=[notify] if notify else [])
    forecast_ns = min(for_ns or UNITS["d"], UNITS["d"])
    settings = replace(setup.settings, every_ns=every_ns, n=max(1, forecast_ns // every_ns))
    setup = dataclasses.replace(setup, settings=settings)
    if given["dry_run"]:
        from ttft_tui.cli.dry_run import print_plan

        print("One day of probes:" if setup.settings.n * every_ns != for_ns else "The whole watch:")
        print_plan(setup)
        return 0
    measuring.check_theme(given)
    if (
        (status := given["status_file"])
        and status.is_file()
        and status.stat().st_size
        and b'"updated_at"' not in status.read_bytes()[:100]
    ):
        raise FileError(f"{status} exists and is not a status file. Delete it, or choose another name.")
    watch = WatchRun(setup, _folder(setup, given), Outlets(notify, status, given["prometheus"]), for_ns)
    if measuring.wants_app(given):
        from ttft_tui.cli.launch import open_app

        try:
            _, code = open_app(setup.config, given, [], live=watch)
        finally:
            with terminal.catching_signals():
                watch.seal()
    else:
        if cost := setup.cost_line():
            watch.notify(cost)
        code = _follow(watch)
    if halted := watch.board.halted:
        terminal.complain(halted.message)
    if unsent := watch.monitor.memory.unsent:
        terminal.complain(f"{plural(len(unsent), 'alert')} did not reach the webhook. The next start tries again.")
    name = shlex.quote(str(given["out"] or watch.path.name))
    terminal.say(f"Recorded {plural(watch.finished_requests, 'probe')}. To read them: ttft-tui report {name}")
    silent = [
        label for label, lane in watch.board.lanes.items() if lane.last and lane.last.error and label not in watch.heard
    ]
    return code or int(bool(halted or silent))
