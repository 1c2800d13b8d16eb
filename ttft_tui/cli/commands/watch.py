"""`watch`."""

from pathlib import Path

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import WATCH, Flags
from ttft_tui.cli.parsing import PATH, Command, takes
from ttft_tui.core.units import parse_duration

REWORDED = {
    "prompt": {"help": "The probe; repeat for more. Default: it asks for one word."},
    "timeout": {"placeholder": "60s"},
    "serial": {"help": "Spread the targets' probes over the interval, or send them at once."},
    "max_cost": {"help": "Pause for the rest of the day (UTC) at this spend. Default {default}."},
    "no_text": {"help": "Keep timings and lengths only (the default), or the text too."},
    "out": {"placeholder": "FOLDER", "help": "Record to this folder."},
}


@click.command("watch", cls=Command, short_help="Probe for days, and alert once per slowdown.")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...", shell_complete=completion.TARGET)
@click.option("--every", default="60s", metavar="60s", help="The time between probes.")
@click.option("--for", "duration", metavar="8h", help="Stop after this long. Default: never.")
@click.option("--notify", metavar="URL", help="Post alerts here as JSON. '${NAME}' reads it from a variable.")
@click.option("--status-file", type=PATH, metavar="FILE", help="Keep the current state in this JSON file.")
@click.option("--prometheus", metavar="[HOST:]PORT", help="Serve metrics; on loopback unless a host is named.")
@takes(*WATCH, reworded=REWORDED)
def watch_command(
    targets: tuple[str, ...],
    every: str,
    duration: str | None,
    notify: str | None,
    status_file: Path | None,
    prometheus: str | None,
    flags: Flags,
) -> int:
    """Probe TARGETs, learn what is normal for each, and say when that changes.

    Started again with the same targets or --name, it carries on where it was.
    """
    from ttft_tui.cli import watching
    from ttft_tui.planning.probes import parse_every
    from ttft_tui.watch.live import Outlets

    every_ns = parse_every(every)
    for_ns = parse_duration(duration, "--for") if duration else None
    outlets = Outlets(notify=notify, status_file=status_file, prometheus=prometheus)
    return watching.watch(list(targets), flags, every_ns, for_ns, outlets)
