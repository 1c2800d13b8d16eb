"""`audit`, which is a run with other defaults."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RUN, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.options import Options

REQUESTS = 20
OUTPUT_CAP = 50
REWORDED = {
    "n": {"help": f"Requests per target and length. Default {REQUESTS}, or 60 with --check."},
    "lengths": {"help": "The prompts' token counts. Default 30,500,10k."},
    "max_tokens": {"help": f"Output cap. Default {OUTPUT_CAP}."},
    "serial": {"help": "One request at a time (the default), or all targets at once."},
}


@click.command("audit", cls=Command, short_help="Measure how the wait grows with the prompt's length.")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...", shell_complete=completion.TARGET)
@takes(*RUN, without=("prompt", "prompts", "turns", "conversations", "history", "column"), reworded=REWORDED)
def audit_command(targets: tuple[str, ...], flags: Flags) -> int:
    """The length study: prompts of 30, 500 and 10,000 tokens, 20 of each, capped at 50, one at a time."""
    from ttft_tui.cli import measuring
    from ttft_tui.config import load

    n = None if flags.check else REQUESTS  # a check needs more, and has a default of its own
    study = Options(lengths=[30, 500, 10_000], n=n, max_tokens=OUTPUT_CAP, serial=True)
    return measuring.measure(list(targets), flags, load.load(flags.config), preset=study, kind="audit")
