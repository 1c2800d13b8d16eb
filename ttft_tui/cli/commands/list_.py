"""`list`."""

import time
from typing import TYPE_CHECKING

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.parsing import Command
from ttft_tui.core.periods import parse_period
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural

if TYPE_CHECKING:
    from ttft_tui.browsing.item import Item

# The keys of `browsing.search.ORDERS`, which `--help` does not wait to load.
SORTS = ("when", "name", "kind", "requests")


def _print(items: "list[Item]") -> None:
    from rich.table import Table
    from rich.text import Text

    from ttft_tui.figures.words import show_time

    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("name", no_wrap=True, style="bold")
    table.add_column("when", no_wrap=True)
    table.add_column("requests", justify="right", no_wrap=True)
    table.add_column("targets", overflow="fold")
    table.add_column("notes", overflow="fold")
    table.add_column("kind", no_wrap=True)
    for item in items:
        if item.problem:
            cells = [item.name, "", "", "", item.problem, ""]
        else:
            when = show_time(item.started_at)
            cells = [item.name, when, f"{item.requests:,}", ", ".join(item.targets), ", ".join(item.notes), item.kind]
        row = [Text(one_line(cell)) for cell in cells]
        table.add_row(*row, style="red" if item.problem else None)
    terminal.console().print(table)


@click.command("list", cls=Command, short_help="List or search the recordings in the library.")
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--since", metavar="DATE|AGE", help="Only runs from then on: 2026-12-01, yesterday or 7d.")
@click.option("--until", metavar="DATE|AGE", help="Only runs up to then. A date includes its day.")
@click.option("--sort", type=click.Choice(SORTS), default="when", help="The column to order by. Default when.")
def list_command(words: tuple[str, ...], since: str | None, until: str | None, sort: str) -> None:
    """List your recordings, newest first, and then the samples.

    With WORDs, only those that have them all: in the name, a model, a label, a tag, the kind of run or its date.
    """
    from ttft_tui.browsing import search, shelf

    now_ns = time.time_ns()
    terms = search.parse(" ".join(words), now_ns)
    if since is not None or until is not None:
        terms.append(search.Term(period=parse_period(since, until, now_ns)))
    items = shelf.items()
    found = search.matching(items, terms)
    if found:
        _print(search.in_order(found, sort))
    elif items:
        terminal.say(f"Nothing matches among {plural(len(items), 'recording')}. Try fewer words or a longer period.")
    else:
        terminal.say("The library is empty. Make a recording with `ttft-tui demo`.")
