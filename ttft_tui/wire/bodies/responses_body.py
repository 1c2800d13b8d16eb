"""A request to OpenAI Responses."""

import json

from ttft_tui.core.jsontext import Json
from ttft_tui.wire.images import Image
from ttft_tui.wire.messages import Draft, calls_of


def write(draft: Draft) -> Json:
    body: Json = {
        "model": draft.model,
        "input": [item for message in draft.messages for item in _items(message, _content(message, draft))],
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


def _content(message: Json, draft: Draft) -> str | list[Json]:
    if message.get("role") == "assistant" or not draft.images(message):
        return draft.text(message)
    return [_part(piece) for piece in draft.pieces(message)]


def _part(piece: str | Image) -> Json:
    if isinstance(piece, str):
        return {"type": "input_text", "text": piece}
    return {"type": "input_image", "image_url": piece.url, "detail": piece.detail or "auto"}


def _items(message: Json, content: str | list[Json]) -> list[Json]:
    role = message.get("role")
    items: list[Json] = []
    if role == "tool":
        items.append({"type": "function_call_output", "call_id": message.get("tool_call_id"), "output": content})
    elif content:
        items.append({"role": role, "content": content})
    for call in calls_of(message):
        arguments = json.dumps(call.arguments)
        items.append({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
    return items
