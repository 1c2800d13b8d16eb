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
    tried = {record.target for record in data.measured_records if record.status != "cancelled"}
    return [label for label in live.board.lanes if label in tried and label not in heard]


def _conclude_one(live: LiveRun, checks: Checks, summarise: bool) -> int:
    try:
        parts = live.seal()
    except FileError as error:
        terminal.complain(error)
        return 1
    halted = live.board.halted
    if halted:
        terminal.complain(halted.message)
    code = 1 if halted and halted.fatal else 0
    if live.setup.settings.is_watch:
        terminal.say(f"The watch is recorded. To read it: ttft-tui report {live.path.name}")
    if not parts:
        return code

    # These load polars, which the start of a run does not wait for.
    from ttft_tui.analysis.dataset import Dataset
    from ttft_tui.cli import judging, printing
    from ttft_tui.output.reporting import Report

    if not summarise:
        printing.say_recorded(live.path)
        return code
    data = Dataset(parts, budget=live.board.budget)
    judged = judging.judge(data, checks)
    printing.print_report(Report.of(data, with_charts=False, checks=judged))
    printing.say_recorded(live.path)
    if silent := _silent_targets(data, live):
        terminal.complain(f"no token came from {', '.join(silent)}.")
        return 1
    return code or judging.tell(judged)


def conclude(runs: list[LiveRun], interrupted: int | None, checks: Checks) -> int:
    """The app may have started several runs. All are saved, and the last is summarised."""
    with terminal.catching_signals() as signalled:
        codes = [_conclude_one(live, checks, summarise=live is runs[-1]) for live in runs]
    if interrupted:
        return interrupted
    if signalled:
        return signalled[0]
    # A failure, which is 1, goes before a failed check, which is 3.
    return min((code for code in codes if code != 0), default=0)
