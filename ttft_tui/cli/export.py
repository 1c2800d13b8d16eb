"""`export`."""

from typing import TYPE_CHECKING, Any

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Command, flags
from ttft_tui.core.errors import UsageError
from ttft_tui.core.units import parse_duration
from ttft_tui.output.formats import FORMATS, TABLES

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.core.record import Budget

RECORDINGS = "A RECORDING is a path, a name from `ttft-tui list` or the start of one, or `last`."


def budget_of(given: dict[str, Any]) -> "Budget | None":
    if not given.get("budget"):
        return None
    from ttft_tui.config import load
    from ttft_tui.planning.settings import parse_budget

    return parse_budget(given["budget"], load.load(given.get("config")).config)


def dataset(references: tuple[str, ...], given: dict[str, Any]) -> "Dataset":
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.recording import library

    since_ns = parse_duration(given["since"], "--since") if given.get("since") else None
    by = [word.strip() for words in given.get("by", ()) for word in words.split(",") if word.strip()]
    budget = budget_of(given)
    label, _, limit = (given.get("fallback") or "").rpartition("=")
    fallback = (label or None, parse_duration(limit, "--fallback")) if given.get("fallback") else None
    return Dataset(library.open_all(references), since_ns, by, budget, fallback)


@click.command("export", cls=Command, epilog=RECORDINGS, short_help="Write a table, or a page to share.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...")
@click.option("--table", type=click.Choice(TABLES, False), default="summary", help="Default: summary.")
@click.option("--format", "form", type=click.Choice(FORMATS, False), help="Default: by the ending of -o, else csv.")
@click.option("--text", is_flag=True, help="Add prompt, reasoning and answer to the requests table.")
@flags("since", "by", "budget", "fallback", "out", "force", "config")
def export_command(recordings: tuple[str, ...], table: str, form: str | None, text: bool, **given: Any) -> None:
    """Write the figures of RECORDINGs to stdout or a file."""
    from ttft_tui.output import export

    out = None if str(given["out"]) == "-" else given["out"]
    form = form or export.format_of(out)
    if text and table == "summary" and form != "html":
        raise UsageError("--text adds columns to the requests table. Add --table requests.")
    if given["by"] and table != "summary":
        raise UsageError("--by groups the summary. Leave it out, or leave out --table.")
    data = dataset(recordings, given)
    if out:
        export.check_out(data, out, bool(given["force"]))
    terminal.deliver(export.render(data, table, form, text), out, binary=form == "parquet")
    if table == "chunks" and data.simulated:  # the other tables say so in their flags
        terminal.say("This data is simulated.")
