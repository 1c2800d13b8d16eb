"""TOML that users write, checked against a struct, with errors that name the file and the key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json

T = TypeVar("T")
MOST_BYTES = limits.MIB


def parse(text: str, path: Path) -> Json:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{path}: values are nested over the limit of {limits.JSON_DEPTH} levels.") from None
    except ValueError as error:
        found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error), re.DOTALL)
        cause, number = (found[1], int(found[2])) if found else (str(error), text.rstrip().count("\n") + 1)
        line = text.split("\n")[number - 1]  # never shown: it may hold a key
        if re.search("[“”‘’]", line):
            mend = "Use straight quotes."
        elif "\\" in line:
            mend = "Put a path with backslashes in 'single quotes'."
        else:
            mend = 'Write each key once, as name = "text".'
        raise UsageError(f"{path}, line {number}: not valid TOML ({cause}). {mend}") from None


def tidy(value: Any, kind: type, where: str) -> Any:
    """Spells each key the schema's way, and refuses those that it does not have."""
    return _tidy(value, inspect.type_info(kind), where, "")


def _tidy(value: Any, kind: inspect.Type, where: str, trail: str) -> Any:
    if isinstance(kind, inspect.UnionType):
        kind = next((k for k in kind.types if isinstance(k, inspect.StructType)), kind)
    if isinstance(kind, inspect.LiteralType) and isinstance(value, str):
        if value.lower() not in kind.values:
            raise UsageError(f"{where}: {trail[:-1]} cannot be '{value}'. {suggest(value, map(str, kind.values))}")
        return value.lower()
    if isinstance(kind, inspect.DictType) and isinstance(value, dict):
        return {key: _tidy(item, kind.value_type, where, f"{trail}{key}.") for key, item in value.items()}
    if not (isinstance(kind, inspect.StructType) and isinstance(value, dict)):
        return value
    fields = {field.name: field.type for field in kind.fields}
    tidied = {}
    for key, item in value.items():
        name = normal(key)
        if name in ("key", "api_key") and "key_env" in fields:
            raise UsageError(f"{where}: {trail}{key} would store a key. Name its variable in key_env instead.")
        if name not in fields:
            raise UsageError(f"{where}: unknown key '{trail}{key}'. {suggest(name, fields)}")
        tidied[name] = _tidy(item, fields[name], where, f"{trail}{name}.")
    return tidied


def convert(value: Json, kind: type[T], where: str, trail: str = "") -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, at = str(error).replace("`", "'").partition(" - at '$")
        key = (trail + at.rstrip("'")).strip(".")
        raise UsageError(f"{where}: {key + ': ' if key else ''}{cause}. Correct that value.") from None
