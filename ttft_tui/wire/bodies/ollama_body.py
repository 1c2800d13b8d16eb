"""A request to Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json
from ttft_tui.wire.messages import SYSTEM_ROLES, Draft, calls_of, text_of


def write(draft: Draft) -> Json:
    options = {"num_predict": draft.max_tokens}
    options |= draft.take(temperature="temperature", top_p="top_p", seed="seed")
    options |= draft.take_stops("stop")
    messages = [_message(message, draft) for message in draft.messages]
    body: Json = {"model": draft.model, "messages": messages, "stream": True, "options": options}
    if functions := draft.take_functions():
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    return body


def _message(message: Json, draft: Draft) -> Json:
    role = message.get("role")
    written: Json = {"role": "system" if role in SYSTEM_ROLES else role, "content": text_of(message)}
    images = draft.images(message)
    if inline := [image.data for image in images if image.data]:
        written["images"] = inline
    if len(inline) < len(images):
        draft.lost.add("images by URL, which Ollama does not fetch")
    if calls := calls_of(message):
        written["tool_calls"] = [{"function": {"name": call.name, "arguments": call.arguments}} for call in calls]
    if role == "tool":
        written["tool_name"] = draft.tool_name(message)
    return written
