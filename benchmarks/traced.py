"""Runs ttft-tui and notes each frame that it writes, with how far the replay had got in it."""

import atexit
import json
import time
from pathlib import Path

from ttft_tui.cli import main
from ttft_tui.ui.app import TtftApp

frames = []


def note(app: TtftApp) -> None:
    player = app.work.player
    frames.append((time.time_ns(), player.now_ns if player else 0))


TtftApp.post_display_hook = note
atexit.register(lambda: Path("frames.json").write_text(json.dumps(frames)))
main()
