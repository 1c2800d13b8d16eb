"""A tapped call's request, and what changed since the call before, as lines of its detail."""

from typing import NamedTuple

from rich.segment import Segment

from ttft_tui.analysis.changes import Change, tool_names
from ttft_tui.core.text import one_line, printable, shorten
from ttft_tui.core.units import plural
from ttft_tui.ui.lines import Line, wrapped
from ttft_tui.ui.palette import Palette
from ttft_tui.wire.blocks import SETTINGS, TOOLS, Written, settings_in

# Enough to recognise a message that was sent before, and to read a new one.
OLD_CHARS = 200
NEW_CHARS = 4000
MOST_BLOCKS = 200
INDENT = "  "


class Sent(NamedTuple):
    request: list[Written]
    change: Change | None


def _indented(text: str, width: int, ink: Palette, role: str) -> list[Line]:
    return [[Segment(INDENT, ink()), *line] for line in wrapped(text, width - len(INDENT), ink(role))]


def change_lines(change: Change | None, width: int, ink: Palette) -> list[Line]:
    if change is None:
        return []
    edit = change.edit
    lines = wrapped(one_line(str(change)), width, ink("warn" if edit else "text"))
    if edit and edit.at is not None:
        lines += _indented(f"was {one_line(edit.was)}", width, ink, "muted")
        lines += _indented(f"now {one_line(edit.now)}", width, ink, "text")
    return lines


def _words(written: Written, is_new: bool) -> str:
    if written.text is None:
        return ""
    if written.block.kind == SETTINGS:
        return settings_in(written.text)
    if written.block.kind == TOOLS:
        return ", ".join(tool_names(written))
    return shorten(written.words.strip(), NEW_CHARS) if is_new else shorten(one_line(written.words), OLD_CHARS)


def request_lines(sent: Sent, width: int, ink: Palette) -> list[Line]:
    lines: list[Line] = [[], [Segment("The request", ink(bold=True))]]
    request = sent.request[-MOST_BLOCKS:]
    if earlier := len(sent.request) - len(request):
        lines.append([Segment(f"{plural(earlier, 'earlier part')} left out", ink("muted"))])
    for written in request:
        block = written.block
        is_new = sent.change is None or written in sent.change.added
        words = _words(written, is_new)
        if block.kind == SETTINGS and not words:
            continue
        size = f" · {plural(block.chars, 'character')}" if block.chars else ""
        lines.append([Segment(one_line(block.kind), ink("accent")), Segment(size, ink("muted"))])
        if words:
            lines += _indented(printable(words), width, ink, "text" if is_new else "muted")
    return lines
