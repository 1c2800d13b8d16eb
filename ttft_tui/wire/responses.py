"""OpenAI Responses."""

import json

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.messages import Draft, calls_of
from ttft_tui.wire.reading import Reading

DELTAS: dict[str, Kind] = {
    "response.output_text.delta": "answer",
    "response.refusal.delta": "answer",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.function_call_arguments.delta": "tool",
    "response.custom_tool_call_input.delta": "tool",
}
ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def write(draft: Draft) -> Json:
    body: Json = {
        "model": draft.model,
        "input": [item for message in draft.messages for item in _items(message, draft.text(message))],
        "stream": True,
        "store": False,
        "max_output_tokens": draft.max_tokens,
    }
    if functions := draft.take_functions():
        # Chat's tools are not strict unless they say so; here they would be.
        body["tools"] = [{"type": "function", "strict": False, "parameters": None, **tool} for tool in functions]
    mode, name = draft.take_tool_choice()
    if mode:
        body["tool_choice"] = {"type": "function", "name": name} if name else mode
    return body | draft.take(temperature="temperature", top_p="top_p", parallel_tool_calls="parallel_tool_calls")


def _items(message: Json, text: str) -> list[Json]:
    role = message.get("role")
    items: list[Json] = []
    if role == "tool":
        items.append({"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": text})
    elif text:
        items.append({"role": role, "content": text})
    for call in calls_of(message):
        arguments = json.dumps(call.arguments)
        items.append({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
    return items


def read(frame: Json, out: Reading) -> None:
    kind = as_text(frame.get("type"))
    response = as_object(frame.get("response"))
    if response:
        out.identify(response.get("id"))
    if kind in DELTAS:
        out.say(DELTAS[kind], frame.get("delta"))
    elif kind == "response.output_item.added":
        out.call(as_object(frame.get("item")).get("name"), "")
    elif kind in ENDINGS:
        _read_end(response, out)
        if kind == "response.failed":
            out.fail(response.get("error"))
    elif frame.get("object") == "response":
        _read_whole(frame, out)
    elif kind == "error" or frame.get("error"):
        out.fail(frame)


def _read_end(response: Json, out: Reading) -> None:
    usage = as_object(response.get("usage"))
    out.count(
        input_tokens=as_count(usage.get("input_tokens")),
        output_tokens=as_count(usage.get("output_tokens")),
        reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("reasoning_tokens")),
        cached_tokens=as_count(as_object(usage.get("input_tokens_details")).get("cached_tokens")),
    )
    reason = as_object(response.get("incomplete_details")).get("reason") or "completed"
    out.finish(reason, capped=("max_output_tokens",), refused=("content_filter",))
    out.done = True


def _read_whole(response: Json, out: Reading) -> None:
    out.identify(response.get("id"))
    for item in as_objects(response.get("output")):
        kind: Kind = "reasoning" if item.get("type") == "reasoning" else "answer"
        for part in as_objects(item.get("content") or item.get("summary")):
            out.say(kind, part.get("text") or part.get("refusal"))
        out.call(item.get("name"), item.get("arguments"))
    _read_end(response, out)
    if response.get("error"):
        out.fail(response["error"])
