"""`list`."""

import time
from typing import TYPE_CHECKING, NamedTuple

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.parsing import Command
from ttft_tui.core.fitting import ESSENTIAL, drop_by_rank
from ttft_tui.core.periods import parse_period
from ttft_tui.core.text import one_line
from ttft_tui.core.units import plural

if TYPE_CHECKING:
    from ttft_tui.browsing.item import Item

# The keys of `browsing.search.ORDERS`, which `--help` does not wait to load.
SORTS = ("when", "name", "kind", "requests")
GAP = 2


class _Column(NamedTuple):
    """It needs this `width`, and one that `folds` takes more if there is more. The highest `rank` is left out first."""

    title: str
    width: int
    rank: int = ESSENTIAL
    folds: bool = False


def _cells(item: "Item") -> dict[str, str]:
    from ttft_tui.figures.words import show_time

    if item.problem:
        return {"name": item.name, "notes": item.problem}
    return {
        "name": item.name,
        "when": show_time(item.started_at),
        "requests": f"{item.requests:,}",
        "targets": ", ".join(item.targets),
        "notes": ", ".join(item.notes),
        "kind": item.kind,
    }


def _columns(items: "list[Item]", width: int) -> list[_Column]:
    """A name is never cut or folded, as it is there to be copied."""
    columns = [
        _Column("name", max(len(item.name) for item in items)),
        _Column("when", 16, rank=1),
        _Column("requests", 8, rank=2),
        _Column("targets", 10, folds=True),
        _Column("notes", 10, folds=True),
        _Column("kind", max(len(item.kind) for item in items), rank=3),
    ]

    def fit(kept: list[_Column]) -> bool:
        return sum(column.width + GAP for column in kept) - GAP <= width

    return drop_by_rank(columns, rank=lambda column: column.rank, fits=fit)


def _print(items: "list[Item]") -> None:
    from rich.table import Table
    from rich.text import Text

    out = terminal.console()
    columns = _columns(items, out.width)
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        table.add_column(
            column.title,
            justify="right" if column.title == "requests" else "left",
            no_wrap=not column.folds,
            overflow="fold",
            style="bold" if column.title == "name" else "",
        )
    for item in items:
        cells = _cells(item)
        row = [Text(one_line(cells.get(column.title, ""))) for column in columns]
        table.add_row(*row, style="red" if item.problem else None)
    out.print(table)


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
