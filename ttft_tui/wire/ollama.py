"""The replies of Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects
from ttft_tui.wire.reading import Reading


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
    out.finish(frame.get("done_reason") or "stop")
    out.done = True
    out.count(
        input_tokens=as_count(frame.get("prompt_eval_count")),
        output_tokens=as_count(frame.get("eval_count")),
        cached_tokens=as_count(frame.get("prompt_eval_cached_count")),
        server_load_ns=as_count(frame.get("load_duration")),
        server_prefill_ns=as_count(frame.get("prompt_eval_duration")),
    )
