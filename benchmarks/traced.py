"""Runs ttft-tui and notes each frame that it writes, with how far the replay had got in it."""

import atexit
import json
import time
from pathlib import Path

from ttft_tui.cli import main
from ttft_tui.ui.app import TtftApp

frames: list[tuple[int, int]] = []


def note_frame(app: TtftApp) -> None:
    player = app.work.player
    replayed_ns = player.now_ns if player else 0
    frames.append((time.time_ns(), replayed_ns))


def save_frames() -> None:
    Path("frames.json").write_text(json.dumps(frames))


TtftApp.post_display_hook = note_frame
atexit.register(save_frames)
main()
