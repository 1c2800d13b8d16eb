"""The replies of OpenAI Responses."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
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
