"""Reads a plan from stdin, runs it, and exits when it is done or stdin closes."""

import asyncio
import gc
import os
import sys

import msgspec

from ttft_tui.core.plan import Plan
from ttft_tui.core.process import raise_file_limit
from ttft_tui.engine.pipes import LAZY_BATCH_S, PROMPT_BATCH_S, Outbox
from ttft_tui.engine.supervisor import Supervisor

# A full collection of garbage takes milliseconds, in which nothing is stamped.
RARE_COLLECTIONS = (20_000, 20, 100)


async def main() -> None:
    raise_file_limit()
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):  # the parent gave up before it had a plan
        return
    plan = msgspec.json.decode(line, type=Plan)
    del line
    gc.freeze()
    gc.set_threshold(*RARE_COLLECTIONS)
    viewer_acts = plan.interactive or plan.policy.endless
    outbox = Outbox(sys.stdout.fileno(), PROMPT_BATCH_S if viewer_acts else LAZY_BATCH_S)
    await Supervisor(plan, outbox).run(sys.stdin.buffer)
    outbox.close()
    # The system closes the sockets and drops the journal's lock; a stuck DNS look-up must not keep us.
    os._exit(0)


if __name__ == "__main__":
    # Windows' default loop cannot watch sockets for us.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(main())
