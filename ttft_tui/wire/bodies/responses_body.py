"""A request to OpenAI Responses."""

import json
import re

from ttft_tui.core.jsontext import Json
from ttft_tui.wire.call_ids import with_fitting_ids
from ttft_tui.wire.images import Image
from ttft_tui.wire.messages import NO_ANSWER, Draft, calls_of, own_form, text_of

# OpenAI's models that never reason refuse to be asked for their reasoning.
NEVER_REASONS = re.compile(r"gpt-3\.?5|gpt-4|gpt-5-chat")


def write(draft: Draft) -> Json:
    body: Json = {
        "model": draft.model,
        "input": [item for message in with_fitting_ids(draft.messages) for item in _items(message, draft)],
        "stream": True,
        "store": False,
        "max_output_tokens": draft.max_tokens,
    }
    if draft.in_conversation and not NEVER_REASONS.search(draft.model):
        # Nothing is stored, so reasoning can go back only in this form. Older servers give it only when asked.
        body["include"] = ["reasoning.encrypted_content"]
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


def _items(message: Json, draft: Draft) -> list[Json]:
    if draft.is_silent(message):
        return [{"role": "assistant", "content": NO_ANSWER}]
    if own := own_form(message, "responses"):
        return _acceptable(own, draft)
    content = _content(message, draft)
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


def _acceptable(own: list[Json], draft: Draft) -> list[Json]:
    """Reasoning must lead to another item, and must hold its own text, as the server has stored none."""
    while own and _is_reasoning(own[-1]):
        own.pop()
    items = [item for item in own if not _is_empty_reasoning(item)]
    if len(items) < len(own):
        items = [_untied(item) for item in items]
    return [draft.mended_call(item) if item.get("type") == "function_call" else item for item in items]


def _is_reasoning(item: Json) -> bool:
    return item.get("type") == "reasoning"


def _is_empty_reasoning(item: Json) -> bool:
    return _is_reasoning(item) and not (item.get("encrypted_content") or item.get("content"))


def _untied(item: Json) -> Json:
    """An item with its id is refused without the reasoning that led to it."""
    if item.get("type") == "function_call":
        return {field: value for field, value in item.items() if field != "id"}
    if item.get("type") == "message":
        phase = {"phase": item["phase"]} if item.get("phase") else {}
        return {"role": "assistant", "content": text_of(item), **phase}
    return item
