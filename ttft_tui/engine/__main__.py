"""Reads a plan from stdin, runs it, and exits when it is done or stdin closes."""

import gc
import os
import sys
from typing import BinaryIO

from ttft_tui.config import key_commands
from ttft_tui.core.plan import Plan
from ttft_tui.core.process import take_stdin
from ttft_tui.engine import json_lines, usability
from ttft_tui.engine.crash import exit_code_of
from ttft_tui.engine.pipes import LAZY_BATCH_S, PROMPT_BATCH_S, Outbox
from ttft_tui.engine.supervisor import Supervisor
from ttft_tui.figures import sentences
from ttft_tui.net.loop import ExactLoop

# A full collection of garbage takes milliseconds, in which nothing is stamped.
RARE_COLLECTIONS = (20_000, 20, 100)


async def _run(stdin: BinaryIO, secrets: list[str]) -> None:
    plan = json_lines.read_plan(stdin, Plan)
    if plan is None:
        return
    secrets += [secret for endpoint in plan.endpoints for secret in endpoint.secrets]
    sentences.warm_up()
    usability.warm_up(plan)
    gc.freeze()
    gc.set_threshold(*RARE_COLLECTIONS)
    viewer_acts = plan.interactive or plan.policy.endless or plan.in_fleet
    outbox = Outbox(sys.stdout.fileno(), PROMPT_BATCH_S if viewer_acts else LAZY_BATCH_S)
    try:
        await Supervisor(plan, outbox, secrets).run(stdin)
    finally:
        outbox.close()


def main() -> int:
    try:
        return exit_code_of(lambda secrets: ExactLoop().run_until_complete(_run(take_stdin(), secrets)))
    finally:
        key_commands.kill_running()


if __name__ == "__main__":
    # The system closes the sockets and drops the journal's lock. Python's own way out would wait for a stuck
    # DNS look-up, and could abort over the thread that reads stdin, which buries the cause of a crash.
    os._exit(main())
