"""Saving what the app changes to the user's config file."""

from pathlib import Path
from typing import Any

from ttft_tui.config import paths, toml
from ttft_tui.core.files import disk


def in_user_config(label: str) -> bool:
    path = paths.user_config()
    return path.is_file() and label in toml.parse(disk.read_text(path, toml.MOST_BYTES), path).get("targets", {})


def save(value: Any, *keys: str) -> Path:
    """Sets one value in the user's file, keeping its comments and order. None removes it."""
    import tomlkit

    path = paths.user_config()
    text = disk.read_text(path, toml.MOST_BYTES) if path.exists() else ""
    toml.parse(text, path)
    table: Any = (document := tomlkit.parse(text))
    for key in keys[:-1]:
        table = table.setdefault(key, tomlkit.table(is_super_table=True))
    if value is None:
        table.pop(keys[-1], None)
    else:
        table[keys[-1]] = value
    disk.write_text(path, tomlkit.dumps(document))
    return path
