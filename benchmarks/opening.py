"""Prints the seconds that a recording takes to open for replay, in a fresh process as a user's would be."""

import sys
import time
from pathlib import Path

from ttft_tui.recording.store import open_path
from ttft_tui.replay.player import Player

start = time.perf_counter()
player = Player.of([open_path(Path(sys.argv[1]))])
print(time.perf_counter() - start)
