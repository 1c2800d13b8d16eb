"""`capacity`."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RUN, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.options import NOT_IN_A_SEARCH

OF_FIXED_RUNS = (*NOT_IN_A_SEARCH, "check", "max_overhead")
REWORDED = {"pause": {"help": "A user's time to think, after each reply. Default 0."}}


@click.command("capacity", cls=Command, short_help="Find how many users a server can take, and what gives way.")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...", shell_complete=completion.TARGET)
@click.option("--up-to", type=click.IntRange(1, 10**6), metavar="N", help="The most users to try. Default 256.")
@click.option(
    "--recording",
    metavar="RECORDING",
    help="Its requests are the work, such as those of a tap.",
    shell_complete=completion.RECORDING,
)
@takes(*RUN, without=OF_FIXED_RUNS, reworded=REWORDED)
def capacity_command(targets: tuple[str, ...], up_to: int | None, recording: str | None, flags: Flags) -> int:
    """Double the number of users until the budget breaks, then narrow it down. It loads the server hard."""
    from ttft_tui.cli import measuring
    from ttft_tui.config import load

    return measuring.search(list(targets), up_to, recording, flags, load.load(flags.config))
