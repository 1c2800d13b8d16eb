"""Opening the app from a command."""

import asyncio
import gc
from typing import TYPE_CHECKING, Any

from ttft_tui.cli import terminal
from ttft_tui.config.schema import Config
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.workspace import Workspace

if TYPE_CHECKING:
    from ttft_tui.replay.blind import BlindTest
    from ttft_tui.replay.player import Player


def open_app(
    config: Config,
    given: dict[str, Any],
    notices: list[str],
    live: LiveRun | None = None,
    player: "Player | None" = None,
    blind: "BlindTest | None" = None,
    held: bool = False,
    demo: bool = False,
) -> tuple[list[LiveRun], int | None]:
    """The runs that it made, all closed, and an exit code if it was interrupted or crashed."""
    work = Workspace(config, [live] if live else [], [player] if player else [], given.get("view") or "reasoning", demo)
    app = TtftApp(work, given["theme"], notices, held, blind)
    # Each frame makes thousands of short-lived objects, and collecting after every 700 of them shows.
    gc.freeze()
    gc.set_threshold(30_000, 20, 100)
    loop = asyncio.new_event_loop()
    try:
        with terminal.catching_signals(lambda code: loop.call_soon_threadsafe(app.exit, code)):
            code = app.run(loop=loop)
    finally:
        for run in work.runs:
            run.close()
    if app.failure:
        raise app.failure
    return work.runs, code or app.return_code or None
