"""A request to OpenAI Chat Completions."""

from ttft_tui.core.jsontext import Json, as_object, as_objects
from ttft_tui.wire import call_ids
from ttft_tui.wire.messages import NO_ANSWER, OWN, Draft, own_form

# These refuse a tool call that comes without reasoning, and a history from elsewhere has none.
WANT_REASONING = ("deepseek", "moonshot")


def write(draft: Draft) -> Json:
    """A single prompt goes as its author wrote it."""
    messages = draft.messages
    if draft.in_conversation:
        pattern = call_ids.PLAIN if draft.provider == "mistral" else call_ids.USUAL
        messages = call_ids.with_fitting_ids(messages, pattern)
    written = [_message(message, draft) for message in messages]
    return {"model": draft.model, "messages": written, **draft.take_all(), "stream": True}


def _message(message: Json, draft: Draft) -> Json:
    if not draft.is_history(message):
        return message
    own = own_form(message, "chat")
    written = {key: value for key, value in (own[0] if own else message).items() if key != OWN}
    if draft.is_silent(message):
        written["content"] = NO_ANSWER
    if calls := as_objects(written.get("tool_calls")):
        written["tool_calls"] = [_call(call, draft) for call in calls]
        if draft.provider in WANT_REASONING:
            written.setdefault("reasoning_content", " ")
    return written


def _call(call: Json, draft: Draft) -> Json:
    if "function" not in call:
        return call
    return {"type": "function", **call, "function": draft.mended_call(as_object(call["function"]))}
