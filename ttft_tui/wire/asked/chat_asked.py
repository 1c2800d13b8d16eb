"""A request to OpenAI Chat Completions."""

from ttft_tui.core.jsontext import as_object, as_objects, as_text
from ttft_tui.wire.asked.parts import parts_of
from ttft_tui.wire.asked.reader import EARLIER_REASONING, Reader, call_of
from ttft_tui.wire.chat import REASONING_FIELDS


def read(reader: Reader) -> None:
    reader.take_cap(reader.body, "max_completion_tokens", "max_tokens")
    for message in as_objects(reader.take("messages")):
        parts = parts_of(message.get("content"))
        if message.get("role") == "tool":
            reader.answer_call(message.get("tool_call_id"), parts)
            continue
        calls = []
        for call in as_objects(message.get("tool_calls")):
            function = as_object(call.get("function"))
            calls.append(call_of(call.get("id"), function.get("name"), function.get("arguments")))
        reader.say(as_text(message.get("role")), parts, calls)
        if any(message.get(field) for field in REASONING_FIELDS):
            reader.left_out.add(EARLIER_REASONING)
    reader.fields = reader.body
    reader.body = {}
