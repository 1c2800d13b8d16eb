"""`report`."""

from typing import Any

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import Command, flags
from ttft_tui.cli.opening import RECORDINGS, dataset


@click.command("report", cls=Command, epilog=RECORDINGS, short_help="Print the summary, findings and charts.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...", shell_complete=completion.RECORDING)
@flags("since", "by", "budget", "fallback", "check", "max_overhead", "out", "force", "config")
def report_command(recordings: tuple[str, ...], **given: Any) -> int:
    """Print the summary, findings and charts of RECORDINGs. A file ending in .md or .html gets that format."""
    from ttft_tui.cli import printing
    from ttft_tui.cli.check_flags import Checks
    from ttft_tui.output import exporting

    data, out = dataset(recordings, given), given["out"]
    checks = Checks.of(given, data.parts[-1].info.settings)
    if out:
        exporting.check_out(data, out, bool(given["force"]))
    if out and out.suffix.lower() in (".md", ".html"):
        terminal.deliver(exporting.render(data, exporting.REPORT, exporting.format_of(out)), out)
    else:
        printing.print_report(data, out=out)
    return checks.judge(data)
