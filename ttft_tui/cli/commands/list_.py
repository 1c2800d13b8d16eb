"""`list`."""

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Command


@click.command("list", cls=Command, short_help="List the recordings in the library.")
def list_command() -> None:
    """List your recordings, newest first, and then the samples."""
    from rich.table import Table
    from rich.text import Text

    from ttft_tui.core.text import one_line
    from ttft_tui.figures.words import show_time
    from ttft_tui.recording import library

    if not (items := library.items()):
        terminal.say("The library is empty. Make a recording with `ttft-tui demo`.")
        return
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("name", no_wrap=True, style="bold")
    table.add_column("when", no_wrap=True)
    table.add_column("requests", justify="right", no_wrap=True)
    table.add_column("targets", overflow="fold")
    table.add_column("notes", overflow="fold")
    for item in items:
        facts = [
            show_time(item.started_at),
            f"{item.requests:,}",
            ", ".join(item.targets),
            ", ".join(item.notes),
        ]
        cells = [item.name, *(["", "", "", item.problem] if item.problem else facts)]
        table.add_row(*(Text(one_line(cell)) for cell in cells), style="red" if item.problem else None)
    terminal.console().print(table)
