"""What `models` prints: every provider's state, or one provider's models."""

from ttft_tui.cli import terminal
from ttft_tui.config import discovery, grammar
from ttft_tui.config.schema import Config
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.secrets import public_url
from ttft_tui.core.text import one_line
from ttft_tui.sim.profile import NAMED


def print_survey(config: Config) -> None:
    for reach in discovery.survey(config):
        mark = "✓" if reach.ready else "·"
        print(f"{mark} {one_line(reach.provider):13} {reach.host:34} {one_line(reach.note)}")
        for model in reach.models:
            target = one_line(f"{reach.provider}:{model}")
            print(f"    {target}")
    terminal.say("For a provider's own list: ttft-tui models PROVIDER")


def print_models(written: str, key_env: str | None, config: Config) -> None:
    """`written` is PROVIDER, PROVIDER@URL, or the bare URL of an OpenAI-compatible server."""
    if written.startswith("http"):
        written = f"chat@{written}"
    name, url = grammar.split_url(written)
    provider = choose("provider", public_url(name).rstrip(":"), config.providers)
    if provider == "hf":
        raise UsageError("hf: has no list. It takes any chat model on huggingface.co, as hf:ORG/MODEL.")
    models = list(NAMED) if provider == "sim" else discovery.list_models(provider, config, url, key_env)
    at_url = f"@{public_url(url)}" if url else ""
    for model in models:
        print(one_line(f"{provider}:{model}{at_url}"))
