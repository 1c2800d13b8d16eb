"""The page's sentences as lines: the answer, the findings and their evidence."""

import re

from rich.segment import Segment
from rich.style import Style

from ttft_tui.analysis.answer import Answer
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.core.text import one_line
from ttft_tui.figures.words import MARKS
from ttft_tui.output.plots import NO_BREAK_SPACE
from ttft_tui.ui.lines import Line, runs, wrap
from ttft_tui.ui.palette import Palette

WITHIN_A_FIGURE = re.compile(r"(?<=\d) (?=(ms|s|min|h|in)\b)|(?<=\d in) (?=\d)")
INDENT = 2
# The answer's bar with a space on each side, and a space at the right edge.
AROUND_ANSWER = 4


def _wrap(text: str, width: int) -> list[str]:
    """A time is never parted from its unit, nor "1 in 20" broken."""
    bound = WITHIN_A_FIGURE.sub(NO_BREAK_SPACE, text)
    return [line.replace(NO_BREAK_SPACE, " ").rstrip(" ") for line in wrap(bound, width)]


def _wrapped_spans(spans: list[tuple[str, Style]], width: int) -> list[Line]:
    text = "".join(words for words, _ in spans)
    styles = [style for words, style in spans for _ in words]
    lines = []
    end = 0
    for line in _wrap(text, width):
        start = text.index(line, end)
        end = start + len(line)
        lines.append(runs(zip(line, styles[start:end], strict=True)))
    return lines


def answer_lines(answer: Answer, width: int, ink: Palette, apart: bool) -> list[Line]:
    """With `apart`, the second sentence starts a line of its own."""
    headline, detail, doubts = answer.spans
    first = [(f"{MARKS[answer.tone]} ", ink(answer.tone, bold=True))] if answer.tone != "text" else []
    first.append((headline, ink(bold=True)))
    ending = (doubts, ink("warn"))
    if apart and detail:
        paragraphs = [first, [(detail.lstrip(), ink()), ending]]
    else:
        paragraphs = [[*first, (detail, ink()), ending]]
    bar = Segment(" ▌ ", ink("accent" if answer.tone == "text" else answer.tone))
    return [[bar, *line] for spans in paragraphs for line in _wrapped_spans(spans, width - AROUND_ANSWER)]


def _hanging(mark: Segment, text: str, width: int, style: Style) -> list[Line]:
    first, *rest = ([Segment(line, style)] for line in _wrap(one_line(text), width - INDENT))
    indent = Segment(" " * INDENT, style)
    return [[mark, *first], *([indent, *line] for line in rest)]


def aside_lines(text: str, width: int, ink: Palette) -> list[Line]:
    return _hanging(Segment(" " * INDENT, ink()), text, width, ink("muted"))


def point_lines(text: str, width: int, ink: Palette, tone: str = "text") -> list[Line]:
    return _hanging(Segment(f"{MARKS[tone]} ", ink(tone, bold=True)), text, width, ink())


def finding_lines(finding: Finding, width: int, ink: Palette, unfolded: bool = False) -> list[Line]:
    lines = point_lines(finding.text, width, ink, finding.tone)
    if unfolded and finding.evidence:
        lines += aside_lines(finding.evidence, width, ink)
    return lines
