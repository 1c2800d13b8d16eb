"""Marking the end of the part of a prompt that repeats, in OpenAI's two protocols. Some models cache nothing else."""

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, as_objects
from ttft_tui.wire.messages import SYSTEM_ROLES, Draft

# For each protocol, the field that holds the messages and the type of a block of text.
SHAPES = {"chat": ("messages", "text"), "responses": ("input", "input_text")}
# An assistant's words are output, whose blocks take no mark.
INPUT_ROLES = (*SYSTEM_ROLES, "user", "tool")
# Anthropic's mark may stand on a tool. OpenAI's stands only on a message's content.
MARK_FOR_TOOLS = "cache_control"
# A conversation is marked where this request ends, to be written to the cache, and where the last one did, to be read.
MARKED_REQUESTS = 2


def with_mark(body: Json, protocol: str, draft: Draft, mark: Json) -> Json:
    """A new body: the prompt's own messages and tools serve the next request too."""
    if not mark or protocol not in SHAPES:
        return body
    field, text_type = SHAPES[protocol]
    messages = list(body[field])
    places = _ends_of_requests(messages)[-MARKED_REQUESTS:] if draft.in_conversation else []
    if draft.cache != "bust":
        last_repeated = _last_repeated(messages, draft.cache)
        tools = as_objects(body.get("tools"))
        if last_repeated is not None:
            places.append(last_repeated)
        elif tools and MARK_FOR_TOOLS in mark:
            body = body | {"tools": _last_marked(tools, mark)}
    for place in places:
        messages[place] = _marked_message(messages[place], text_type, mark)
    return body | {field: messages}


def _last_repeated(messages: list[Json], cache: Cache) -> int | None:
    """The last message that is the same each time and can take a mark."""
    last = None
    for place, message in enumerate(messages):
        if cache == "prefix" and message.get("role") not in SYSTEM_ROLES:
            break
        if _takes_a_mark(message):
            last = place
    return last


def _ends_of_requests(messages: list[Json]) -> list[int]:
    """Of each run of messages between the model's replies, the last that can take a mark."""
    ends: list[int] = []
    has_replied = True
    for place, message in enumerate(messages):
        if not _is_input(message):
            has_replied = True
        elif _takes_a_mark(message):
            if not has_replied:
                ends.pop()
            ends.append(place)
            has_replied = False
    return ends


def _is_input(message: Json) -> bool:
    return message.get("role") in INPUT_ROLES or _is_result_item(message)


def _is_result_item(message: Json) -> bool:
    return message.get("type") == "function_call_output"


def _content_field(message: Json) -> str:
    return "output" if _is_result_item(message) else "content"


def _takes_a_mark(message: Json) -> bool:
    content = message.get(_content_field(message))
    has_blocks = bool(content) if isinstance(content, str) else bool(as_objects(content))
    return _is_input(message) and has_blocks


def _marked_message(message: Json, text_type: str, mark: Json) -> Json:
    field = _content_field(message)
    content = message[field]
    blocks = [{"type": text_type, "text": content}] if isinstance(content, str) else as_objects(content)
    return message | {field: _last_marked(blocks, mark)}


def _last_marked(blocks: list[Json], mark: Json) -> list[Json]:
    """A mark that the user wrote there stays, as it may ask for a longer life."""
    return [*blocks[:-1], mark | blocks[-1]]
