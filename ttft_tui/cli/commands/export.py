"""`export`."""

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import RECORDINGS_HELP, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.choices import BINARY_FORMATS, CARD_FORMATS, CLIP_FORMATS, FORMATS, TABLES
from ttft_tui.core.errors import UsageError


@click.command("export", cls=Command, epilog=RECORDINGS_HELP, short_help="Write a table, a page, a picture or a clip.")
@click.argument("recordings", nargs=-1, required=True, metavar="RECORDING...", shell_complete=completion.RECORDING)
@click.option("--table", type=click.Choice(TABLES, case_sensitive=False), default="summary", help="Default: summary.")
@click.option(
    "--format", "form", type=click.Choice(FORMATS, case_sensitive=False), help="Default: by the ending of -o, else csv."
)
@click.option("--text", is_flag=True, help="Add prompt, reasoning and answer to the requests table.")
@click.option("--round", "wanted_round", metavar="N|p95|worst", help="The round of a clip. Default: a typical one.")
@takes("since", "until", "title", "by", "budget", "fallback", "out", "force", "config")
def export_command(
    recordings: tuple[str, ...], table: str, form: str | None, text: bool, wanted_round: str | None, flags: Flags
) -> None:
    """Write RECORDINGs as a table, a page (html), a card with the answer (png, svg) or a clip (gif, cast)."""
    from ttft_tui.cli import opening
    from ttft_tui.output import exporting

    out = flags.file
    form = form or exporting.format_of(out)
    if wanted_round is not None and form not in CLIP_FORMATS:
        raise UsageError("--round picks the round of a clip. Name a .gif or .cast file with -o.")
    is_picture = form in (*CARD_FORMATS, *CLIP_FORMATS)
    asks_for_a_table = text or table != "summary"
    if is_picture and asks_for_a_table:
        raise UsageError(f"A .{form} file holds no table. Leave out --table and --text.")
    if text and table in ("summary", "turns") and form != "html":
        raise UsageError("--text adds columns to the requests table. Add --table requests.")
    if flags.by and table != "summary":
        raise UsageError("--by groups the summary. Leave it out, or leave out --table.")
    data = opening.dataset(recordings, flags)
    if out:
        exporting.check_out(data, out, flags.force)
    pieces = exporting.render(data, table, form, text, flags.title, wanted_round)
    terminal.deliver(pieces, out, binary=form in BINARY_FORMATS)
    if table == "turns" and not data.has_conversations:
        terminal.say("There are no turns, as this holds single prompts. Use --table requests.")
    if table == "chunks" and data.simulated:  # the other tables say so in their flags
        terminal.say("This data is simulated.")
