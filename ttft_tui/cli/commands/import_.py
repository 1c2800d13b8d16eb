"""`import`."""

from pathlib import Path

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Flags
from ttft_tui.cli.parsing import PATH, Command, takes
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Settings
from ttft_tui.core.units import plural

# A report holds every request in memory, and beyond this takes far longer than the import itself.
MOST_REPORTED = 100_000


@click.command("import", cls=Command, short_help="Make a recording from another tool's timings, or a log.")
@click.argument("file", type=PATH)
@click.option("--column", multiple=True, metavar="FIELD=COLUMN", help="Where a field is, as in ttft=first_byte.")
@click.option("--unit", multiple=True, metavar="[FIELD=]UNIT", help="min, s, ms, us or ns, if the file does not say.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file leaves doubt.")
@click.option(
    "--status", multiple=True, metavar="WORD=STATUS", help="What a status in the file means, as in served=ok."
)
@click.option("--label", metavar="LABEL", help="One target name for every request.")
@takes("budget", "name", "tag", "out", "force", "config")
def import_command(
    file: Path,
    column: tuple[str, ...],
    unit: tuple[str, ...],
    decimal: str | None,
    status: tuple[str, ...],
    label: str | None,
    flags: Flags,
) -> None:
    """Import FILE: the requests that AIPerf, GuideLLM, LLMPerf, vLLM or genai-bench saved, or any CSV or JSON log.

    Fields: ttft (required), first_answer, total, started_at, target, model, prompt_label, length, concurrency,
    cache, input_tokens, output_tokens, response_id, status, error, error_code, success and flags.
    """
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.cli import opening, printing
    from ttft_tui.output.reporting import Report
    from ttft_tui.planning.settings import parse_tags
    from ttft_tui.recording import importers, journal, library, names, parquet, placing
    from ttft_tui.recording.default_names import what_was_run

    if flags.out and flags.out.resolve() == file.resolve():
        raise UsageError(f"{file} is the file to import, and would be lost. Choose another name.")
    budget = opening.budget_of(flags) or Settings().budget
    settings = Settings(serial=True, keep_text=False, budget=budget)
    mapping = importers.Mapping.parse(column, unit, decimal, status)
    tags = parse_tags(flags.options.tag)
    imported = importers.read(file, mapping, label, settings, tags)

    path = placing.destination(flags.out, flags.name, flags.force, what_was_run(imported.info))
    with terminal.catching_signals():
        try:
            parquet.write_chunkless(path, imported.info, imported.rows)
        finally:
            journal.beside(path).unlink(missing_ok=True)  # it only reserved the name
    names.remember(path)
    if imported.requests <= MOST_REPORTED:
        printing.print_report(Report.of(Dataset(library.open_parts(path)), with_charts=False))
    else:
        counts = f"{plural(imported.requests, 'request')}, of which {imported.failed:,} failed"
        click.echo(f"Imported {counts}. A report on so many takes a while; for one, run `ttft-tui report last`.")
    for notice in imported.notices:
        terminal.say(notice)
    printing.say_recorded(path)
