"""A request to Anthropic Messages."""

from ttft_tui.core.jsontext import Json, as_text
from ttft_tui.core.text import first_visible
from ttft_tui.wire.bodies.cache_marks import MARKED_REQUESTS
from ttft_tui.wire.call_ids import with_fitting_ids
from ttft_tui.wire.images import Image
from ttft_tui.wire.messages import NO_ANSWER, Draft, calls_of, own_form, text_of

CACHE = {"cache_control": {"type": "ephemeral"}}
TOOL_MODES = {"auto": "auto", "none": "none", "required": "any"}
THINKING_BLOCKS = ("thinking", "redacted_thinking")


def write(draft: Draft) -> Json:
    body: Json = {"model": draft.model, "messages": _messages(draft), "stream": True, "max_tokens": draft.max_tokens}
    if system := draft.system:
        body["system"] = [{"type": "text", "text": system}]
    if functions := draft.take_functions():
        body["tools"] = [_tool(function) for function in functions]
    mode, name = draft.take_tool_choice()
    if mode in TOOL_MODES:
        body["tool_choice"] = {"type": "tool", "name": name} if name else {"type": TOOL_MODES[mode]}
    # Nothing is cached unless the end of the part that repeats is marked.
    for blocks in _repeated_parts(body, draft):
        if blocks:
            blocks[-1] |= CACHE
    # Temperature and top_p are left to be dropped: recent models refuse any but their defaults.
    return body | draft.take_stops("stop_sequences")


def _messages(draft: Draft) -> list[Json]:
    """Roles must alternate, so turns in a row by one side become one message."""
    messages: list[Json] = []
    for turn in with_fitting_ids(draft.turns):
        blocks = _blocks(turn, draft)
        role = "assistant" if turn.get("role") == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    return messages


def _blocks(turn: Json, draft: Draft) -> list[Json]:
    if draft.is_silent(turn):
        return [_block(NO_ANSWER)]
    if own := own_form(turn, "anthropic"):
        return _acceptable(own)
    pieces = draft.text_pieces(turn) if turn.get("role") == "assistant" else draft.pieces(turn)
    blocks = [_block(piece) for piece in pieces]
    if turn.get("role") == "tool":
        content = blocks if draft.images(turn) else text_of(turn)
        blocks = [{"type": "tool_result", "tool_use_id": turn.get("tool_call_id"), "content": content}]
    for call in calls_of(turn):
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    return blocks


def _acceptable(own: list[Json]) -> list[Json]:
    """A message may hold no blank text, and may not end with thinking, as one that the cap cut does."""
    blocks = [block for block in own if not _is_blank(block)]
    while blocks and blocks[-1].get("type") in THINKING_BLOCKS:
        blocks.pop()
    return blocks


def _is_blank(block: Json) -> bool:
    return block.get("type") == "text" and first_visible(as_text(block.get("text"))) is None


def _block(piece: str | Image) -> Json:
    if isinstance(piece, str):
        return {"type": "text", "text": piece}
    if piece.data:
        return {"type": "image", "source": {"type": "base64", "media_type": piece.media_type, "data": piece.data}}
    return {"type": "image", "source": {"type": "url", "url": piece.url}}


def _tool(function: Json) -> Json:
    tool: Json = {key: function[key] for key in ("name", "description") if key in function}
    tool["input_schema"] = function.get("parameters") or {"type": "object"}
    return tool


def _repeated_parts(body: Json, draft: Draft) -> list[list[Json]]:
    """Each list of blocks that ends a part of the prompt which will be sent again."""
    parts: list[list[Json]] = []
    if draft.cache == "prefix":
        parts.append(body.get("system") or body.get("tools", []))
    if draft.in_conversation:
        requests = [message["content"] for message in body["messages"] if message["role"] == "user"]
        parts += requests[-MARKED_REQUESTS:]
    elif draft.cache == "reuse" and body["messages"]:
        parts.append(body["messages"][-1]["content"])
    return parts
