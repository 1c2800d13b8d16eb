"""A reply's Markdown, shown lightly: emphasis, headings, lists and code. Links and HTML stay as they were written."""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from ttft_tui.core.text import printable
from ttft_tui.ui.lines import Line, wrap
from ttft_tui.ui.palette import Palette

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FENCE = re.compile(r" *(```|~~~)[^`]*")
HEADING = re.compile(r"#{1,6} +")
ITEM = re.compile(r"( *)([-*+]|\d{1,3}[.)]) +")
INLINE_MARKS = re.compile(r"[*_`]")
BULLET = "•"
CODE_MARGIN = "▏"
# The open paragraph is laid out again with each token. A longer one is settled up to its last row.
LONGEST_OPEN_CHARS = 1200
# A longer paragraph is shown with its marks, and not parsed.
LONGEST_PARSED_CHARS = 2 * LONGEST_OPEN_CHARS


class Span(NamedTuple):
    text: str
    bold: bool = False
    italic: bool = False
    code: bool = False


Row = list[Span]


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # the first frame does not wait for it

    return MarkdownIt("zero").enable(["emphasis", "backticks"])


def _inline(text: str, bold: bool) -> list[Span]:
    if len(text) > LONGEST_PARSED_CHARS or not INLINE_MARKS.search(text):
        return [Span(text, bold)]
    depth = {"strong": int(bold), "em": 0}
    spans = []
    for token in _parser().parseInline(text)[0].children or []:
        if token.tag in depth:
            depth[token.tag] += token.nesting
        else:
            spans.append(Span(token.content, depth["strong"] > 0, depth["em"] > 0, code=token.type == "code_inline"))
    return spans


def _between(spans: list[Span], start: int, end: int) -> Row:
    row = []
    at = 0
    for span in spans:
        if text := span.text[max(0, start - at) : max(0, end - at)]:
            row.append(span._replace(text=text))
        at += len(span.text)
    return row


def _in_rows(spans: list[Span], width: int, first_mark: str = "", other_marks: str = "") -> list[Row]:
    plain = "".join(span.text for span in spans)
    rows = []
    end = 0
    for number, line in enumerate(wrap(plain, width - cell_len(first_mark))):
        text = line.rstrip(" ")
        start = plain.index(text, end)
        end = start + len(text)
        mark = other_marks if number else first_mark
        row = _between(spans, start, end)
        rows.append([Span(mark), *row] if mark else row)
    return rows


class Prose:
    """Wrapped text that grows. Unless it `is_markdown`, every mark is shown."""

    def __init__(self, width: int, is_markdown: bool = True) -> None:
        self._width = width
        self.is_markdown = is_markdown
        self._in_code = False
        self._open = ""
        self._settled = 0
        self._rows: list[Row] = []

    def __len__(self) -> int:
        """Blank rows at the end do not count."""
        length = len(self._rows)
        while length and not self._rows[length - 1]:
            length -= 1
        return length

    def rows(self, top: int = 0, bottom: int | None = None) -> list[Row]:
        end = len(self) if bottom is None else min(bottom, len(self))
        return self._rows[top:end]

    def add(self, text: str) -> None:
        text = self._open + printable(text.replace("\r", "")).replace("\t", "    ")
        if not self._rows:
            text = text.lstrip()
        *paragraphs, self._open = text.split("\n")
        if not (paragraphs or self._open):
            return
        del self._rows[self._settled :]
        for paragraph in paragraphs:
            self._rows += self._laid_out(paragraph)
            if self._is_fence(paragraph):
                self._in_code = not self._in_code
        if len(self._open) > LONGEST_OPEN_CHARS:
            self._settle_most()
        self._settled = len(self._rows)
        self._rows += self._laid_out(self._open) or [[]]

    def _settle_most(self) -> None:
        *rows, last = self._laid_out(self._open) or [[]]
        self._rows += rows
        rest = "".join(span.text for span in last).removeprefix(CODE_MARGIN).lstrip(" ")
        self._open = f"{rest} " if self._open.endswith(" ") else rest

    def _is_fence(self, paragraph: str) -> bool:
        return self.is_markdown and FENCE.fullmatch(paragraph) is not None

    def _laid_out(self, paragraph: str) -> list[Row]:
        width = self._width
        if not self.is_markdown:
            return _in_rows([Span(paragraph)], width)
        if self._is_fence(paragraph):
            return []
        if self._in_code:
            return _in_rows([Span(paragraph, code=True)], width, CODE_MARGIN, CODE_MARGIN)
        if heading := HEADING.match(paragraph):
            return _in_rows(_inline(paragraph[heading.end() :], bold=True), width)
        item = ITEM.match(paragraph)
        if item and item.end() <= width // 2:
            indent, sign = item.groups()
            mark = f"{indent}{BULLET if len(sign) == 1 else sign} "
            return _in_rows(_inline(paragraph[item.end() :], bold=False), width, mark, " " * len(mark))
        return _in_rows(_inline(paragraph, bold=False), width)


def prose_rows(text: str, width: int) -> list[Row]:
    prose = Prose(width)
    prose.add(text)
    return prose.rows()


def painted(row: Row, ink: Palette, role: str = "answer", code_role: str = "accent", italic: bool = False) -> Line:
    return [
        Segment(span.text, ink(code_role if span.code else role, bold=span.bold, italic=span.italic or italic))
        for span in row
    ]
