"""`report`."""

import click

from ttft_tui.cli import completion
from ttft_tui.cli.check_flags import Checks
from ttft_tui.cli.flags import RECORDINGS_HELP, Flags
from ttft_tui.cli.parsing import REPORT_FORMAT, Command, takes


@click.command("report", cls=Command, epilog=RECORDINGS_HELP, short_help="Print the answer, findings and charts.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...", shell_complete=completion.RECORDING)
@REPORT_FORMAT
@takes("since", "until", "title", "by", "budget", "fallback", "check", "max_overhead", "out", "force", "config")
def report_command(recordings: tuple[str, ...], form: str | None, flags: Flags) -> int:
    """Print the answer of RECORDINGs with its chart, and then the other findings and the summary."""
    from ttft_tui.cli import judging, opening, printing
    from ttft_tui.output import documents, exporting
    from ttft_tui.output.reporting import Report

    form = form or documents.format_of(flags.file)
    data = opening.dataset(recordings, flags)
    asked = Checks.of(flags, data.parts[-1].info.settings)
    if flags.file:
        exporting.check_out(data, flags.file, flags.force)
    report = Report.of(data, checks=judging.judge(data, asked), title=flags.title)
    printing.hand_over(report, form, flags.file)
    return judging.tell(report.checks)
