"""Seals one journal, for a watch that has rolled over. If this is cut short, the next reader does it."""

import sys
from pathlib import Path

from ttft_tui.core.process import exit_with_parent
from ttft_tui.recording.store import seal

# The engine may not have let go of the journal yet.
LOCK_WAIT_S = 5

if __name__ == "__main__":
    exit_with_parent()
    seal(Path(sys.argv[1]), wait_s=LOCK_WAIT_S)
