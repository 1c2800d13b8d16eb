"""Finding, approving and merging config files."""

import hashlib
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ttft_tui.config import paths, toml
from ttft_tui.config.schema import BudgetEntry, Config, Provider, TargetEntry
from ttft_tui.core.errors import FileError, UsageError, suggest
from ttft_tui.core.files import disk
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.jsontext import Json
from ttft_tui.core.options import Options
from ttft_tui.core.units import parse_duration

SECTIONS: dict[str, type] = {"targets": TargetEntry, "providers": Provider, "budgets": BudgetEntry}
BUDGETS: dict[str, Json] = {
    "chat": {"within": "1s"},
    "voice": {"within": "800ms", "metric": "first_answer"},
    "support": {"within": "2s"},
    "longform": {"within": "3s", "keep_pace": True},
    "batch": {"metric": "total"},
}


@dataclass
class Loaded:
    config: Config
    files: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    default_files: dict[str, Path] = field(default_factory=dict)


@cache
def _built_in_providers() -> Json:
    return tomllib.loads(Path(__file__).with_name("providers.toml").read_text("utf-8"))


def _approval(path: Path, text: str) -> Path:
    """Approval is of these contents in this place, so an edit or a copy needs it again."""
    digest = hashlib.sha256(f"{path.absolute()}\n{text}".encode("utf-8", "replace")).hexdigest()
    return paths.data_dir() / "approved" / digest


def approve(path: Path) -> None:
    disk.write_text(_approval(path, disk.read_text(path, toml.MOST_BYTES)), "")


def _lay_over(merged: Json, path: Path, text: str) -> Json:
    """Checks a file, lays it over what is merged so far, and returns what it holds."""
    where = str(path)
    data: Json = toml.tidy(toml.parse(text, path), Config, where)
    for section, value in data.items():
        if section == "theme":
            merged[section] = toml.convert(value, str, where, section)
            continue
        if not isinstance(value, dict):
            raise UsageError(f"{where}: {section} must be a table. Write it as [{section}].")
        if section == "defaults":
            _anchor(value, path, "prompts", "corpus")
            toml.convert(value, Options, where, section)
        elif section == "keys":
            toml.convert(value, dict[str, str], where, section)
        else:
            value = {name: _entry(merged, section, name, entry, path) for name, entry in value.items()}
        merged[section] = merged.get(section, {}) | value
    for name, target in data.get("targets", {}).items():
        provider = target.get("provider", "chat")
        if provider not in merged["providers"]:
            mend = suggest(provider, merged["providers"])
            raise UsageError(f"{where}: targets.{name}: unknown provider '{provider}'. {mend}")
    return data


def _entry(merged: Json, section: str, name: str, entry: Any, path: Path) -> Any:
    if isinstance(entry, dict):
        _anchor(entry, path, "ca_file")
        if section != "targets":
            base = dict(merged[section].get(name, {}))
            if "url" in entry or "url_env" in entry:  # a key goes only to its own host
                base = {key: value for key, value in base.items() if key not in ("key_env", "url_env", "headers")}
            entry = base | entry
    toml.convert(entry, SECTIONS[section], str(path), f"{section}.{name}")
    if section == "budgets" and "within" in entry:
        parse_duration(entry["within"], f"{path}: budgets.{name}.within")
    return entry


def _anchor(table: Json, path: Path, *keys: str) -> None:
    """A relative path in a config file starts at that file."""
    for key in keys:
        if isinstance(table.get(key), str):
            table[key] = str(path.parent / typed_path(table[key]))
    for key, lead, kept in (("system", "@", "@"), ("tokenizer", ".", "")):  # these are paths only if they start so
        if isinstance(table.get(key), str) and table[key].startswith(lead):
            table[key] = kept + str(path.parent.absolute() / typed_path(table[key].removeprefix(kept)))


def load(named: Path | None = None) -> Loaded:
    merged: Json = {"providers": _built_in_providers(), "budgets": BUDGETS}
    used, notices = [], []
    default_files: dict[str, Path] = {}
    project = named or Path(paths.PROJECT_FILE)
    for path in (paths.user_config(), project):
        if path is not named and not path.is_file():
            continue
        try:
            text = disk.read_text(path, toml.MOST_BYTES)
        except (FileError, UsageError) as error:
            if path is not project or named:
                raise UsageError(str(error)) from None
            text = ""
        if path is project and not named and not _approval(path, text).exists():
            notices.append(f"Ignoring ./{path}, which is not approved. Read it, then run `ttft-tui config --approve`.")
            continue
        default_files |= dict.fromkeys(_lay_over(merged, path, text).get("defaults", ()), path)
        used.append(path)
    return Loaded(msgspec.convert(merged, Config, strict=False), used, notices, default_files)
