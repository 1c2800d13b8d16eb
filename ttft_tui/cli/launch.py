"""Opening the app from a command."""

import asyncio
import gc
from typing import TYPE_CHECKING

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Flags
from ttft_tui.config.schema import Config
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from ttft_tui.replay.blind import BlindTest
    from ttft_tui.replay.player import Player
    from ttft_tui.session.tapping import TapRun

# Each frame makes thousands of short-lived objects, and collecting after every 700 of them shows.
GC_THRESHOLDS = (30_000, 20, 100)


def open_app(
    config: Config,
    flags: Flags,
    notices: list[str],
    live: LiveRun | None = None,
    player: "Player | None" = None,
    blind: "BlindTest | None" = None,
    held: bool = False,
    demo: bool = False,
    tap: "TapRun | None" = None,
) -> tuple[list[LiveRun], int | None]:
    """The runs that it made, all closed, and an exit code if it was interrupted or crashed."""
    runs = [live] if live else []
    players = [player] if player else []
    work = Workspace(config, runs=runs, players=players, view=flags.view, demo=demo, followed=tap)
    if live and (flags.out or flags.name):
        work.named_path = live.path
    if tap:
        work.addresses = tap.addresses
        work.hidden = tap.secrets
    app = TtftApp(work, flags.theme, notices, held, blind)
    gc.freeze()
    gc.set_threshold(*GC_THRESHOLDS)
    loop = asyncio.new_event_loop()
    try:
        with terminal.catching_signals(lambda code: loop.call_soon_threadsafe(app.exit, code)):
            code = app.run(loop=loop)
    finally:
        for run in work.runs:
            run.close()
    for command in dict.fromkeys(work.commands):
        terminal.say(f"A command that you copied: {command}")
    if app.failure:
        raise app.failure
    return work.runs, code or app.return_code or None
