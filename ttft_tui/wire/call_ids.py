"""Giving the tool calls of a history that was made elsewhere ids that a server takes."""

import hashlib
import re

from ttft_tui.core.jsontext import Json, as_objects, as_text
from ttft_tui.wire.messages import OWN

# Anthropic's pattern, at the length that OpenAI's chat allows.
USUAL = re.compile(r"[A-Za-z0-9_-]{1,40}")
# Mistral's pattern. An id like this passes everywhere.
PLAIN_CHARS = 9
PLAIN = re.compile(rf"[A-Za-z0-9]{{{PLAIN_CHARS}}}")


def plain_id(seed: str) -> str:
    return hashlib.sha256(seed.encode("utf-8", "replace")).hexdigest()[:PLAIN_CHARS]


def with_fitting_ids(messages: list[Json], pattern: re.Pattern[str] = USUAL) -> list[Json]:
    """Each call gets an id of its own, and each result the id of its call. The server's own ids stay.

    An id depends only on the messages before it, so a history that grows keeps its start, and stays cached.
    """
    fitted = []
    used: set[str] = set()
    # The calls of the latest reply that have no result yet: the id that each had, and the one that it has now.
    waiting: list[tuple[str, str]] = []
    for message in messages:
        if calls := as_objects(message.get("tool_calls")):
            old_ids = [as_text(call.get("id")) for call in calls]
            new_ids = old_ids if OWN in message else [_claim(old_id, pattern, used) for old_id in old_ids]
            used.update(new_ids)
            waiting = list(zip(old_ids, new_ids, strict=True))
            calls = [call | {"id": new_id} for call, new_id in zip(calls, new_ids, strict=True)]
            fitted.append(message | {"tool_calls": calls})
        elif message.get("role") == "tool" and waiting:
            fitted.append(message | {"tool_call_id": _answered(waiting, as_text(message.get("tool_call_id")))})
        else:
            fitted.append(message)
    return fitted


def _claim(call_id: str, pattern: re.Pattern[str], used: set[str]) -> str:
    while call_id in used or not pattern.fullmatch(call_id):
        call_id = plain_id(f"{len(used)} {call_id}")
    used.add(call_id)
    return call_id


def _answered(waiting: list[tuple[str, str]], old_id: str) -> str:
    """A result that names none of the calls answers the first that is still waiting."""
    old_ids = [old for old, _ in waiting]
    place = old_ids.index(old_id) if old_id in old_ids else 0
    _, new_id = waiting.pop(place)
    return new_id
