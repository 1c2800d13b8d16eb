"""`compare`."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RECORDINGS_HELP, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.errors import FileError


@click.command("compare", cls=Command, epilog=RECORDINGS_HELP, short_help="Say what changed between two recordings.")
@click.argument("before", shell_complete=completion.RECORDING)
@click.argument("after", shell_complete=completion.RECORDING)
@click.option("--check", is_flag=True, help="Exit 3 on a clear slowdown of over 10%, or clearly more failures.")
@takes("budget", "config")
def compare_command(before: str, after: str, check: bool, flags: Flags) -> int:
    """Say what changed from BEFORE to AFTER, and whether it is more than noise."""
    from ttft_tui.analysis.checks import Outcome
    from ttft_tui.analysis.comparison import compare
    from ttft_tui.analysis.findings.finding import listing
    from ttft_tui.cli import judging, opening, printing

    old = opening.dataset([before], flags)
    new = opening.dataset([after], flags)
    for name, data in ((before, old), (after, new)):
        if not any(group.counted for group in data.groups):
            raise FileError(f"'{name}' has no measured request to compare. Record it again.")
    result = compare(old, new)
    printing.print_comparison(old, new, result)
    if not check:
        return 0
    if result.worse:
        return judging.tell([Outcome(passed=False, text=text) for text in result.worse])
    passed = "Nothing is clearly over 10% slower."
    if result.unchecked:
        passed += f" But this could not check {listing(result.unchecked)}."
    return judging.tell([Outcome(passed=True, text=passed)])
