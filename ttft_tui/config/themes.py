"""Themes: TOML files of colours by role. Built-in and users' own share one format and this loader."""

import re
from pathlib import Path

import msgspec
from msgspec import Struct

from ttft_tui.config import paths, toml
from ttft_tui.core.errors import UsageError, choose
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


def _files_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def _built_in_files() -> dict[str, Path]:
    return _files_in(paths.bundled("themes"))


def available() -> dict[str, Path]:
    return _built_in_files() | _files_in(paths.user_themes())


def built_in(name: str = DEFAULT) -> Theme:
    return _load(_built_in_files()[name])


def load(name: str) -> Theme:
    known = available()
    if name not in known:
        name = choose("theme", name.lower(), known)
    return _load(known[name])


def _read(path: Path) -> Json:
    # Ours are UTF-8, and the first frame should not wait for the library that tells encodings apart.
    is_built_in = path.parent == paths.bundled("themes")
    text = path.read_text("utf-8") if is_built_in else toml.read_text(path)
    data: Json = toml.tidy(toml.parse(text, path), Theme, str(path))
    return data


def _read_base(data: Json, path: Path) -> Json:
    """The built-in theme that a file names, or else the one that is as dark as it is."""
    usual = "light" if data.get("dark") is False else DEFAULT
    bases = _built_in_files()
    name = choose(f"base in {path}:", str(data.get("base") or usual), bases)
    return _read(bases[name])


def _hex(value: str, where: str) -> str:
    """A colour as #rrggbb."""
    digits = value.strip().lower().removeprefix("#")
    if re.fullmatch(r"[0-9a-f]{6}", digits):
        return f"#{digits}"
    if re.fullmatch(r"[0-9a-f]{3}", digits):
        return "#" + "".join(digit + digit for digit in digits)
    raise UsageError(f"{where}: '{value}' is not a colour. Write it like \"#8fb0ff\".")


def _checked(colors: Colors, path: Path) -> Colors:
    series = tuple(_hex(value, f"{path}: colors.series") for value in colors.series)
    if not series:
        raise UsageError(f"{path}: colors.series is empty. Give it a colour for each pane.")
    by_role = {}
    for role, value in msgspec.structs.asdict(colors).items():
        if role != "series":
            by_role[role] = _hex(value, f"{path}: colors.{role}")
    return Colors(series=series, **by_role)


def _load(path: Path) -> Theme:
    data = _read(path)
    whole = merge(_read_base(data, path), data)
    theme = toml.convert(whole, Theme, str(path))
    return Theme(dark=theme.dark, colors=_checked(theme.colors, path))
