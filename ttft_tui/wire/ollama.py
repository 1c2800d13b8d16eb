"""Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects
from ttft_tui.wire.messages import SYSTEM_ROLES, Draft, calls_of
from ttft_tui.wire.reading import Reading


def write(draft: Draft) -> Json:
    messages = []
    for message in draft.messages:
        role = message.get("role")
        written: Json = {"role": "system" if role in SYSTEM_ROLES else role, "content": draft.text(message)}
        if calls := calls_of(message):
            written["tool_calls"] = [{"function": {"name": name, "arguments": args}} for _, name, args in calls]
        if role == "tool":
            written["tool_name"] = draft.tool_name(message)
        messages.append(written)
    options = draft.take(temperature="temperature", top_p="top_p", seed="seed") | draft.take_stops("stop")
    body: Json = {"model": draft.model, "messages": messages, "stream": True}
    body["options"] = {"num_predict": draft.max_tokens, **options}
    if functions := draft.take_functions():
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    return body


def read(frame: Json, out: Reading) -> None:
    message = as_object(frame.get("message"))
    out.say("reasoning", message.get("thinking"))
    out.say("answer", message.get("content"))
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        out.call(function.get("name"), function.get("arguments"))
    if frame.get("error"):
        out.fail(frame)
    elif frame.get("done"):
        out.finish(frame.get("done_reason") or "stop", capped=("length",))
        out.done = True
        out.count(
            input_tokens=as_count(frame.get("prompt_eval_count")),
            output_tokens=as_count(frame.get("eval_count")),
            cached_tokens=as_count(frame.get("prompt_eval_cached_count")),
            server_load_ns=as_count(frame.get("load_duration")),
            server_prefill_ns=as_count(frame.get("prompt_eval_duration")),
        )
