"""`demo`."""

from typing import Any

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import RUN, SHAPING, Command, flags
from ttft_tui.core.errors import TtftError, choose


def _serve(models: list[str], wanted: int, seed: int) -> int:
    import asyncio

    from ttft_tui.core.process import raise_file_limit
    from ttft_tui.sim.server import Simulator

    def ready(port: int) -> None:
        print(url := f"http://127.0.0.1:{port}/v1", flush=True)
        terminal.say(f"Serving simulated models ({', '.join(models)}) until Ctrl-C. Try: ttft-tui {models[0]}@{url}")

    async def until_signalled() -> int:
        serving = asyncio.create_task(Simulator(seed).serve(wanted, ready))
        loop = asyncio.get_running_loop()
        with terminal.catching_signals(lambda _: loop.call_soon_threadsafe(serving.cancel)) as codes:
            await asyncio.wait([serving])
        if not codes:
            raise TtftError(
                f"Cannot listen on port {wanted}: it is taken or not allowed. Choose another."
            ) from serving.exception()
        return codes[0]

    raise_file_limit()
    return asyncio.run(until_signalled())


@click.command("demo", cls=Command, short_help="Race simulated models: audit, opening or reasoning.")
@click.argument("demo", default="audit", metavar="[NAME]", shell_complete=completion.DEMO)
@click.option("--serve", type=click.IntRange(0, 65535), metavar="PORT", help="Only serve the models, on loopback.")
@flags(*RUN, without=(*SHAPING, "max_cost"))
def demo_command(demo: str, serve: int | None, **given: Any) -> int:
    """Race simulated models, which need no key and no network.

    \b
      audit      six models with the spread of real hosted ones (the default)
      opening    a quick start and a slow end, against the reverse
      reasoning  long thinking against none
    """
    from ttft_tui.sim.profile import DEMOS

    choose("demo", demo, DEMOS)
    if serve is None:
        from ttft_tui.cli import measuring
        from ttft_tui.config import load

        return measuring.demo(demo, given, load.load(given["config"]))

    return _serve(list(DEMOS[demo].models), serve, given["seed"] or 0)
