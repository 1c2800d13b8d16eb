"""The summary as Rich renderables, for the terminal and for the app's Stats page."""

import io
from collections.abc import Mapping

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.core.fitting import drop_by_rank
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import MARKS, VERDICTS
from ttft_tui.output import overview
from ttft_tui.output.overview import Column

Tones = Mapping[str, str]
ANSI: Tones = {
    "good": "green",
    "warn": "yellow",
    "bad": "red",
    "muted": "dim",
    "lines": "dim",
    "text": "none",
}
GAP = 2


def _split_title(title: str) -> str:
    """Two-line headers keep the columns narrow."""
    start, _, end = title.rpartition(" ")
    return f"{start}\n{end}"


def _width(column: Column) -> int:
    return max(map(cell_len, [*_split_title(column.title).split("\n"), *column.cells]))


def _table_width(columns: list[Column], most_text: int) -> int:
    return sum(min(_width(c), 99 if c.numeric else most_text) + GAP for c in columns) - GAP


def _empty_table(columns: list[Column], width: int) -> Table:
    room = next((most for most in range(60, 5, -1) if _table_width(columns, most) <= width), 6)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0))
    for column in columns:
        justify = "right" if column.numeric else "left"
        size = min(_width(column), 99 if column.numeric else room)
        table.add_column(_split_title(column.title), justify=justify, width=size, overflow="fold")  # type: ignore[arg-type]
    return table


def summary_table(data: Dataset, width: int, tones: Tones = ANSI, columns: list[Column] | None = None) -> Table:
    if columns is None:
        columns = overview.columns(data)
    columns = drop_by_rank(columns, rank=lambda column: column.rank, fits=lambda kept: _table_width(kept, 28) <= width)
    table = _empty_table(columns, width)
    table.header_style, table.border_style = tones["muted"], tones["lines"]
    for row, group in enumerate(data.groups):
        verdict = group.tally.verdict
        styles = {
            "target": "bold",
            "p95": "bold",
            "failed": tones["bad" if group.tally.failed else "muted"],
            "verdict": tones[VERDICTS[verdict].tone] if verdict else "",
            "p95 interval": tones["muted"],
            "flags": tones["muted"],
        }
        table.add_row(*(Text(column.cells[row], styles.get(column.title, "")) for column in columns))
    return table


def height_of(content: RenderableType, width: int) -> int:
    return len(Console(width=width, file=io.StringIO()).render_lines(content))


def findings_list(findings: list[Finding], tones: Tones, wrap: bool = True) -> list[RenderableType]:
    """Without `wrap`, each sentence is left whole on its line."""
    rows = []
    for finding in findings:
        rows.append((Text(MARKS[finding.tone], tones[finding.tone]), Text(one_line(finding.text))))
        rows += [(Text(" "), Text(one_line(finding.evidence), tones["muted"]))] * bool(finding.evidence)
    if not wrap:
        return [Text(" ").join(row) for row in rows]
    table = Table.grid(padding=(0, 1))
    table.add_column(width=1)
    table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return [table]
