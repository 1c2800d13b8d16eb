"""Markdown, in which outside text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.core.text import one_line, printable
from ttft_tui.output import overview

ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\n": "<br>"}
# An underscore inside a word starts nothing, so names such as likely_pass stay readable.
SPECIAL = re.compile(r"[&<>\n\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|(?<=http):(?=//)|(?<=https):(?=//)")


def escape(text: str) -> str:
    return SPECIAL.sub(lambda found: ENTITIES.get(found[0], "\\" + found[0]), printable(text))


def _cell(value: Any) -> str:
    return "" if value is None else escape(value) if isinstance(value, str) else str(value)


def _table(titles: Sequence[str], numeric: Sequence[bool], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    yield "| " + " | ".join(map(escape, titles)) + " |"
    yield "| " + " | ".join("---:" if right else "---" for right in numeric) + " |"
    for row in rows:
        yield "| " + " | ".join(map(_cell, row)) + " |"


def _marked_rows(data: Dataset, frame: pl.DataFrame) -> Iterator[Iterable[Any]]:
    for group, row in zip(data.groups, frame.iter_rows(named=True), strict=True):
        bounds = [name for name, figure in tables.figures(group).items() if figure.at_least]
        yield (row | {name: f"≥ {row[name]}" for name in bounds}).values()


def _findings(data: Dataset) -> Iterator[str]:
    if found := findings(data):
        yield from ("", "## Findings", "")
        for finding in found:
            yield f"- **{escape(one_line(finding.text))}** {escape(one_line(finding.evidence))}".rstrip()


def document(name: str, frame: pl.DataFrame, data: Dataset) -> Iterator[str]:
    rows = _marked_rows(data, frame) if name == "summary" else frame.iter_rows()
    yield from _table(frame.columns, [kind.is_numeric() for kind in frame.dtypes], rows)
    yield ""
    yield escape(overview.provenance(data))
    yield from _findings(data) if name == "summary" else ()


def report(data: Dataset) -> Iterator[str]:
    """For a reader: the findings first, and then the table as the terminal shows it."""
    yield from (f"# {escape(overview.title(data))}", "", escape(overview.provenance(data)))
    yield from _findings(data)
    if columns := overview.columns(data):
        yield from ("", "## Figures", "")
        rows = zip(*(column.cells for column in columns), strict=True)
        yield from _table([column.title for column in columns], [column.numeric for column in columns], rows)
