"""JSON from outside: parsed within limits, and read without trusting its shape."""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from ttft_tui.core import limits

Json = dict[str, Any]

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_TOO_DEEP = f"JSON is nested over the limit of {limits.JSON_DEPTH} levels"
# Sums of counts below this stay inside 64 bits.
_IMPLAUSIBLE = 2**48
_decode = msgspec.json.Decoder().decode


def _check_depth(data: bytes) -> None:
    # With escapes gone, every second piece between quotes is outside a string.
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    depth = 0
    for byte in brackets:
        depth += 1 if byte in b"[{" else -1
        if depth > limits.JSON_DEPTH:
            raise limits.LimitError(_TOO_DEEP)


def _null(name: str) -> None:
    return None


def loads(data: bytes | str) -> Any:
    """Raises ValueError. Strings in the result may hold lone surrogates; NaN reads as null."""
    raw = data.encode("utf-8", "replace") if isinstance(data, str) else data
    could_be_too_deep = raw.count(b"[") + raw.count(b"{") > limits.JSON_DEPTH
    if could_be_too_deep:
        _check_depth(raw)
    try:
        return _decode(raw)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # Slower, but it takes half a surrogate pair, which servers do send.
        return json.loads(raw.decode("utf-8", "replace"), parse_constant=_null)


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """The value with every string in it changed, keys included."""
    if isinstance(value, dict):
        return {change(key): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def merge(base: Json, extra: Json, keep_nulls: bool = False) -> Json:
    """`extra` laid over `base`, object by object. A null removes the field, unless kept for later."""
    merged = dict(base)
    for key, value in extra.items():
        if value is None and not keep_nulls:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value, keep_nulls)
        else:
            merged[key] = value
    return merged


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(*values: Any, scale: int = 1) -> int | None:
    """The first value that is a plausible count."""
    for value in values:
        if value is None:
            continue
        is_number = type(value) in (int, float)  # and no bool
        if is_number and 0 <= value * scale < _IMPLAUSIBLE:
            return round(float(value) * scale)
    return None


def add_up(*counts: int | None) -> int | None:
    """The sum of those that were reported, if any was."""
    reported = [count for count in counts if count is not None]
    return sum(reported) if reported else None
