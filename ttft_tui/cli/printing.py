"""Reports printed to stdout, and the lines that go with them on stderr."""

import io
import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from ttft_tui.analysis.answer import answer_of_comparison
from ttft_tui.analysis.comparison import Comparison
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.config import paths, themes
from ttft_tui.core.text import one_line
from ttft_tui.output import console, overview
from ttft_tui.output.bar_charts import compared_bars
from ttft_tui.output.painter import Painter
from ttft_tui.output.reporting import Report
from ttft_tui.recording import names


def _print(out: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        # In a pipe or a file a finding stays on one line, so that it can be searched for and quoted.
        out.print(part, soft_wrap=isinstance(part, Text) and not out.is_terminal)


def _painter(out: Console) -> Painter:
    plain = not out.is_terminal or "NO_COLOR" in os.environ
    return Painter(out.width, console.ANSI, themes.built_in().colors.series, plain)


def _print_report(out: Console, report: Report) -> None:
    painter = _painter(out)
    _print(out, report.render(out.width, 0, painter.tones, painter.colors, painter.plain, wrap=out.is_terminal))


def print_report(data: Dataset, charts: bool = True) -> None:
    _print_report(terminal.console(), Report.of(data, charts))


def print_after_tap(data: Dataset, path: Path, to_stderr: bool) -> None:
    out = terminal.console(stderr=to_stderr)
    out.print()
    _print_report(out, Report.of(data, with_charts=False))
    say_recorded(path)
    if data.parts[0].info.settings.keep_text:
        terminal.say(f"To try these calls on other models: ttft-tui rerun {_reference_to(path)} TARGET")


def save_report(data: Dataset, path: Path) -> None:
    text = io.StringIO()
    out = Console(file=text, width=terminal.WIDTH_WITHOUT_TERMINAL, color_system=None)
    _print_report(out, Report.of(data))
    terminal.deliver([text.getvalue().encode()], path)


def print_comparison(before: Dataset, after: Dataset, comparison: Comparison) -> None:
    out = terminal.console()
    answer = answer_of_comparison(before, after, comparison)
    _print(out, console.answer_lines(answer, console.ANSI, wrap=out.is_terminal))
    if bars := compared_bars(before, after):
        _print(out, [*_painter(out).picture(bars, room=None), Text()])
    _print(out, console.evidence_lines(answer, console.ANSI, wrap=out.is_terminal))
    if others := answer.leaves(comparison.findings):
        _print(out, [Text(), *console.findings_list(others, console.ANSI, wrap=out.is_terminal)])
    for title, data in (("Before", before), ("After", after)):
        heading = Text.assemble((f"{title}: {one_line(data.names[0])}. ", "bold"), (overview.provenance(data), "dim"))
        _print(out, [Text(), heading, console.summary_table(data, out.width)])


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
