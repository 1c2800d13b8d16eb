"""`run`."""

import difflib
from collections.abc import Collection

import click

from ttft_tui.cli import completion
from ttft_tui.cli.commands import MODULES
from ttft_tui.cli.flags import RUN, Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core import examples
from ttft_tui.core.errors import UsageError

# Stricter than difflib's 0.6, so that a model's name is seldom taken for a command.
LIKE_A_COMMAND = 0.75


def _refuse_misspelt_command(word: str, configured: Collection[str]) -> None:
    """This is the default command, so a misspelt one arrives here as the first target."""
    if not word.isalpha() or word in configured:
        return
    if near := difflib.get_close_matches(word, MODULES, n=1, cutoff=LIKE_A_COMMAND):
        raise UsageError(f"Unknown command '{word}'. Did you mean '{near[0]}'?")


HELP = f"""Race TARGETs and record the run.

A TARGET is a name from the config file, or [LABEL=][PROVIDER:]MODEL[@URL], as in {examples.HOSTED},
ollama:qwen3:8b or llama-3@http://localhost:8000. With none, the configured targets run, or else the demo.
"""


@click.command("run", cls=Command, help=HELP, short_help="Measure these targets, live. The default command.")
@click.argument("targets", nargs=-1, metavar="[TARGET]...", shell_complete=completion.TARGET)
@takes(*RUN)
def run_command(targets: tuple[str, ...], flags: Flags) -> int:
    from ttft_tui.cli import measuring
    from ttft_tui.config import load

    loaded = load.load(flags.config)
    if targets:
        _refuse_misspelt_command(targets[0], loaded.config.targets)
        return measuring.measure(list(targets), flags, loaded)
    if loaded.config.targets:
        return measuring.configured(flags, loaded)
    return measuring.demo("audit", flags, loaded)
