"""Reports printed to stdout, and the lines that go with them on stderr."""

import io
import os
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console, RenderableType
from rich.text import Text

from ttft_tui.analysis.checks import Outcome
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


def print_report(data: Dataset, charts: bool = True, out: Path | None = None) -> None:
    text = io.StringIO()
    target = Console(file=text, width=terminal.WIDTH_WITHOUT_TERMINAL, color_system=None) if out else terminal.console()
    plain = not target.is_terminal or "NO_COLOR" in os.environ
    report = Report.of(data, charts)
    _print(
        target,
        report.render(target.width, 0, console.ANSI, themes.built_in().colors.series, plain, wrap=target.is_terminal),
    )
    if out:
        terminal.deliver([text.getvalue().encode()], out)


def print_comparison(before: Dataset, after: Dataset, findings: list[Finding]) -> None:
    out = terminal.console()
    for title, data in (("Before", before), ("After", after)):
        heading = Text.assemble((f"{title}: {one_line(data.names[0])}. ", "bold"), (overview.provenance(data), "dim"))
        _print(out, [heading, console.summary_table(data, out.width), Text()])
    _print(out, console.findings_list(findings, console.ANSI, wrap=out.is_terminal))


def say_recorded(path: Path) -> None:
    if path.parent == paths.library():
        name = names.LAST if names.find(names.LAST) == path else path.stem  # another run may have begun since
        terminal.say(f"Recorded as {path.stem}. To feel it again: ttft-tui replay {name}")
    else:
        terminal.say(f"Recorded to {path}")


def judge(outcomes: list[Outcome]) -> int:
    """Where any check failed only those are told, so that a log's last line is never a pass."""
    failures = [outcome for outcome in outcomes if not outcome.passed]
    for outcome in failures or outcomes:
        terminal.say(f"Check {'passed' if outcome.passed else 'failed'}. {outcome.text}")
    return 3 if failures else 0
