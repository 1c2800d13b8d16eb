"""`rerun`."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RECORDINGS_HELP, RUN, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.options import NOT_IN_A_RERUN

REWORDED = {
    "n": {"help": "Only the first so many prompts or conversations. Default: all."},
    "turns": {"help": "Only so many turns of each conversation."},
    "system": {"help": "This system prompt, in place of the recorded one."},
    "max_tokens": {"help": "Output cap, in place of the recorded one."},
    "cache": {"help": "How much the prompt cache may help. Default: as recorded, and reuse for a tap."},
    "concurrency": {"help": "Streams in flight per target. Default: as recorded, and 1 for a tap."},
}


@click.command("rerun", cls=Command, epilog=RECORDINGS_HELP, short_help="Send a recording's requests to other models.")
@click.argument("recording", shell_complete=completion.RECORDING)
@click.argument("targets", nargs=-1, metavar="[TARGET]...", shell_complete=completion.TARGET)
@click.option("--only", metavar="MODEL", help="Only the requests that went to this model.")
@takes(*RUN, without=NOT_IN_A_RERUN, reworded=REWORDED)
def rerun_command(recording: str, targets: tuple[str, ...], only: str | None, flags: Flags) -> int:
    """Send the requests of a race, a conversation or a tap to these TARGETs, with the original playing beside them.

    The recording's settings hold unless a flag changes them. With no TARGET, its own are taken where that is safe.
    """
    from ttft_tui.cli import measuring, terminal
    from ttft_tui.config import load
    from ttft_tui.planning import rerun
    from ttft_tui.recording import library

    loaded = load.load(flags.config)
    parts = library.open_all([recording])
    setup = rerun.prepare(parts, list(targets), flags.options, loaded, flags.check, strict=not flags.dry_run, only=only)
    terminal.hide_from_process_list(setup.secrets)
    may_cost_money = setup.cost_line() is not None
    return measuring.race(setup, flags, kind="rerun", held=may_cost_money)
