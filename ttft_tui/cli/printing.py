"""Summaries printed to stdout."""

from rich.text import Text

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.output import console, overview


def print_summary(data: Dataset) -> None:
    out = terminal.console()
    out.print(Text(overview.provenance(data)))
    if data.groups:
        out.print(console.summary_table(data, out.width))
