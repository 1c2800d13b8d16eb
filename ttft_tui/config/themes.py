"""Themes: TOML files of colours by role. Built-in and users' own share one format and this loader."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from ttft_tui.config import paths, toml
from ttft_tui.core.errors import FileError, UsageError, choose
from ttft_tui.core.files import disk
from ttft_tui.core.jsontext import Json, merge

DEFAULT = "dark"


class Colors(Struct, frozen=True):
    background: str
    surface: str
    lines: str
    text: str
    muted: str
    accent: str
    reasoning: str
    answer: str
    waiting: str
    good: str
    warn: str
    bad: str
    series: tuple[str, ...]


class Theme(Struct, frozen=True, kw_only=True):
    """What a file leaves out comes from its `base`, a built-in theme."""

    base: str | None = None
    dark: bool = True
    colors: Colors


def _in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def available() -> dict[str, Path]:
    return _in(paths.bundled("themes")) | _in(paths.user_themes())


def _read(path: Path) -> Json:
    try:
        text = disk.read_text(path, toml.MOST_BYTES)
    except FileError as error:
        raise UsageError(str(error)) from None
    data: Json = toml.tidy(toml.parse(text, path), Theme, str(path))
    return data


def _hex(value: str, where: str) -> str:
    found = re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", value.strip().lower())
    if not found:
        raise UsageError(f"{where}: '{value}' is not a colour. Write it like \"#8fb0ff\".")
    return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))


def built_in(name: str = DEFAULT) -> Theme:
    return _load(_in(paths.bundled("themes"))[name])


def load(name: str) -> Theme:
    known = available()
    return _load(known[choose("theme", name if name in known else name.lower(), known)])


def _load(path: Path) -> Theme:
    data, bases = _read(path), _in(paths.bundled("themes"))
    base = str(data.get("base") or ("light" if data.get("dark") is False else DEFAULT))
    theme = toml.convert(merge(_read(bases[choose(f"base in {path}:", base, bases)]), data), Theme, str(path))
    colors = msgspec.structs.asdict(theme.colors)
    series = tuple(_hex(value, f"{path}: colors.series") for value in colors.pop("series"))
    if not series:
        raise UsageError(f"{path}: colors.series is empty. Give it a colour for each pane.")
    checked = {role: _hex(value, f"{path}: colors.{role}") for role, value in colors.items()}
    return Theme(dark=theme.dark, colors=Colors(series=series, **checked))
