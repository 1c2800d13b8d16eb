"""TOML that users write, checked against a struct, with errors that name the file and the key."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from ttft_tui.core import limits
from ttft_tui.core.errors import FileError, UsageError, suggest
from ttft_tui.core.files import disk
from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json

T = TypeVar("T")
MOST_BYTES = limits.MIB


def read_text(path: Path) -> str:
    """A file that cannot be read is bad usage here, like one that cannot be parsed."""
    try:
        return disk.read_text(path, MOST_BYTES)
    except FileError as error:
        raise UsageError(str(error)) from None


def parse(text: str, path: Path) -> Json:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{path}: values are nested over the limit of {limits.JSON_DEPTH} levels.") from None
    except ValueError as error:
        cause, number = _cause_and_line(error, text)
        line = text.split("\n")[number - 1]  # never shown: it may hold a key
        raise UsageError(f"{path}, line {number}: not valid TOML ({cause}). {_mend_for(line)}") from None


def _cause_and_line(error: ValueError, text: str) -> tuple[str, int]:
    """tomllib gives the line only in its message, and not at all for a fault at the end of the text."""
    if found := re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error), re.DOTALL):
        return found[1], int(found[2])
    last_line = text.rstrip().count("\n") + 1
    return str(error), last_line


def _mend_for(line: str) -> str:
    if re.search("[“”‘’]", line):
        return "Use straight quotes."
    if "\\" in line:
        return "Put a path with backslashes in 'single quotes'."
    return 'Write each key once, as name = "text".'


def _dotted(trail: str, key: str) -> str:
    return f"{trail}.{key}" if trail else key


def tidy(value: Any, kind: type, where: str) -> Any:
    """Spells each key the schema's way, and refuses those that it does not have."""
    return _tidy(value, inspect.type_info(kind), where, trail="")


def _tidy(value: Any, kind: inspect.Type, where: str, trail: str) -> Any:
    """`trail` is the dotted key that leads to the value. One of the wrong type is left for `convert` to refuse."""
    if isinstance(kind, inspect.UnionType):
        for member in kind.types:
            if isinstance(member, inspect.StructType | inspect.ListType):  # a table or a list that may be left out
                return _tidy(value, member, where, trail)
    if isinstance(kind, inspect.LiteralType) and isinstance(value, str):
        return _tidy_choice(value, kind, where, trail)
    if isinstance(kind, inspect.ListType) and isinstance(value, list):
        return [_tidy(item, kind.item_type, where, f"{trail}[{place}]") for place, item in enumerate(value)]
    if isinstance(kind, inspect.DictType) and isinstance(value, dict):
        return {key: _tidy(item, kind.value_type, where, _dotted(trail, key)) for key, item in value.items()}
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        return _tidy_table(value, kind, where, trail)
    return value


def _tidy_choice(word: str, kind: inspect.LiteralType, where: str, trail: str) -> str:
    choices = [str(choice) for choice in kind.values]
    if word.lower() not in choices:
        raise UsageError(f"{where}: {trail} cannot be '{word}'. {suggest(word, choices)}")
    return word.lower()


def _tidy_table(table: Json, kind: inspect.StructType, where: str, trail: str) -> Json:
    fields = {field.name: field.type for field in kind.fields}
    tidied = {}
    for key, item in table.items():
        name = normal(key)
        if name in ("key", "api_key") and "key_env" in fields:
            raise UsageError(f"{where}: {_dotted(trail, key)} would store a key. Name its variable in key_env instead.")
        if name not in fields:
            raise UsageError(f"{where}: unknown key '{_dotted(trail, key)}'. {suggest(name, fields)}")
        tidied[name] = _tidy(item, fields[name], where, _dotted(trail, name))
    return tidied


def convert(value: Json, kind: type[T], where: str, trail: str = "") -> T:
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        # Its message reads like "Expected `int`, got `str` - at `$.n`".
        cause, _, inner_key = str(error).replace("`", "'").partition(" - at '$")
        key = (trail + inner_key.rstrip("'")).strip(".")
        place = f"{where}: {key}" if key else where
        raise UsageError(f"{place}: {cause}. Correct that value.") from None
