"""API keys, from the environment or else from ./.env."""

import io
import os
import re
from pathlib import Path

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk

VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Capitals with an underscore among them, or a short word: no key looks like either.
SURELY_NOT_A_KEY = re.compile(r"[A-Z_]+[A-Z0-9_]*_[A-Z0-9_]+|[A-Za-z_]{1,15}")
PLACEHOLDER = re.compile(r"\$\{(\w+)\}")


def _dotenv() -> dict[str, str | None]:
    """Read for keys alone and never exported, so it cannot set a host, a proxy or a CA."""
    path = Path(".env")
    if not path.is_file():
        return {}
    # Most folders have no such file, and their runs start without these two.
    import logging

    from dotenv import dotenv_values

    # It warns of each line that it cannot read, but the file is other programs' too.
    logging.getLogger("dotenv").setLevel(logging.ERROR)
    text = disk.read_text(path, limits.MIB)
    return dotenv_values(stream=io.StringIO(text), interpolate=False)


def in_dotenv(name: str) -> str | None:
    return (_dotenv().get(name) or "").strip() or None


def find(name: str) -> str | None:
    value = os.environ.get(name, "").strip()
    if not value:
        value = in_dotenv(name) or ""
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{name} holds a character that no key has. Copy the key again.")
    return value or None


def require(name: str, asker: str, other_ways: str = "") -> str:
    value = find(name) if VARIABLE_NAME.fullmatch(name) else None
    if value:
        return value
    # People paste the key itself here, so the word is repeated only if it is plainly a name.
    if SURELY_NOT_A_KEY.fullmatch(name):
        mend = f"Export it, or put it in ./.env. {other_ways}".strip()
        raise UsageError(f"{asker} needs a key in {name}, which is not set. {mend}")
    raise UsageError(f"{asker}: no variable has that name. Give the name of a key's variable, not the key.")


def expand(value: str, asker: str) -> tuple[str, list[str]]:
    """Fills in each ${NAME}, and returns the values too, as they are secret."""
    found = {name: require(name, asker) for name in PLACEHOLDER.findall(value)}
    filled = PLACEHOLDER.sub(lambda match: found[match[1]], value)
    return filled, list(found.values())
