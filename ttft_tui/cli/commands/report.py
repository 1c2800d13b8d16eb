"""`report`."""

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.cli.flags import RECORDINGS_HELP, Flags
from ttft_tui.cli.parsing import Command, takes


@click.command("report", cls=Command, epilog=RECORDINGS_HELP, short_help="Print the summary, findings and charts.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...", shell_complete=completion.RECORDING)
@takes("since", "by", "budget", "fallback", "check", "max_overhead", "out", "force", "config")
def report_command(recordings: tuple[str, ...], flags: Flags) -> int:
    """Print the summary, findings and charts of RECORDINGs. A file ending in .md or .html gets that format."""
    from ttft_tui.cli import judging, opening, printing
    from ttft_tui.output import exporting

    data = opening.dataset(recordings, flags)
    checks = Checks.of(flags, data.parts[-1].info.settings)
    out = flags.out
    if out is None:
        printing.print_report(data)
    else:
        exporting.check_out(data, out, flags.force)
        if out.suffix.lower() in (".md", ".html"):
            terminal.deliver(exporting.render(data, exporting.REPORT, exporting.format_of(out)), out)
        else:
            printing.save_report(data, out)
    return judging.judge(data, checks)
