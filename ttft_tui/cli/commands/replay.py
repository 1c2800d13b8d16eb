"""`replay`."""

import contextlib

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.check_flags import Checks
from ttft_tui.cli.flags import RECORDINGS_HELP, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.errors import UsageError

SLOWEST = 0.1
FASTEST = 16


def _parse_speed(text: str) -> float:
    with contextlib.suppress(ValueError):
        speed = float(text.lower().removesuffix("x"))
        if SLOWEST <= speed <= FASTEST:
            return speed
    raise UsageError(f"--speed cannot be '{text}'. Give a number from {SLOWEST} to {FASTEST}.")


@click.command("replay", cls=Command, epilog=RECORDINGS_HELP, short_help="Play recordings at their recorded pace.")
@click.argument("recordings", nargs=-1, metavar="[RECORDING]...", shell_complete=completion.RECORDING)
@click.option("--speed", default="1", metavar="X", help=f"From {SLOWEST} to {FASTEST}. Default 1.")
@click.option("--blind", is_flag=True, help="Hide names and clocks, and pick the pane that felt faster.")
@click.option("--follow", is_flag=True, help="Keep up with a run, a tap or a watch that is still going.")
@takes("view", "theme", "budget", "config")
def replay_command(recordings: tuple[str, ...], speed: str, blind: bool, follow: bool, flags: Flags) -> int:
    """Play one RECORDING, or several side by side. With none, open the library."""
    from ttft_tui.cli import ending, opening
    from ttft_tui.config import load
    from ttft_tui.recording import library, names
    from ttft_tui.replay.blind import BlindTest
    from ttft_tui.replay.player import Player

    loaded = load.load(flags.config)
    pace = _parse_speed(speed)
    budget = opening.budget_of(flags)
    if (blind or follow) and not recordings:
        recordings = (names.LAST,)
    if follow and (blind or len(recordings) > 1):
        raise UsageError("--follow plays one run as it goes. Name one recording, and leave out --blind.")
    player: Player | None
    if follow:
        player = opening.follower(recordings[0], budget, pace, loaded.notices)
        parts = player.parts()
    else:
        parts = library.open_all(recordings)
        player = Player.of(parts, budget, pace) if parts else None
    test = BlindTest(parts) if blind else None
    if not terminal.interactive():
        raise UsageError("replay needs a terminal. Without one, use `ttft-tui report` or `ttft-tui export`.")

    from ttft_tui.cli.launch import open_app

    runs, interrupted = open_app(loaded.config, flags, loaded.notices, player=player, blind=test)
    if test and test.picks:
        for line in test.reveal():
            print(line)
    return ending.conclude(runs, interrupted, Checks())
