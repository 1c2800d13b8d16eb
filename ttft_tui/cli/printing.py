"""Reports printed to stdout, and the lines that go with them on stderr."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.finding import Finding
from ttft_tui.cli import terminal
from ttft_tui.config import paths, themes
from ttft_tui.core.text import one_line
from ttft_tui.output import console, overview
from ttft_tui.output.reporting import Report
from ttft_tui.recording import names


def _print(out: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        # In a pipe or a file a finding stays on one line, so that it can be searched for and quoted.
        out.print(part, soft_wrap=isinstance(part, Text) and not out.is_terminal)


def _print_report(out: Console, report: Report) -> None:
    plain = not out.is_terminal or "NO_COLOR" in os.environ
    series = themes.built_in().colors.series
    _print(out, report.render(out.width, 0, console.ANSI, series, plain, wrap=out.is_terminal))


def print_report(data: Dataset, charts: bool = True) -> None:
    _print_report(terminal.console(), Report.of(data, charts))


def save_report(data: Dataset, path: Path) -> None:
    text = io.StringIO()
    out = Console(file=text, width=terminal.WIDTH_WITHOUT_TERMINAL, color_system=None)
    _print_report(out, Report.of(data))
    terminal.deliver([text.getvalue().encode()], path)


def print_comparison(before: Dataset, after: Dataset, findings: list[Finding]) -> None:
    out = terminal.console()
    for title, data in (("Before", before), ("After", after)):
        heading = Text.assemble((f"{title}: {one_line(data.names[0])}. ", "bold"), (overview.provenance(data), "dim"))
        _print(out, [heading, console.summary_table(data, out.width), Text()])
    _print(out, console.findings_list(findings, console.ANSI, wrap=out.is_terminal))


def say_recorded(path: Path) -> None:
    if path.parent == paths.library():
        is_last = names.find(names.LAST) == path  # another run may have begun since
        name = names.LAST if is_last else path.stem
        terminal.say(f"Recorded as {path.stem}. To feel it again: ttft-tui replay {name}")
    else:
        terminal.say(f"Recorded to {path}")
