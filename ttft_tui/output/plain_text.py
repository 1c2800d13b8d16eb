"""A report, or its chart, as text with no colour."""

import io
from collections.abc import Iterable

from rich.console import Console, RenderableType
from rich.text import Text

from ttft_tui.config import themes
from ttft_tui.output import console
from ttft_tui.output.painter import Painter
from ttft_tui.output.reporting import Report

REPORT_WIDTH = 160
# What a code host shows of a block without scrolling.
PICTURE_WIDTH = 90


def print_all(out: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        # In a pipe or a file a finding stays on one line, so that it can be searched for and quoted.
        out.print(part, soft_wrap=isinstance(part, Text) and not out.is_terminal)


def _printed(parts: Iterable[RenderableType], width: int) -> str:
    text = io.StringIO()
    print_all(Console(file=text, width=width, color_system=None, force_terminal=False), parts)
    return text.getvalue()


def whole(report: Report) -> str:
    parts = report.render(REPORT_WIDTH, 0, console.ANSI, themes.built_in().colors.series, plain=True, wrap=False)
    return _printed(parts, REPORT_WIDTH)


def picture_lines(report: Report) -> list[str]:
    if report.picture is None:
        return []
    painter = Painter(PICTURE_WIDTH, console.ANSI, themes.built_in().colors.series, plain=True)
    text = _printed(painter.picture(report.picture, room=None), PICTURE_WIDTH)
    return [line.rstrip() for line in text.strip("\n").split("\n")]
