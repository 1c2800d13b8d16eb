"""`models`."""

from pathlib import Path

import click

from ttft_tui.cli import completion, terminal
from ttft_tui.cli.flags import Command, flags
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.text import one_line


@click.command("models", cls=Command, short_help="Show keys found, local servers and model lists.")
@click.argument("provider", required=False, metavar="[PROVIDER[@URL]]", shell_complete=completion.PROVIDER)
@click.option("--key-env", metavar="NAME", help="The variable that holds the key for that URL.")
@flags("config")
def models_command(provider: str | None, key_env: str | None, config: Path | None) -> None:
    """Show what can be reached. Only servers on this machine are asked.

    With a PROVIDER, ask it for its models, and print each as a target.
    """
    from ttft_tui.config import discovery, grammar, load
    from ttft_tui.core.secrets import public_url
    from ttft_tui.sim.profile import NAMED

    loaded = load.load(config)
    for notice in loaded.notices:
        terminal.say(notice)
    if provider is None:
        for reach in discovery.survey(loaded.config):
            print(f"{'✓' if reach.ready else '·'} {one_line(reach.provider):13} {reach.host:34} {one_line(reach.note)}")
            for model in reach.models:
                print(f"    {one_line(f'{reach.provider}:{model}')}")
        terminal.say("For a provider's own list: ttft-tui models PROVIDER")
        return
    name, *urls = grammar.URL.split(f"chat@{provider}" if provider.startswith("http") else provider, maxsplit=1)
    name, url = (
        choose("provider", public_url(name).rstrip(":"), loaded.config.providers),
        next(iter(urls), None),
    )
    if name == "hf":
        raise UsageError("hf: has no list. It takes any chat model on huggingface.co, as hf:ORG/MODEL.")
    for model in NAMED if name == "sim" else discovery.list_models(name, loaded.config, url, key_env):
        print(one_line(f"{name}:{model}" + (f"@{public_url(url)}" if url else "")))
