"""Markdown, in which outside text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.core.text import one_line, printable
from ttft_tui.output import overview

ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "<br>"}
SPECIAL = re.compile(
    r"""
      [&<>\n\\`*\[\]|~]     # starts markup, or ends a cell
    | (?<![^\W_]) _         # an underscore that follows no letter or digit,
    | _ (?![^\W_])          # or that none follows: the one in likely_pass starts nothing
    | (?<=http) : (?=//)    # the colon that would turn an address into a link
    | (?<=https) : (?=//)
    """,
    re.VERBOSE,
)


def escape(text: str) -> str:
    return SPECIAL.sub(_escape_character, printable(text))


def _escape_character(found: re.Match[str]) -> str:
    character = found.group()
    return ENTITIES.get(character, "\\" + character)


def document(name: str, frame: pl.DataFrame, data: Dataset) -> Iterator[str]:
    """An exported table, and where it came from. The summary also has the findings."""
    is_summary = name == "summary"
    rows = _rows_with_bounds(data, frame) if is_summary else frame.iter_rows()
    numeric = [kind.is_numeric() for kind in frame.dtypes]
    yield from _table(frame.columns, numeric, rows)
    yield ""
    yield escape(overview.provenance(data))
    if is_summary:
        yield from _findings(data)


def report(data: Dataset) -> Iterator[str]:
    """For a reader: the findings first, and then the table as the terminal shows it."""
    yield f"# {escape(overview.title(data))}"
    yield ""
    yield escape(overview.provenance(data))
    yield from _findings(data)
    columns = overview.columns(data)
    if not columns:
        return
    titles = [column.title for column in columns]
    numeric = [column.numeric for column in columns]
    rows = zip(*(column.cells for column in columns), strict=True)
    yield from _heading("Figures")
    yield from _table(titles, numeric, rows)


def _heading(title: str) -> list[str]:
    return ["", f"## {title}", ""]


def _findings(data: Dataset) -> Iterator[str]:
    found = findings(data)
    if found:
        yield from _heading("Findings")
    for finding in found:
        text = escape(one_line(finding.text))
        evidence = escape(one_line(finding.evidence))
        yield f"- **{text}** {evidence}".rstrip()


def _rows_with_bounds(data: Dataset, summary: pl.DataFrame) -> Iterator[Iterable[object]]:
    """The summary's rows, with a mark on each figure that is only a lower bound."""
    for group, row in zip(data.groups, summary.iter_rows(named=True), strict=True):
        for name, figure in tables.figures(group).items():
            if figure.at_least:
                row[name] = f"≥ {row[name]}"
        yield row.values()


def _table(titles: Sequence[str], numeric: Sequence[bool], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    yield _row(escape(title) for title in titles)
    yield _row("---:" if to_the_right else "---" for to_the_right in numeric)
    for row in rows:
        yield _row(_cell(value) for value in row)


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _cell(value: object) -> str:
    if value is None:
        return ""
    return escape(value) if isinstance(value, str) else str(value)
