"""`demo --serve`: the simulated models, for other programs to ask."""

import asyncio

from ttft_tui.cli import terminal
from ttft_tui.core.errors import TtftError
from ttft_tui.core.process import raise_file_limit
from ttft_tui.sim.server import Simulator


def serve(models: list[str], port: int, seed: int) -> int:
    """Returns the exit code of the signal that ended it."""
    raise_file_limit()
    return asyncio.run(_serve_until_signalled(models, port, seed))


async def _serve_until_signalled(models: list[str], port: int, seed: int) -> int:
    def announce(bound_port: int) -> None:
        url = f"http://127.0.0.1:{bound_port}/v1"
        print(url, flush=True)
        terminal.say(f"Serving simulated models ({', '.join(models)}) until Ctrl-C. Try: ttft-tui {models[0]}@{url}")

    server = asyncio.create_task(Simulator(seed).serve(port, announce))
    loop = asyncio.get_running_loop()
    with terminal.catching_signals(lambda _: loop.call_soon_threadsafe(server.cancel)) as signalled:
        await asyncio.wait([server])
    if not signalled:
        message = f"Cannot listen on port {port}: it is taken or not allowed. Choose another."
        raise TtftError(message) from server.exception()
    return signalled[0]
