"""`run`."""

import difflib
from typing import Any

import click

from ttft_tui.cli import completion
from ttft_tui.cli.commands import MODULES
from ttft_tui.cli.flags import RUN, Command, flags
from ttft_tui.core.errors import UsageError


@click.command("run", cls=Command, short_help="Measure these targets, live. The default command.")
@click.argument("targets", nargs=-1, metavar="[TARGET]...", shell_complete=completion.TARGET)
@flags(*RUN)
def run_command(targets: tuple[str, ...], **given: Any) -> int:
    """Race TARGETs and record the run.

    A TARGET is a name from the config file, or [LABEL=][PROVIDER:]MODEL[@URL], as in openai:gpt-5,
    ollama:qwen3:8b or llama-3@http://localhost:8000. With none, the configured targets run, or else the demo.
    """
    from ttft_tui.cli import measuring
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
