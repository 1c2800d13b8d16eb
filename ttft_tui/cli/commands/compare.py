"""`compare`."""

from typing import Any

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import Command, flags
from ttft_tui.cli.opening import RECORDINGS, dataset
from ttft_tui.core.errors import FileError


@click.command("compare", cls=Command, epilog=RECORDINGS, short_help="Say what changed between two recordings.")
@click.argument("before", shell_complete=completion.RECORDING)
@click.argument("after", shell_complete=completion.RECORDING)
@click.option("--check", is_flag=True, help="Exit 3 on a clear slowdown of over 10%, or clearly more failures.")
@flags("budget", "config")
def compare_command(before: str, after: str, check: bool, **given: Any) -> int:
    """Say what changed from BEFORE to AFTER, and whether it is more than noise."""
    from ttft_tui.analysis.checks import Outcome
    from ttft_tui.analysis.comparison import compare
    from ttft_tui.cli import printing

    old, new = dataset((before,), given), dataset((after,), given)
    for name, data in ((before, old), (after, new)):
        if not any(group.counted for group in data.groups):
            raise FileError(f"'{name}' has no measured request to compare. Record it again.")
    result = compare(old, new)
    printing.print_comparison(old, new, result.findings)
    outcomes = [Outcome(False, text) for text in result.worse] or [Outcome(True, "Nothing is clearly over 10% slower.")]
    return printing.judge(outcomes) if check else 0
