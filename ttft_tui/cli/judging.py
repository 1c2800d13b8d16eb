"""From checks to their lines on stderr, and to an exit code."""

from ttft_tui.analysis import checks
from ttft_tui.analysis.checks import Check
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.cli import terminal
from ttft_tui.cli.check_flags import Checks

CHECK_FAILED = 3


def judge(data: Dataset, asked: Checks) -> list[Check]:
    found = []
    if asked.budget:
        found.append(Check("budget", checks.budget(data)))
    if asked.max_overhead_ns is not None:
        found.append(Check("max_overhead", checks.overhead(data, asked.max_overhead_ns)))
    return found


def tell(judged: list[Check]) -> int:
    """Where any check failed only those are told, so that a log's last line is never a pass."""
    # Two checks may give the same outcome, as for a run that fell short. It is told once.
    outcomes = dict.fromkeys(outcome for check in judged for outcome in check.outcomes)
    failures = [outcome for outcome in outcomes if not outcome.passed]
    if failures:
        for outcome in failures:
            terminal.say(f"Check failed. {outcome.text} {outcome.advice}".rstrip())
        return CHECK_FAILED
    for outcome in outcomes:
        terminal.say(f"Check passed. {outcome.text}")
    return 0
