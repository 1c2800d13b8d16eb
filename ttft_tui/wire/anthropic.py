"""The replies of Anthropic Messages."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects
from ttft_tui.core.record import Kind
from ttft_tui.wire.reading import Reading

INPUT_PARTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
TEXT_FIELDS: tuple[tuple[str, Kind], ...] = (("thinking", "reasoning"), ("text", "answer"), ("partial_json", "tool"))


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


def _merge_input(usage: Json, parts: dict[str, int]) -> None:
    """A part falls to zero only when its tokens move to another. Any other zero is a gateway filling a gap."""
    counts = {name: count for name in INPUT_PARTS if (count := as_count(usage.get(name))) is not None}
    one_has_grown = any(count > parts.get(name, 0) for name, count in counts.items())
    for name, count in counts.items():
        if count or one_has_grown or name not in parts:
            parts[name] = count


def _read_totals(ending: Json, holder: Json, out: Reading) -> None:
    out.finish(ending.get("stop_reason"))
    usage = as_object(holder.get("usage"))
    parts = out.input_parts
    _merge_input(usage, parts)
    out.count(
        input_tokens=sum(parts.values()) if parts else None,
        cached_tokens=parts.get("cache_read_input_tokens"),
        cache_writes=parts.get("cache_creation_input_tokens"),
    )
    out.charge(usage)
    if out.finished:  # the count at the start is a placeholder, and would pass for a cut reply's total
        out.count(
            output_tokens=as_count(usage.get("output_tokens")),
            reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("thinking_tokens")),
        )
