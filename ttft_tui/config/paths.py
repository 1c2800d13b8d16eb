"""Where things live. Nothing is created here."""

import os
from pathlib import Path

import platformdirs

from ttft_tui.core.files.disk import typed_path

APP = "ttft-tui"
PROJECT_FILE = "ttft-tui.toml"


def _home() -> Path | None:
    home = os.environ.get("TTFT_TUI_HOME")
    return typed_path(home).absolute() if home else None


def config_dir() -> Path:
    return _home() or platformdirs.user_config_path(APP, appauthor=False)


def data_dir() -> Path:
    return _home() or platformdirs.user_data_path(APP, appauthor=False)


def user_config() -> Path:
    return config_dir() / "config.toml"


def user_themes() -> Path:
    return config_dir() / "themes"


def library() -> Path:
    return data_dir() / "library"


def bundled(folder: str) -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    inside = package / "_bundled" / folder
    return inside if inside.is_dir() else package.parent / folder
