"""`report`."""

from typing import Any

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import Command, flags
from ttft_tui.cli.reading import RECORDINGS, dataset


@click.command("report", cls=Command, epilog=RECORDINGS, short_help="Print the summary, findings and charts.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...", shell_complete=completion.RECORDING)
@flags("since", "by", "budget", "fallback", "check", "max_overhead", "out", "force", "config")
def report_command(recordings: tuple[str, ...], **given: Any) -> int:
    """Print the summary, findings and charts of RECORDINGs. A file ending in .md or .html gets that format."""
    from ttft_tui.cli import printing
    from ttft_tui.cli.checks import Checks
    from ttft_tui.output import export

    data, out = dataset(recordings, given), given["out"]
    checks = Checks.of(given, data.parts[-1].info.settings)
    if out:
        export.check_out(data, out, bool(given["force"]))
    if out and out.suffix.lower() in (".md", ".html"):
        terminal.deliver(export.render(data, export.REPORT, export.format_of(out)), out)
    else:
        printing.print_report(data, out=out)
    return checks.judge(data)
