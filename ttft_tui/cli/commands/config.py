"""`config`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ttft_tui.cli import terminal
from ttft_tui.cli.flags import Flags
from ttft_tui.cli.parsing import Command, takes
from ttft_tui.core.errors import UsageError
from ttft_tui.core.text import one_line

if TYPE_CHECKING:
    from ttft_tui.config.schema import Config


@click.command("config", cls=Command, short_help="Show where files live, and approve ./ttft-tui.toml.")
@click.option("--approve", is_flag=True, help="Trust ./ttft-tui.toml as it is now.")
@takes("config")
def config_command(approve: bool, flags: Flags) -> None:
    """Show where files live, and where each configured target's requests and key go."""
    from ttft_tui.config import endpoints, load, paths

    project = Path(paths.PROJECT_FILE)
    if approve:
        if not project.is_file():
            raise UsageError(f"There is no ./{project} to approve. Run this in the folder that has it.")
        load.load(project)  # a file with a mistake in it is refused here
        load.approve(project)
        terminal.say(f"Approved ./{project}. Any change to it will need approval again.")

    loaded = load.load()
    absent = "" if paths.user_config().exists() else " (absent)"
    print(f"config   {paths.user_config()}{absent}")
    print(f"project  {project.absolute()} ({_project_state(project, loaded.files)})")
    print(f"themes   {paths.user_themes()}")
    print(f"library  {paths.library()}")

    # An unapproved file is shown too, as this is how to see what approving it would allow.
    shown = flags.config or (project if project.is_file() else None)
    config = load.load(shown).config if shown else loaded.config
    for label, entry in config.targets.items():
        target = endpoints.resolve(label, entry, config, strict=False, priced=False).target
        line = one_line(f"{label}: {target.model} at {target.url}, key {target.key_origin}")
        print(f"target   {line}")
    _print_commands(config)
    for notice in loaded.notices:
        terminal.say(notice)


def _print_commands(config: "Config") -> None:
    """In full, as this is where a user sees what a file would run."""
    commands = {f"targets.{name}": entry.key_command for name, entry in config.targets.items()}
    commands |= {f"providers.{name}": provider.key_command for name, provider in config.providers.items()}
    for where, command in commands.items():
        if command:
            print("command ", one_line(f"{where} runs {shlex.join(command.words)}"))


def _project_state(project: Path, files_in_use: list[Path]) -> str:
    if project in files_in_use:
        return "approved"
    return "not approved" if project.is_file() else "absent"
