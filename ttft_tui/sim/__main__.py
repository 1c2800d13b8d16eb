"""Serves simulated models on a free port, which it prints, until stdin closes."""

import sys

from ttft_tui.core.process import exit_with_parent, raise_file_limit
from ttft_tui.net.loop import ExactLoop
from ttft_tui.sim.server import Simulator


def _print_port(port: int) -> None:
    print(port, flush=True)


if __name__ == "__main__":
    exit_with_parent()
    raise_file_limit()
    simulator = Simulator(seed=int(sys.argv[1]))
    ExactLoop().run_until_complete(simulator.serve(port=0, ready=_print_port))
