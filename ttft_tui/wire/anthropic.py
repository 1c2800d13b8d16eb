"""Anthropic Messages."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects
from ttft_tui.wire.messages import Draft, calls_of
from ttft_tui.wire.reading import Reading

CACHE = {"cache_control": {"type": "ephemeral"}}
TOOL_MODES = {"auto": "auto", "none": "none", "required": "any"}
INPUT_PARTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def write(draft: Draft) -> Json:
    messages: list[Json] = []
    for turn in draft.turns:
        text = draft.text(turn)
        if turn.get("role") == "tool":
            blocks = [{"type": "tool_result", "tool_use_id": turn.get("tool_call_id"), "content": text}]
        else:
            blocks = [{"type": "text", "text": text}] if text else []
        blocks += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls_of(turn)]
        role = "assistant" if turn.get("role") == "assistant" else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    body: Json = {"model": draft.model, "messages": messages, "stream": True, "max_tokens": draft.max_tokens}
    if system := draft.system:
        body["system"] = [{"type": "text", "text": system}]
    if functions := draft.take_functions():
        body["tools"] = [
            {key: function[key] for key in ("name", "description") if key in function}
            | {"input_schema": function.get("parameters") or {"type": "object"}}
            for function in functions
        ]
    mode, name = draft.take_tool_choice()
    if mode in TOOL_MODES:
        body["tool_choice"] = {"type": "tool", "name": name} if name else {"type": TOOL_MODES[mode]}

    # Nothing is cached unless the end of the part that repeats is marked.
    if draft.cache == "prefix" and (blocks := body.get("system") or body.get("tools", [])):
        blocks[-1] |= CACHE
    elif draft.cache == "reuse" and messages and messages[-1]["content"]:
        messages[-1]["content"][-1] |= CACHE
    # Temperature and top_p are left to be dropped: recent models refuse any but their defaults.
    return body | draft.take_stops("stop_sequences")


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
        out.finished = out.done = True
    elif kind == "error" or frame.get("error"):
        out.fail(frame)


def _read_block(block: Json, out: Reading) -> None:
    out.say("reasoning", block.get("thinking"))
    out.say("answer", block.get("text"))
    out.say("tool", block.get("partial_json"))
    if "name" in block:
        out.call(block["name"], block.get("input"))


def _read_totals(ending: Json, holder: Json, out: Reading) -> None:
    capped = ("max_tokens", "model_context_window_exceeded")
    out.finish(ending.get("stop_reason"), capped=capped, refused=("refusal",))
    usage = as_object(holder.get("usage"))
    parts = out.scratch.setdefault("input", {})
    parts |= {name: count for name in INPUT_PARTS if (count := as_count(usage.get(name))) is not None}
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
