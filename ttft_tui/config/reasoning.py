"""From a reasoning level to the body fields that ask a model for it, or for the nearest that it has."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from ttft_tui.config.schema import Level, Provider, TargetEntry
from ttft_tui.core import jsontext
from ttft_tui.core.choices import LEVELS
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.jsontext import Json, merge

SCALE: tuple[str, ...] = get_args(Level)


class Switch(NamedTuple):
    """`sent` is None for a model that takes no level. Both levels are None if `--body` changes the fields."""

    fields: Json
    asked: str | None = None
    sent: str | None = None


def nearest(asked: str, levels: Sequence[str]) -> str:
    """Someone who asks for reasoning gets some if the model can reason. Of two levels as near, the higher wins."""
    if asked in levels:
        return asked
    candidates = [level for level in reversed(SCALE) if level in levels and level != "off"]
    return min(candidates, key=lambda level: abs(SCALE.index(level) - SCALE.index(asked)), default="off")


def _fields(level: str, provider: Provider) -> Json | None:
    template = provider.reasoning.get(level)
    if template is None and level != "off":
        template = provider.reasoning.get("on")
    if template is None:
        return None
    return jsontext.as_object(jsontext.map_text(template, lambda text: text.replace("{level}", level)))


def switch(label: str, entry: TargetEntry, provider: Provider) -> Switch:
    if entry.reasoning is None:
        return Switch({})
    asked = choose("reasoning level", entry.reasoning.lower(), LEVELS)
    if not provider.levels:
        return Switch({}, asked=asked)
    sent = nearest(asked, provider.levels)
    fields = _fields(sent, provider)
    if fields is None:
        raise UsageError(f"Target '{label}': '{entry.provider}' has no reasoning switch. Set one with --body.")
    with_own_body = merge(fields, entry.body)
    is_overridden = merge(with_own_body, fields) != with_own_body
    if is_overridden:
        return Switch(fields)
    return Switch(fields, asked=asked, sent=sent)
