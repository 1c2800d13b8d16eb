"""`import`."""

from pathlib import Path
from typing import Any

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import FILE, Command, flags
from ttft_tui.cli.opening import budget_of


@click.command("import", cls=Command, short_help="Make a recording from another tool's timings, or a log.")
@click.argument("file", type=FILE)
@click.option("--column", multiple=True, metavar="FIELD=COLUMN", help="Where a field is, as in ttft=first_byte.")
@click.option("--unit", multiple=True, metavar="[FIELD=]UNIT", help="s, ms, us or ns, where the file does not say.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves doubt.")
@click.option("--label", metavar="LABEL", help="One target name for every request.")
@flags("budget", "name", "tag", "out", "force", "config")
def import_command(
    file: Path, column: tuple[str, ...], unit: tuple[str, ...], decimal: str | None, label: str | None, **given: Any
) -> None:
    """Import FILE: AIPerf's profile_export.jsonl, GuideLLM's JSON report, or any CSV or JSON Lines log.

    Fields: ttft (required), first_answer, total, started_at, target, model, prompt_label, length, concurrency,
    cache, input_tokens, output_tokens, response_id, status, error and flags.
    """
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.cli.printing import print_report, say_recorded
    from ttft_tui.core.errors import UsageError
    from ttft_tui.core.options import Settings
    from ttft_tui.planning.settings import parse_tags
    from ttft_tui.recording import importers, journal, library, names, parquet, placing

    if given["out"] and given["out"].resolve() == file.resolve():
        raise UsageError(f"{file} is the file to import, and would be lost. Choose another name.")
    settings = Settings(serial=True, keep_text=False, budget=budget_of(given) or Settings().budget)
    entries = importers.read(
        file, importers.Mapping.parse(column, unit, decimal), label, settings, parse_tags(given["tag"])
    )
    path = placing.destination(given["out"], given["name"], bool(given["force"]), "import")
    with terminal.catching_signals():
        try:
            parquet.write(path, entries)
        finally:
            journal.beside(path).unlink(missing_ok=True)  # it only reserved the name
    names.remember(path)
    print_report(Dataset(library.open_parts(path)), charts=False)
    say_recorded(path)
