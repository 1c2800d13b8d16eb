"""The end of a run: its recording, its printed summary and its exit code."""

from typing import TYPE_CHECKING

from ttft_tui.cli import terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.core.errors import FileError
from ttft_tui.session.live import LiveRun

if TYPE_CHECKING:
    from ttft_tui.analysis.dataset import Dataset


def _silent_targets(data: "Dataset", live: LiveRun) -> list[str]:
    """Those that were tried to the end and never sent a token, unless the user took them out."""
    heard = {record.target for record in data.records if record.first_token_ns is not None}
    tried = {record.target for record in data.records if record.status != "cancelled"}
    return [label for label in live.board.lanes if label in tried - heard]


def _conclude(live: LiveRun, checks: Checks, last: bool) -> int:
    try:
        parts, code = live.seal(), 0
    except FileError as error:
        terminal.complain(error)
        return 1
    if halted := live.board.halted:
        terminal.complain(halted.message)
        code = int(halted.fatal)
    if not parts:
        return code
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.cli import printing

    data = Dataset(parts)
    if last:
        printing.print_report(data, charts=False)
    printing.say_recorded(live.path)
    if not last:
        return code
    if silent := _silent_targets(data, live):
        terminal.complain(f"no token came from {', '.join(silent)}.")
        return 1
    return code or checks.judge(data)


def conclude(runs: list[LiveRun], interrupted: int | None, checks: Checks) -> int:
    """The app may have started several runs. All are saved, and the last is summarised."""
    with terminal.catching_signals() as codes:
        results = [_conclude(live, checks, last=live is runs[-1]) for live in runs]
    return interrupted or next(iter(codes), 0) or min(filter(None, results), default=0)
