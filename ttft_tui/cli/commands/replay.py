"""`replay`."""

from typing import Any

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import Command, flags
from ttft_tui.cli.opening import RECORDINGS, budget_of
from ttft_tui.core.errors import UsageError


def _speed(text: str) -> float:
    try:
        speed = float(text.lower().removesuffix("x"))
    except ValueError:
        speed = 0
    if not 0.1 <= speed <= 16:
        raise UsageError(f"--speed cannot be '{text}'. Give a number from 0.1 to 16.")
    return speed


@click.command("replay", cls=Command, epilog=RECORDINGS, short_help="Play recordings at their recorded pace.")
@click.argument("recordings", nargs=-1, metavar="[RECORDING]...", shell_complete=completion.RECORDING)
@click.option("--speed", default="1", metavar="X", help="From 0.1 to 16. Default 1.")
@click.option("--blind", is_flag=True, help="Hide names and clocks, and pick the pane that felt faster.")
@flags("view", "theme", "budget", "config")
def replay_command(recordings: tuple[str, ...], speed: str, blind: bool, **given: Any) -> int:
    """Play one RECORDING, or several side by side. With none, open the library."""
    from ttft_tui.cli import ending
    from ttft_tui.cli.check_flags import Checks
    from ttft_tui.config import load
    from ttft_tui.recording import library
    from ttft_tui.replay.blind import BlindTest
    from ttft_tui.replay.player import Player

    loaded, pace, budget = load.load(given["config"]), _speed(speed), budget_of(given)
    parts = library.open_all(recordings or ["last"] * blind)
    player = Player.of(parts, budget, pace) if parts else None
    test = BlindTest(parts) if blind else None
    if not terminal.interactive():
        raise UsageError("replay needs a terminal. Without one, use `ttft-tui report` or `ttft-tui export`.")
    from ttft_tui.cli.launch import open_app

    runs, code = open_app(loaded.config, given, loaded.notices, player=player, blind=test)
    for line in test.reveal() if test and test.picks else ():
        print(line)
    return ending.conclude(runs, code, Checks())
