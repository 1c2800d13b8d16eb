"""`compare`."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.flags import RECORDINGS_HELP, Flags
from ttft_tui.cli.parsing import REPORT_FORMAT, Command, takes


@click.command("compare", cls=Command, epilog=RECORDINGS_HELP, short_help="Say what changed between two recordings.")
@click.argument("before", shell_complete=completion.RECORDING)
@click.argument("after", shell_complete=completion.RECORDING)
@click.option("--check", is_flag=True, help="Exit 3 on a clear slowdown of over 10%, or clearly more failures.")
@REPORT_FORMAT
@takes("since", "until", "title", "budget", "out", "force", "config")
def compare_command(before: str, after: str, check: bool, form: str | None, flags: Flags) -> int:
    """Say what changed from BEFORE to AFTER, and whether it is more than noise.

    To set the last week of a watch against the week before, name it twice and add --since 7d. For any other two
    periods, give --since and --until a value for each side, with a comma between.
    """
    from ttft_tui.cli import judging, opening, printing
    from ttft_tui.output import documents, exporting
    from ttft_tui.output.reporting import Report

    form = form or documents.format_of(flags.file)
    old, new = opening.sides(before, after, flags)
    if flags.file:
        for side in (old, new):
            exporting.check_out(side, flags.file, flags.force)
    report = Report.of_comparison(old, new, check, flags.title)
    printing.hand_over(report, form, flags.file)
    return judging.tell(report.checks)
