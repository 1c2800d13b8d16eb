"""A provider's keys as they are for one model."""

from fnmatch import fnmatchcase

from msgspec import structs

from ttft_tui.config.schema import Config, ModelRule, Provider, TargetEntry
from ttft_tui.core.option_kinds import listed

# Resellers put the vendor first: `openai/NAME` at OpenRouter, and `us.anthropic.NAME` at Bedrock.
AFTER_A_VENDOR = "*[/.]"


def _matches(rule: ModelRule, model: str) -> bool:
    name = model.lower()
    patterns = [pattern.lower() for pattern in listed(rule.match)]
    return any(fnmatchcase(name, pattern) or fnmatchcase(name, AFTER_A_VENDOR + pattern) for pattern in patterns)


def provider_for(entry: TargetEntry, config: Config) -> Provider:
    """Every rule that matches the model applies, and a later one beats an earlier one."""
    provider = config.providers[entry.provider]
    for rule in provider.models:
        if _matches(rule, entry.model):
            changes = {key: value for key, value in structs.asdict(rule).items() if value is not None}
            del changes["match"]
            provider = structs.replace(provider, **changes)
    return provider
