"""`run`, `audit` and `demo`."""

import difflib
from typing import Any

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import RUN, TABLE, Command, flags
from ttft_tui.core.errors import TtftError, UsageError, choose

SHAPING = tuple(TABLE["Shaping the request (LABEL= limits each to one target)"])


@click.command("run", cls=Command, short_help="Measure these targets, live. The default command.")
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@flags(*RUN)
def run_command(targets: tuple[str, ...], **given: Any) -> int:
    """Race TARGETs and record the run.

    A TARGET is a name from the config file, or [LABEL=][PROVIDER:]MODEL[@URL], as in openai:gpt-5,
    ollama:qwen3:8b or llama-3@http://localhost:8000. With none, the configured targets run, or else the demo.
    """
    from ttft_tui.cli import MODULES, measuring
    from ttft_tui.config import load

    loaded = load.load(given["config"])
    word = targets[0] if targets else ""
    if word.isalpha() and word not in loaded.config.targets:
        for near in difflib.get_close_matches(word, MODULES, n=1, cutoff=0.75):
            raise UsageError(f"Unknown command '{word}'. Did you mean '{near}'?")
    if targets:
        return measuring.measure(list(targets), given, loaded)
    if not loaded.config.targets:
        return measuring.demo("audit", given, loaded)
    return measuring.configured(given, loaded)


@click.command("audit", cls=Command, short_help="Measure how the wait grows with the prompt's length.")
@click.argument("targets", nargs=-1, required=True, metavar="TARGET...")
@flags(*RUN, without=("prompt", "prompts"))
def audit_command(targets: tuple[str, ...], **given: Any) -> int:
    """The length study: prompts of 30, 500 and 10,000 tokens, 20 of each, capped at 50, one at a time."""
    from ttft_tui.cli import measuring
    from ttft_tui.config import load
    from ttft_tui.config.schema import Options

    study = Options(lengths=[30, 500, 10_000], n=None if given["check"] else 20, max_tokens=50, serial=True)
    return measuring.measure(list(targets), given, load.load(given["config"]), study, "audit")


@click.command("demo", cls=Command, short_help="Race simulated models: audit, opening or reasoning.")
@click.argument("demo", default="audit", metavar="[NAME]")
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

    import asyncio

    from ttft_tui.core.process import raise_file_limit
    from ttft_tui.sim.server import Simulator

    def ready(port: int) -> None:
        print(url := f"http://127.0.0.1:{port}/v1", flush=True)
        models = list(DEMOS[demo].models)
        terminal.say(f"Serving simulated models ({', '.join(models)}) until Ctrl-C. Try: ttft-tui {models[0]}@{url}")

    async def until_signalled() -> int:
        serving = asyncio.create_task(Simulator(given["seed"] or 0).serve(serve, ready))
        loop = asyncio.get_running_loop()
        with terminal.catching_signals(lambda _: loop.call_soon_threadsafe(serving.cancel)) as codes:
            await asyncio.wait([serving])
        if not codes:
            raise TtftError(
                f"Cannot listen on port {serve}: it is taken or not allowed. Choose another."
            ) from serving.exception()
        return codes[0]

    raise_file_limit()
    return asyncio.run(until_signalled())
