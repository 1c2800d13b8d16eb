"""From checks to their lines on stderr, and to an exit code."""

from ttft_tui.analysis import checks
from ttft_tui.analysis.checks import Outcome
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.cli.check_flags import Checks

CHECK_FAILED = 3


def judge(data: Dataset, asked: Checks) -> int:
    outcomes: list[Outcome] = []
    if asked.budget:
        outcomes += checks.budget(data)
    if asked.max_overhead_ns is not None:
        outcomes += checks.overhead(data, asked.max_overhead_ns)
    return tell(list(dict.fromkeys(outcomes)))  # both checks tell of a run that fell short


def tell(outcomes: list[Outcome]) -> int:
    """Where any check failed only those are told, so that a log's last line is never a pass."""
    failures = [outcome for outcome in outcomes if not outcome.passed]
    if failures:
        for outcome in failures:
            terminal.say(f"Check failed. {outcome.text}")
        return CHECK_FAILED
    for outcome in outcomes:
        terminal.say(f"Check passed. {outcome.text}")
    return 0
