"""`models`."""

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import Flags
from ttft_tui.cli.parsing import Command, takes


@click.command("models", cls=Command, short_help="Show keys found, local servers and model lists.")
@click.argument("provider", required=False, metavar="[PROVIDER[@URL]]", shell_complete=completion.PROVIDER)
@click.option("--key-env", metavar="NAME", help="The variable that holds the key for that URL.")
@takes("config")
def models_command(provider: str | None, key_env: str | None, flags: Flags) -> None:
    """Show what can be reached. Only servers on this machine are asked.

    With a PROVIDER, ask it for its models, and print each as a target.
    """
    from ttft_tui.cli import model_lists
    from ttft_tui.config import load

    loaded = load.load(flags.config)
    for notice in loaded.notices:
        terminal.say(notice)
    if provider is None:
        model_lists.print_survey(loaded.config)
    else:
        model_lists.print_models(provider, key_env, loaded.config)
