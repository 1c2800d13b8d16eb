"""Finding, approving and merging config files."""

import hashlib
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from ttft_tui.config import key_commands, paths, toml
from ttft_tui.config.schema import BudgetEntry, Config, Provider, TargetEntry
from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.files import disk
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.jsontext import Json
from ttft_tui.core.option_kinds import File
from ttft_tui.core.options import OPTIONS, Options
from ttft_tui.core.units import parse_duration

# The sections that hold a table for each name.
SECTIONS: dict[str, type] = {"targets": TargetEntry, "providers": Provider, "budgets": BudgetEntry}
BUDGETS: dict[str, Json] = {
    "chat": {"within": "1s"},
    "voice": {"within": "800ms", "metric": "first_answer"},
    "speech": {"within": "1s", "metric": "first_sentence"},
    "support": {"within": "2s"},
    "longform": {"within": "3s", "keep_pace": True},
    "batch": {"metric": "total"},
}
PATH_KEYS = ["ca_file", *(name for name, option in OPTIONS.items() if isinstance(option, File))]
# A key goes only to its own host, so a provider that is given another address loses these.
TIED_TO_HOST = ("url_env", "key_env", "token_env", "key_command", "headers")
# Their protocols and routes fit only their own hosts.
CLOUDS = ("bedrock", "vertex")
# What a provider, and each of its rules for models, loses when a file sets the key on the left.
OUTDATED_BY = {
    "url": TIED_TO_HOST,
    "url_env": TIED_TO_HOST,
    "key_env": ("token_env", "key_command"),
    "region": ("region_env",),
    "project": ("project_env",),
    "reasoning": ("levels",),
}


@dataclass
class Loaded:
    """`default_files` has the file that set each key of [defaults]."""

    config: Config
    files: list[Path] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    default_files: dict[str, Path] = field(default_factory=dict)


def _bundled(name: str) -> Json:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


@cache
def _built_in_providers() -> Json:
    providers = _bundled("providers.toml")
    for family in _bundled("families.toml")["family"]:
        for name in family.pop("providers"):
            providers[name].setdefault("models", []).append(family)
    return providers


def vendor_url_variables() -> set[str]:
    """Those that the vendors' own clients read."""
    providers = _built_in_providers().values()
    rules = [rule for provider in providers for rule in provider.get("models", [])]
    return {table["url_env"] for table in [*providers, *rules] if "url_env" in table}


def _approval(path: Path, text: str) -> Path:
    """Approval is of these contents in this place, so an edit or a copy needs it again."""
    digest = hashlib.sha256(f"{path.absolute()}\n{text}".encode("utf-8", "replace")).hexdigest()
    return paths.data_dir() / "approved" / digest


def approve(path: Path) -> None:
    text = disk.read_text(path, toml.MOST_BYTES)
    disk.write_text(_approval(path, text), "")


def _approved_text(path: Path) -> str | None:
    try:
        text = toml.read_text(path)
    except UsageError:  # a file that nobody approved must not stop a run
        text = ""
    return text if _approval(path, text).exists() else None


def _anchor_paths(table: Json, file: Path) -> None:
    """A relative path in a config file starts at that file."""
    for key, value in table.items():
        if not isinstance(value, str):
            continue
        if key in PATH_KEYS:
            table[key] = str(file.parent / typed_path(value))
        elif key == "system" and value.startswith("@"):
            table[key] = "@" + str(file.parent.absolute() / typed_path(value.removeprefix("@")))
        elif key == "tokenizer" and value.startswith("."):
            table[key] = str(file.parent.absolute() / typed_path(value))


def _read_key_command(entry: Json, file: Path, where: str) -> None:
    if "key_command" not in entry:
        return
    if "key_env" in entry:
        raise UsageError(f"{where} has both key_env and key_command. Keep one of them.")
    entry["key_command"] = key_commands.parse(entry["key_command"], file, f"{where}.key_command")


def _without(table: Json, keys: set[str]) -> Json:
    return {key: value for key, value in table.items() if key not in keys}


def _amended(known: Json, changes: Json) -> Json:
    """A provider or a budget, with the keys that a file gives for it. Those hold for all of a provider's models."""
    outdated = {lost for key in changes for lost in OUTDATED_BY.get(key, ())}
    amended = _without(known, outdated) | changes
    if "models" in known:
        inherited = [_without(rule, outdated | changes.keys()) for rule in known["models"]]
        amended["models"] = inherited + changes.get("models", [])
    return amended


class _Layers:
    """The built-in config, with files laid over it one by one."""

    def __init__(self) -> None:
        self._merged: Json = {"providers": _built_in_providers(), "budgets": BUDGETS}
        self._files: list[Path] = []
        self._default_files: dict[str, Path] = {}

    def add(self, path: Path, text: str) -> None:
        data: Json = toml.tidy(toml.parse(text, path), Config, str(path))
        for section, value in data.items():
            if section == "theme":
                self._merged[section] = toml.convert(value, str, str(path), section)
            else:
                table = self._checked_section(section, value, path)
                self._merged[section] = self._merged.get(section, {}) | table
        self._check_providers(data.get("targets", {}), path)
        self._files.append(path)
        for name in data.get("defaults", {}):
            self._default_files[name] = path

    def loaded(self, notices: list[str]) -> Loaded:
        config = msgspec.convert(self._merged, Config, strict=False)
        return Loaded(config, files=self._files, notices=notices, default_files=self._default_files)

    def _checked_section(self, section: str, table: object, path: Path) -> Json:
        if not isinstance(table, dict):
            raise UsageError(f"{path}: {section} must be a table. Write it as [{section}].")
        if section in SECTIONS:
            return {name: self._checked_entry(section, name, entry, path) for name, entry in table.items()}
        if section == "defaults":
            _anchor_paths(table, path)
            toml.convert(table, Options, str(path), section)
        elif section == "keys":
            toml.convert(table, dict[str, str], str(path), section)
        return table

    def _checked_entry(self, section: str, name: str, entry: Any, path: Path) -> Any:
        if isinstance(entry, dict):
            _anchor_paths(entry, path)
            _read_key_command(entry, path, f"{path}: {section}.{name}")
        toml.convert(entry, SECTIONS[section], str(path), f"{section}.{name}")
        if section != "targets":  # a target is replaced whole
            entry = _amended(self._known(section, name, entry), entry)
        if section == "budgets" and "within" in entry:
            parse_duration(entry["within"], f"{path}: budgets.{name}.within")
        return entry

    def _known(self, section: str, name: str, changes: Json) -> Json:
        """What an entry adds to. A cloud that a file gives an address is a provider of the user's own."""
        known: Json = self._merged[section].get(name, {})
        is_built_in_cloud = name in CLOUDS and known is _built_in_providers()[name]
        moves = "url" in changes or "url_env" in changes
        return {} if is_built_in_cloud and moves else known

    def _check_providers(self, targets: Json, path: Path) -> None:
        providers = self._merged["providers"]
        for name, target in targets.items():
            provider = target.get("provider", "chat")
            if provider not in providers:
                mend = suggest(provider, providers)
                raise UsageError(f"{path}: targets.{name}: unknown provider '{provider}'. {mend}")


def load(named: Path | None = None) -> Loaded:
    """The user's own file, and over it the `named` file, or else the project's if that is approved."""
    layers = _Layers()
    notices = []
    own = paths.user_config()
    project = Path(paths.PROJECT_FILE)
    if own.is_file():
        layers.add(own, toml.read_text(own))
    if named:
        layers.add(named, toml.read_text(named))
    elif project.is_file():
        text = _approved_text(project)
        if text is None:
            mend = "Read it, then run `ttft-tui config --approve`."
            notices.append(f"Ignoring ./{project}, which is not approved. {mend}")
        else:
            layers.add(project, text)
    return layers.loaded(notices)
