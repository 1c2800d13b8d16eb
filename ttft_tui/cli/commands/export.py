"""`export`."""

from typing import Any

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import Command, flags
from ttft_tui.cli.opening import RECORDINGS, dataset
from ttft_tui.core.choices import FORMATS, TABLES
from ttft_tui.core.errors import UsageError


@click.command("export", cls=Command, epilog=RECORDINGS, short_help="Write a table, or a page to share.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...", shell_complete=completion.RECORDING)
@click.option("--table", type=click.Choice(TABLES, False), default="summary", help="Default: summary.")
@click.option("--format", "form", type=click.Choice(FORMATS, False), help="Default: by the ending of -o, else csv.")
@click.option("--text", is_flag=True, help="Add prompt, reasoning and answer to the requests table.")
@flags("since", "by", "budget", "fallback", "out", "force", "config")
def export_command(recordings: tuple[str, ...], table: str, form: str | None, text: bool, **given: Any) -> None:
    """Write the figures of RECORDINGs to stdout or a file."""
    from ttft_tui.output import exporting

    out = None if str(given["out"]) == "-" else given["out"]
    form = form or exporting.format_of(out)
    if text and table == "summary" and form != "html":
        raise UsageError("--text adds columns to the requests table. Add --table requests.")
    if given["by"] and table != "summary":
        raise UsageError("--by groups the summary. Leave it out, or leave out --table.")
    data = dataset(recordings, given)
    if out:
        exporting.check_out(data, out, bool(given["force"]))
    terminal.deliver(exporting.render(data, table, form, text), out, binary=form == "parquet")
    if table == "chunks" and data.simulated:  # the other tables say so in their flags
        terminal.say("This data is simulated.")
