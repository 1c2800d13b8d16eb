"""`audit`, which is a run with other defaults."""

from typing import Any

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RUN, Command, flags


@click.command("audit", cls=Command, short_help="Measure how the wait grows with the prompt's length.")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...", shell_complete=completion.TARGET)
@flags(*RUN, without=("prompt", "prompts"))
def audit_command(targets: tuple[str, ...], **given: Any) -> int:
    """The length study: prompts of 30, 500 and 10,000 tokens, 20 of each, capped at 50, one at a time."""
    from ttft_tui.cli import measuring
    from ttft_tui.config import load
    from ttft_tui.core.options import Options

    study = Options(lengths=[30, 500, 10_000], n=None if given["check"] else 20, max_tokens=50, serial=True)
    return measuring.measure(list(targets), given, load.load(given["config"]), study, "audit")
