"""Runs `transformers serve` on a port, and dies with the process that started it."""

import os
import runpy
import sys

from ttft_tui.core.process import exit_with_parent

if __name__ == "__main__":
    exit_with_parent()
    # Nobody reads our stdout, and a full pipe would stop the server.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.argv = ["transformers", "serve", "--host", "127.0.0.1", "--port", sys.argv[1]]
    runpy.run_module("transformers.cli.transformers", run_name="__main__")
