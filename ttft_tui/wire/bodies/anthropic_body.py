"""A request to Anthropic Messages."""

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json
from ttft_tui.wire.images import Image
from ttft_tui.wire.messages import Draft, calls_of, text_of

CACHE = {"cache_control": {"type": "ephemeral"}}
TOOL_MODES = {"auto": "auto", "none": "none", "required": "any"}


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
    if repeated := _repeated_blocks(body, draft.cache):
        repeated[-1] |= CACHE
    # Temperature and top_p are left to be dropped: recent models refuse any but their defaults.
    return body | draft.take_stops("stop_sequences")


def _messages(draft: Draft) -> list[Json]:
    """Roles must alternate, so turns in a row by one side become one message."""
    messages: list[Json] = []
    for turn in draft.turns:
        blocks = _blocks(turn, draft)
        role = "assistant" if turn.get("role") == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    return messages


def _blocks(turn: Json, draft: Draft) -> list[Json]:
    pieces = draft.text_pieces(turn) if turn.get("role") == "assistant" else draft.pieces(turn)
    blocks = [_block(piece) for piece in pieces]
    if turn.get("role") == "tool":
        content = blocks if draft.images(turn) else text_of(turn)
        blocks = [{"type": "tool_result", "tool_use_id": turn.get("tool_call_id"), "content": content}]
    for call in calls_of(turn):
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    return blocks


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


def _repeated_blocks(body: Json, cache: Cache) -> list[Json]:
    """The blocks that end the part of the prompt which is the same each time."""
    blocks: list[Json] = []
    if cache == "prefix":
        blocks = body.get("system") or body.get("tools", [])
    elif cache == "reuse" and body["messages"]:
        blocks = body["messages"][-1]["content"]
    return blocks
