"""A request to Anthropic Messages."""

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.wire.asked.parts import listed, parts_of, plain
from ttft_tui.wire.asked.reader import EARLIER_REASONING, Reader, call_of
from ttft_tui.wire.bodies.anthropic_body import THINKING_BLOCKS, TOOL_MODES


def read(reader: Reader) -> None:
    reader.take_cap(reader.body, "max_tokens")
    reader.move(reader.body, temperature="temperature", top_p="top_p", stop="stop_sequences")
    reader.say("system", parts_of(reader.take("system")))
    for message in as_objects(reader.take("messages")):
        _read_message(message, reader)
    for tool in as_objects(reader.take("tools")):
        if "input_schema" in tool:
            reader.offer(tool.get("name"), tool.get("description"), tool["input_schema"])
        else:
            reader.leave_out_tool(tool.get("type"))
    choice = as_object(reader.take("tool_choice"))
    modes = {theirs: ours for ours, theirs in TOOL_MODES.items()}
    if name := choice.get("name"):
        reader.force(name)
    elif mode := modes.get(as_text(choice.get("type"))):
        reader.fields["tool_choice"] = mode


def _read_message(message: Json, reader: Reader) -> None:
    parts = []
    calls = []
    for block in listed(message.get("content")):
        kind = block.get("type")
        if kind == "tool_use":
            calls.append(call_of(block.get("id"), block.get("name"), block.get("input")))
        elif kind == "tool_result":
            reader.answer_call(block.get("tool_use_id"), parts_of(block.get("content")))
        elif kind in THINKING_BLOCKS:
            reader.left_out.add(EARLIER_REASONING)
        else:
            parts.append(plain(block))
    reader.say(as_text(message.get("role")), parts, calls)
