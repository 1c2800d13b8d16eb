"""Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects
from ttft_tui.wire.messages import SYSTEM_ROLES, Draft, calls_of
from ttft_tui.wire.reading import Reading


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
    written: Json = {"role": "system" if role in SYSTEM_ROLES else role, "content": draft.text(message)}
    if calls := calls_of(message):
        written["tool_calls"] = [{"function": {"name": call.name, "arguments": call.arguments}} for call in calls]
    if role == "tool":
        written["tool_name"] = draft.tool_name(message)
    return written


def read(frame: Json, out: Reading) -> None:
    message = as_object(frame.get("message"))
    out.say("reasoning", message.get("thinking"))
    out.say("answer", message.get("content"))
    if calls := message.get("tool_calls"):
        for call in as_objects(calls):
            function = as_object(call.get("function"))
            out.call(function.get("name"), function.get("arguments"))
    if frame.get("error"):
        out.fail(frame)
    elif frame.get("done"):
        _read_end(frame, out)


def _read_end(frame: Json, out: Reading) -> None:
    out.finish(frame.get("done_reason") or "stop", capped=("length",))
    out.done = True
    out.count(
        input_tokens=as_count(frame.get("prompt_eval_count")),
        output_tokens=as_count(frame.get("eval_count")),
        cached_tokens=as_count(frame.get("prompt_eval_cached_count")),
        server_load_ns=as_count(frame.get("load_duration")),
        server_prefill_ns=as_count(frame.get("prompt_eval_duration")),
    )
