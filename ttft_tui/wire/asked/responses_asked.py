"""A request to OpenAI Responses."""

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.wire.asked.parts import parts_of
from ttft_tui.wire.asked.reader import EARLIER_REASONING, Reader, call_of


def read(reader: Reader) -> None:
    reader.take_cap(reader.body, "max_output_tokens")
    reader.move(reader.body, temperature="temperature", top_p="top_p", parallel_tool_calls="parallel_tool_calls")
    reader.say("system", parts_of(reader.take("instructions")))
    given = reader.take("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else as_objects(given)
    for item in items:
        _read_item(item, reader)
    for tool in as_objects(reader.take("tools")):
        if tool.get("type") == "function":
            reader.offer(tool.get("name"), tool.get("description"), tool.get("parameters"))
        else:
            reader.leave_out_tool(tool.get("type"))
    choice = reader.take("tool_choice")
    if name := as_object(choice).get("name"):
        reader.force(name)
    elif isinstance(choice, str):
        reader.fields["tool_choice"] = choice
    for name in ("conversation", "prompt"):
        if reader.take(name):
            reader.left_out.add(f"the {name} that the server holds")


def _read_item(item: Json, reader: Reader) -> None:
    kind = item.get("type", "message")
    if kind == "message":
        reader.say(as_text(item.get("role")), parts_of(item.get("content")))
    elif kind == "function_call":
        _add_call(call_of(item.get("call_id"), item.get("name"), item.get("arguments")), reader)
    elif kind == "function_call_output":
        reader.answer_call(item.get("call_id"), parts_of(item.get("output")))
    else:
        reader.left_out.add(EARLIER_REASONING if kind == "reasoning" else f"{kind} items")


def _add_call(call: Json, reader: Reader) -> None:
    """A reply's words and calls are items of their own."""
    if reader.messages and reader.messages[-1]["role"] == "assistant":
        reader.messages[-1].setdefault("tool_calls", []).append(call)
    else:
        reader.say("assistant", [], [call])
