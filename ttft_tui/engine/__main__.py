"""Reads a plan from stdin, runs it, and exits when it is done or stdin closes."""

import gc
import os
import sys
from typing import BinaryIO

import msgspec

from ttft_tui.config import key_commands
from ttft_tui.core.plan import Plan
from ttft_tui.core.process import take_stdin
from ttft_tui.engine import usability
from ttft_tui.engine.crash import cause_of
from ttft_tui.engine.pipes import LAZY_BATCH_S, PROMPT_BATCH_S, Outbox
from ttft_tui.engine.supervisor import Supervisor
from ttft_tui.figures import sentences
from ttft_tui.net.loop import ExactLoop

# A full collection of garbage takes milliseconds, in which nothing is stamped.
RARE_COLLECTIONS = (20_000, 20, 100)


async def _run(stdin: BinaryIO, secrets: list[str]) -> None:
    """Keeps `secrets` up to date, for whoever has to tell of a crash."""
    line = stdin.readline()
    if not line.endswith(b"\n"):  # the parent gave up before it had a plan
        return
    plan = msgspec.json.decode(line, type=Plan)
    del line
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
    secrets: list[str] = []
    try:
        ExactLoop().run_until_complete(_run(take_stdin(), secrets))
    except BaseException as error:
        print(cause_of(error, secrets), file=sys.stderr, flush=True)
        return 1
    finally:
        key_commands.kill_running()
    return 0


if __name__ == "__main__":
    # The system closes the sockets and drops the journal's lock. Python's own way out would wait for a stuck
    # DNS look-up, and could abort over the thread that reads stdin, which buries the cause of a crash.
    os._exit(main())
