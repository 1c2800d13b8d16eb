"""Anthropic Messages."""

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects
from ttft_tui.core.record import Kind
from ttft_tui.wire.messages import Draft, calls_of
from ttft_tui.wire.reading import Reading

CACHE = {"cache_control": {"type": "ephemeral"}}
TOOL_MODES = {"auto": "auto", "none": "none", "required": "any"}
INPUT_PARTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
TEXT_FIELDS: tuple[tuple[str, Kind], ...] = (("thinking", "reasoning"), ("text", "answer"), ("partial_json", "tool"))
CAPPED = ("max_tokens", "model_context_window_exceeded")
REFUSED = ("refusal",)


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
        blocks = _blocks(turn, draft.text(turn))
        role = "assistant" if turn.get("role") == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    return messages


def _blocks(turn: Json, text: str) -> list[Json]:
    blocks: list[Json] = []
    if turn.get("role") == "tool":
        blocks.append({"type": "tool_result", "tool_use_id": turn.get("tool_call_id"), "content": text})
    elif text:
        blocks.append({"type": "text", "text": text})
    for call in calls_of(turn):
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    return blocks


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


def read(frame: Json, out: Reading) -> None:
    kind = frame.get("type")
    delta = as_object(frame.get("delta"))
    if kind == "content_block_delta":
        _read_block(delta, out)
    elif kind == "content_block_start":
        _read_block(as_object(frame.get("content_block")), out)
    elif kind in ("message_start", "message"):
        message = as_object(frame.get("message")) or frame
        out.identify(message.get("id"))
        for block in as_objects(message.get("content")):
            _read_block(block, out)
        _read_totals(message, message, out)
    elif kind == "message_delta":
        _read_totals(delta, frame, out)
    elif kind == "message_stop":
        out.end()
    elif kind == "error" or frame.get("error"):
        out.fail(frame)


def _read_block(block: Json, out: Reading) -> None:
    for key, kind in TEXT_FIELDS:
        if key in block:
            out.say(kind, block[key])
    if "name" in block:
        out.call(block["name"], block.get("input"))


def _read_totals(ending: Json, holder: Json, out: Reading) -> None:
    out.finish(ending.get("stop_reason"), CAPPED, REFUSED)
    usage = as_object(holder.get("usage"))
    parts = out.input_parts
    for name in INPUT_PARTS:
        count = as_count(usage.get(name))
        if count is not None:
            parts[name] = count
    out.count(
        input_tokens=sum(parts.values()) if parts else None,
        cached_tokens=parts.get("cache_read_input_tokens"),
        cache_writes=parts.get("cache_creation_input_tokens"),
    )
    if out.finished:  # the count at the start is a placeholder, and would pass for a cut reply's total
        out.count(
            output_tokens=as_count(usage.get("output_tokens")),
            reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
        )
