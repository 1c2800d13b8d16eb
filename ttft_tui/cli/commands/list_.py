"""`list`."""

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.parsing import Command
from ttft_tui.core.text import one_line


@click.command("list", cls=Command, short_help="List the recordings in the library.")
def list_command() -> None:
    """List your recordings, newest first, and then the samples."""
    from rich.table import Table
    from rich.text import Text

    from ttft_tui.figures.words import show_time
    from ttft_tui.recording import library

    items = library.items()
    if not items:
        terminal.say("The library is empty. Make a recording with `ttft-tui demo`.")
        return
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("name", no_wrap=True, style="bold")
    table.add_column("when", no_wrap=True)
    table.add_column("requests", justify="right", no_wrap=True)
    table.add_column("targets", overflow="fold")
    table.add_column("notes", overflow="fold")
    for item in items:
        if item.problem:
            cells = [item.name, "", "", "", item.problem]
        else:
            when = show_time(item.started_at)
            cells = [item.name, when, f"{item.requests:,}", ", ".join(item.targets), ", ".join(item.notes)]
        row = [Text(one_line(cell)) for cell in cells]
        table.add_row(*row, style="red" if item.problem else None)
    terminal.console().print(table)
