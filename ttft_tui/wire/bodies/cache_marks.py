"""Marking the end of the part of a prompt that repeats, in OpenAI's two protocols. Some models cache nothing else."""

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, as_objects
from ttft_tui.wire.messages import SYSTEM_ROLES

# For each protocol, the field that holds the messages and the type of a block of text.
SHAPES = {"chat": ("messages", "text"), "responses": ("input", "input_text")}
# An assistant's words are output, whose blocks take no mark.
INPUT_ROLES = (*SYSTEM_ROLES, "user", "tool")
# Anthropic's mark may stand on a tool. OpenAI's stands only on a message's content.
MARK_FOR_TOOLS = "cache_control"


def with_mark(body: Json, protocol: str, cache: Cache, mark: Json) -> Json:
    """A new body: the prompt's own messages and tools serve the next request too."""
    if cache == "bust" or not mark or protocol not in SHAPES:
        return body
    field, text_type = SHAPES[protocol]
    messages = list(body[field])
    place = _last_repeated(messages, cache)
    if place is not None:
        messages[place] = _marked_message(messages[place], text_type, mark)
        return body | {field: messages}
    tools = as_objects(body.get("tools"))
    if tools and MARK_FOR_TOOLS in mark:
        return body | {"tools": _last_marked(tools, mark)}
    return body


def _last_repeated(messages: list[Json], cache: Cache) -> int | None:
    """The last message that is the same each time and can take a mark."""
    last = None
    for place, message in enumerate(messages):
        role = message.get("role")
        if cache == "prefix" and role not in SYSTEM_ROLES:
            break
        content = message.get("content")
        has_blocks = bool(content) if isinstance(content, str) else bool(as_objects(content))
        if role in INPUT_ROLES and has_blocks:
            last = place
    return last


def _marked_message(message: Json, text_type: str, mark: Json) -> Json:
    content = message["content"]
    blocks = [{"type": text_type, "text": content}] if isinstance(content, str) else as_objects(content)
    return message | {"content": _last_marked(blocks, mark)}


def _last_marked(blocks: list[Json], mark: Json) -> list[Json]:
    """A mark that the user wrote there stays, as it may ask for a longer life."""
    return [*blocks[:-1], mark | blocks[-1]]
