"""Reads a plan from stdin, runs it, and exits when it is done or stdin closes."""

import asyncio
import gc
import os
import sys

import msgspec

from ttft_tui.core.plan import Plan
from ttft_tui.core.process import raise_file_limit
from ttft_tui.engine.pipes import Outbox
from ttft_tui.engine.supervisor import Run
from ttft_tui.net.transport import warm_up


async def main() -> None:
    raise_file_limit()
    await warm_up()
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    plan = msgspec.json.decode(line, type=Plan)
    del line
    # A full collection takes milliseconds, in which nothing is stamped.
    gc.freeze()
    gc.set_threshold(20_000, 20, 100)
    outbox = Outbox(sys.stdout.fileno())
    await Run(plan, outbox).main(sys.stdin.buffer)
    outbox.close()
    # The system closes the sockets and drops the journal's lock; a stuck DNS look-up must not keep us.
    os._exit(0)


if __name__ == "__main__":
    # Windows' default loop cannot watch sockets for us.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(main())
