"""A request to Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json, as_objects
from ttft_tui.wire.call_ids import with_fitting_ids
from ttft_tui.wire.messages import NO_ANSWER, SYSTEM_ROLES, Draft, calls_of, own_form, text_of, with_tool_names


def write(draft: Draft) -> Json:
    options = {"num_predict": draft.max_tokens}
    options |= draft.take(temperature="temperature", top_p="top_p", seed="seed")
    options |= draft.take_stops("stop")
    body: Json = {"model": draft.model, "messages": _messages(draft), "stream": True, "options": options}
    if functions := draft.take_functions():
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    return body


def _messages(draft: Draft) -> list[Json]:
    """A result names its call only by an id that Ollama gave, as its later releases do."""
    messages = []
    given_ids: list[object] = []
    for message in with_tool_names(with_fitting_ids(draft.messages)):
        written = _message(message, draft)
        call_id = message.get("tool_call_id")
        if message.get("role") != "tool":
            given_ids = [call.get("id") for call in as_objects(written.get("tool_calls"))]
        elif call_id and call_id in given_ids:
            written["tool_call_id"] = call_id
        messages.append(written)
    return messages


def _message(message: Json, draft: Draft) -> Json:
    if draft.is_silent(message):
        return {"role": "assistant", "content": NO_ANSWER}
    if own := own_form(message, "ollama"):
        return own[0]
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
        written["tool_name"] = message["name"]
    return written
