"""Markdown, in which outside text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from ttft_tui.analysis import tables
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.core.text import one_line, printable
from ttft_tui.figures.words import MARKS
from ttft_tui.output import overview, plain_text, terms
from ttft_tui.output.reporting import Report, Side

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
BLOCK_START = re.compile(r"^(\d*)([#+\-=.)])")
SHORTEST_FENCE = 3
TERMS = f"The first token is the first piece of a reply. {terms.PERCENTILES}"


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
        told = Report.of(data, with_charts=False)
        yield from _answer(told)
        yield from _evidence(told)
        yield from _findings(told)


def report(told: Report) -> Iterator[str]:
    """For a reader: each check's result, the answer and its chart, the other findings, and what was run."""
    has_failed = not all(check.passed for check in told.checks)
    yield f"# {'Check failed: ' if has_failed else ''}{escape(told.title)}"
    for check in told.failed_checks_first:
        yield from _paragraph(f"{MARKS[check.tone]} **{check.verdict}** {escape(one_line(check.text))}")
    if told.checks:
        yield from _heading("What the run shows")
    yield from _answer(told)
    yield from _code(plain_text.picture_lines(told))
    yield from _evidence(told)
    yield from _findings(told)
    for side in told.sides:
        yield from _side(side)
    yield from _paragraph(TERMS)


def _side(side: Side) -> Iterator[str]:
    yield from _heading(escape(side.heading) or "Figures")
    if side.columns:
        titles = [column.title for column in side.columns]
        numeric = [column.numeric for column in side.columns]
        rows = zip(*(column.cells for column in side.columns), strict=True)
        yield ""
        yield from _table(titles, numeric, rows)
    yield from _paragraph(_starting_a_line(side.provenance))


def _paragraph(text: str) -> list[str]:
    return ["", text]


def _starting_a_line(text: str) -> str:
    """There a name such as "# 1" or "1. model" would start a heading or a list."""
    return BLOCK_START.sub(r"\1\\\2", escape(one_line(text).strip()))


def _code(lines: list[str]) -> list[str]:
    """Its fence is longer than any that a name in it could spell."""
    if not lines:
        return []
    longest = max(map(len, re.findall("`+", "\n".join(lines))), default=0)
    fence = "`" * max(SHORTEST_FENCE, longest + 1)
    return ["", f"{fence}text", *lines, fence]


def _answer(told: Report) -> list[str]:
    headline, detail, doubts = map(escape, told.answer.spans)
    return _paragraph(f"**{headline.strip()}**{detail}{doubts}")


def _evidence(told: Report) -> Iterator[str]:
    for paragraph in told.answer.evidence:
        yield from _paragraph(_starting_a_line(paragraph))


def _heading(title: str) -> list[str]:
    return _paragraph(f"## {title}")


def _findings(told: Report) -> Iterator[str]:
    if told.other_findings:
        yield from _heading("Findings")
        yield ""
    for finding in told.other_findings:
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
