"""Saving what the app changes to the user's config file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ttft_tui.config import paths, toml
from ttft_tui.core.files import disk


def in_user_config(label: str) -> bool:
    path = paths.user_config()
    if not path.is_file():
        return False
    data = toml.parse(disk.read_text(path, toml.MOST_BYTES), path)
    return label in data.get("targets", {})


def save(value: Any, *keys: str) -> Path:
    return save_all({keys: value})


def save_all(changes: Mapping[tuple[str, ...], Any]) -> Path:
    """Sets values in the user's file, keeping its comments and order. None removes one."""
    import tomlkit  # the app imports this file as it opens, and seldom saves

    path = paths.user_config()
    text = disk.read_text(path, toml.MOST_BYTES) if path.exists() else ""
    toml.parse(text, path)  # a broken file is refused in our words, and left as it is
    document = tomlkit.parse(text)
    for (*sections, key), value in changes.items():
        table: Any = document
        for section in sections:
            table = table.setdefault(section, tomlkit.table(is_super_table=section == "targets"))
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    disk.write_text(path, tomlkit.dumps(document))
    return path
