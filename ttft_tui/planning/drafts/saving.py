"""Saving a draft to the user's config, so that a bare `ttft-tui` opens it."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ttft_tui.config import editing, grammar
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.config.shaping import PER_TARGET
from ttft_tui.core import secrets
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.option_kinds import File
from ttft_tui.core.options import OPTIONS, Options
from ttft_tui.planning.drafts.draft import Draft
from ttft_tui.planning.setup import Setup


def _holds_a_key(entry: TargetEntry) -> bool:
    literal = {name: value for name, value in entry.headers.items() if "${" not in value}
    in_body = [value for value in secrets.in_body(entry.body) if "${" not in value]
    return any([*secrets.in_url(entry.url or ""), *secrets.in_headers(literal), *in_body])


def table_of(label: str, entry: TargetEntry) -> dict[str, Any]:
    if _holds_a_key(entry):
        raise UsageError(f"{label} may hold a key, which is never saved. Read it from a variable, with ${{NAME}}.")
    if entry.key_command:
        raise UsageError(f"{label} has a key_command, which only you may write. Copy it in your config file.")
    if _has_null(entry.body):
        raise UsageError(f"{label} has a null in its extra fields, which a config cannot hold. Copy the command.")
    return _without_blanks(msgspec.to_builtins(entry))


def _has_null(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_has_null, value.values()))
    if isinstance(value, list):
        return any(map(_has_null, value))
    return value is None


def _without_blanks(table: dict[str, Any]) -> dict[str, Any]:
    if table.get("price"):
        table["price"] = {name: value for name, value in table["price"].items() if value is not None}
    return {name: value for name, value in table.items() if value}


def _anchored(name: str, value: Any) -> Any:
    """In a config file, a relative path would start at that file."""
    if isinstance(OPTIONS[name], File) and value and typed_path(value).exists():
        return str(typed_path(value).absolute())
    if name == "system" and value and value.startswith("@"):
        return f"@{typed_path(value.removeprefix('@')).absolute()}"
    return value


def _defaults(draft: Draft) -> dict[str, Any]:
    """None removes one. Those that shape targets are saved with each target."""
    values = draft.values
    shown = {name: values.get(name) for name in OPTIONS if name in draft.fields or name in values}
    own = {name: _anchored(name, value) for name, value in shown.items() if name not in PER_TARGET}
    return {name: None if value == "" else value for name, value in own.items()}


def _label_to_save(label: str, draft: Draft) -> str:
    """Another target of that name is never replaced."""
    is_that_target = draft.labels[label].target == label
    return label if is_that_target else grammar.unique(label, draft.config.targets)


def save(draft: Draft, setup: Setup) -> tuple[Path, Config]:
    """The file, and the config as it now is. Nothing is written if anything is refused."""
    known = draft.config.targets
    changed = {label: entry for label, entry in setup.entries.items() if entry not in known.values()}
    entries = {_label_to_save(label, draft): entry for label, entry in changed.items()}
    defaults = _defaults(draft)
    if any(secret in str(value) for value in defaults.values() for secret in setup.secrets):
        raise UsageError("A setting may hold a key, which is never saved. Take it out first.")
    changes: dict[tuple[str, ...], Any] = {("targets", name): table_of(name, one) for name, one in entries.items()}
    changes |= {("defaults", name): value for name, value in defaults.items()}
    path = editing.save_all(changes)
    now = replace(draft.config.defaults or Options(), **defaults)
    return path, replace(draft.config, targets=known | entries, defaults=now)
