"""API keys, from the environment or else from ./.env."""

import io
import os
import re
from pathlib import Path

from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk


def _dotenv() -> dict[str, str | None]:
    """Read for keys alone and never exported, so it cannot set a host, a proxy or a CA."""
    path = Path(".env")
    if not path.is_file():
        return {}
    from dotenv.parser import parse_stream

    bindings = parse_stream(io.StringIO(disk.read_text(path, limits.MIB)))
    return {binding.key: binding.value for binding in bindings if binding.key}


def find(name: str) -> str | None:
    value = (os.environ.get(name) or "").strip() or (_dotenv().get(name) or "").strip()
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{name} holds a character that no key has. Copy the key again.")
    return value or None


def require(name: str, asker: str) -> str:
    # People paste the key itself here, so the word is repeated only if it is plainly a name.
    if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and (value := find(name)):
        return value
    if re.fullmatch(r"[A-Z_]+[A-Z0-9_]*_[A-Z0-9_]+|[A-Za-z_]{1,15}", name):
        raise UsageError(f"{asker} needs a key in {name}, which is not set. Export it, or put it in ./.env.")
    raise UsageError(f"{asker}: no variable has that name. Give the name of a key's variable, not the key.")


def expand(value: str, asker: str) -> tuple[str, list[str]]:
    """Fills in each ${NAME}, and returns the values too, as they are secret."""
    found = {name: require(name, asker) for name in re.findall(r"\$\{(\w+)\}", value)}
    return re.sub(r"\$\{(\w+)\}", lambda match: found[match[1]], value), list(found.values())
