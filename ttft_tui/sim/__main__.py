"""Serves simulated models on a free port, which it prints, until stdin closes."""

import asyncio
import sys

from ttft_tui.core.process import exit_with_parent, raise_file_limit
from ttft_tui.sim.server import Simulator

if __name__ == "__main__":
    exit_with_parent()
    raise_file_limit()
    asyncio.run(Simulator(seed=int(sys.argv[1])).serve(0, lambda port: print(port, flush=True)))
