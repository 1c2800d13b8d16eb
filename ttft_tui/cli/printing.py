"""Reports printed to stdout, and the lines that go with them on stderr."""

import os
import shlex
from pathlib import Path

from rich.console import Console

from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.config import paths, themes
from ttft_tui.output import console, documents, plain_text
from ttft_tui.output.reporting import Report
from ttft_tui.recording import names


def _print_report(out: Console, report: Report) -> None:
    plain = not out.is_terminal or "NO_COLOR" in os.environ
    colors = themes.built_in().colors.series
    plain_text.print_all(out, report.render(out.width, 0, console.ANSI, colors, plain, wrap=out.is_terminal))


def print_report(report: Report) -> None:
    _print_report(terminal.console(), report)


def hand_over(report: Report, form: str, out: Path | None) -> None:
    if form == "text" and out is None:
        print_report(report)
    else:
        terminal.deliver([documents.render(report, form)], out)


def print_after_tap(data: Dataset, path: Path, to_stderr: bool) -> None:
    out = terminal.console(stderr=to_stderr)
    out.print()
    _print_report(out, Report.of(data, with_charts=False))
    say_recorded(path)
    if data.parts[0].info.settings.keep_text:
        terminal.say(f"To try these calls on other models: ttft-tui rerun {_reference_to(path)} TARGET")


def _reference_to(path: Path) -> str:
    """What to type for this recording."""
    if path.parent != paths.library():
        return shlex.quote(str(path))
    is_last = names.find(names.LAST) == path  # another run may have begun since
    return names.LAST if is_last else path.stem


def say_recorded(path: Path) -> None:
    if path.parent == paths.library():
        terminal.say(f"Recorded as {path.stem}. To feel it again: ttft-tui replay {_reference_to(path)}")
    else:
        terminal.say(f"Recorded to {path}")
