"""The summary as Rich renderables, for the terminal and for the Library's preview."""

import io
from collections.abc import Mapping

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from ttft_tui.analysis.answer import Answer
from ttft_tui.analysis.checks import Check
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.analysis.group import Group
from ttft_tui.core.fitting import drop_by_rank
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import MARKS, VERDICTS
from ttft_tui.output import overview
from ttft_tui.output.overview import Column, Role

# The Rich style of each role.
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
# A column of text folds to make room. Columns are dropped before it folds below the comfortable width.
WIDEST_TEXT = 60
COMFORTABLE_TEXT = 28
NARROWEST_TEXT = 6


def summary_table(data: Dataset, width: int, tones: Tones = ANSI, columns: list[Column] | None = None) -> Table:
    if columns is None:
        columns = overview.columns(data)
    columns = drop_by_rank(
        columns, rank=lambda column: column.rank, fits=lambda kept: _table_width(kept, COMFORTABLE_TEXT) <= width
    )
    table = _empty_table(columns, _fold_width(columns, width), tones)
    for row, group in enumerate(data.groups):
        styles = _styles(group, tones)
        cells = [Text(column.cells[row], styles[column.role]) for column in columns]
        table.add_row(*cells)
    return table


def _header(column: Column) -> str:
    """Two lines, with the last word on the second, keep the columns narrow."""
    start, _, last_word = column.title.rpartition(" ")
    return f"{start}\n{last_word}"


def _column_width(column: Column, fold_at: int) -> int:
    """A number is never folded."""
    lines = _header(column).split("\n") + column.cells
    widest = max(cell_len(line) for line in lines)
    return widest if column.numeric else min(widest, fold_at)


def _table_width(columns: list[Column], fold_at: int) -> int:
    gaps = GAP * (len(columns) - 1)
    return sum(_column_width(column, fold_at) for column in columns) + gaps


def _fold_width(columns: list[Column], width: int) -> int:
    """How wide a column of text can be, if the table is to fit."""
    fold_at = WIDEST_TEXT
    while fold_at > NARROWEST_TEXT and _table_width(columns, fold_at) > width:
        fold_at -= 1
    return fold_at


def _empty_table(columns: list[Column], fold_at: int, tones: Tones) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, GAP - 1, 0, 0),  # the box's blank divider is the rest of the gap
        header_style=tones["muted"],
        border_style=tones["lines"],
    )
    for column in columns:
        table.add_column(
            _header(column),
            justify="right" if column.numeric else "left",
            width=_column_width(column, fold_at),
            overflow="fold",
        )
    return table


def _styles(group: Group, tones: Tones) -> dict[Role, str]:
    """The styles of one row's cells."""
    verdict = group.verdict
    return {
        "plain": "",
        "lead": "bold",
        "aside": tones["muted"],
        "failures": tones["bad" if group.tally.failed or group.tally.unusable else "muted"],
        "verdict": tones[VERDICTS[verdict].tone] if verdict else "",
    }


def findings_list(findings: list[Finding], tones: Tones, wrap: bool = True) -> list[RenderableType]:
    """Without `wrap`, each sentence is left whole on its line."""
    rows = []
    for finding in findings:
        mark = Text(MARKS[finding.tone], tones[finding.tone])
        rows.append((mark, Text(one_line(finding.text))))
        if below := f"{finding.evidence} {finding.advice}".strip():
            rows.append(_evidence_row(below, tones))
    return _marked(rows, wrap)


def check_lines(checks: list[Check], tones: Tones, wrap: bool = True) -> list[RenderableType]:
    rows = []
    for check in checks:
        text = Text.assemble((f"{check.verdict} ", "bold"), one_line(check.text))
        rows.append((Text(MARKS[check.tone], tones[check.tone]), text))
    return _marked(rows, wrap)


def answer_lines(answer: Answer, tones: Tones, wrap: bool = True) -> list[RenderableType]:
    headline, detail, doubts = answer.spans
    text = Text.assemble((headline, "bold"), detail, (doubts, tones["warn"]))
    return _marked([(Text(MARKS[answer.tone], tones[answer.tone]), text)], wrap)


def evidence_lines(answer: Answer, tones: Tones, wrap: bool = True) -> list[RenderableType]:
    advice = dict.fromkeys(finding.advice for finding in answer.told if finding.advice)
    return _marked([_evidence_row(paragraph, tones) for paragraph in (*answer.evidence, *advice)], wrap)


def _evidence_row(evidence: str, tones: Tones) -> tuple[Text, Text]:
    return Text(" "), Text(one_line(evidence), tones["muted"])


def _marked(rows: list[tuple[Text, Text]], wrap: bool) -> list[RenderableType]:
    if not wrap:
        return [Text(" ").join(row) for row in rows]
    table = Table.grid(padding=(0, 1))
    table.add_column(width=1)
    table.add_column(overflow="fold")
    for mark, sentence in rows:
        table.add_row(mark, sentence)
    return [table]


def height_of(content: RenderableType, width: int) -> int:
    console = Console(width=width, file=io.StringIO())
    return len(console.render_lines(content))
