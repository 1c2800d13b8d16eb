"""The replies of OpenAI Responses."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.reading import Reading

DELTAS: dict[str, Kind] = {
    "response.output_text.delta": "answer",
    "response.refusal.delta": "answer",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning.delta": "reasoning",
    "response.reasoning_summary.delta": "reasoning",
    "response.audio.transcript.delta": "answer",
    "response.output_audio_transcript.delta": "answer",
    "response.function_call_arguments.delta": "tool",
    "response.custom_tool_call_input.delta": "tool",
}
# The last events, each with the finish reason that it implies.
ENDINGS = {
    "response.completed": "completed",
    "response.done": "completed",
    "response.incomplete": "incomplete",
    "response.cancelled": "cancelled",
    "response.failed": "failed",
}
ERRORS = ("error", "response.error")
STILL_RUNNING = ("queued", "in_progress")


def read(frame: Json, out: Reading) -> None:
    kind = as_text(frame.get("type"))
    response = as_object(frame.get("response"))
    if response:
        out.identify(response.get("id"))
    if kind in DELTAS:
        out.say(DELTAS[kind], frame.get("delta"))
    elif kind == "response.output_item.added":
        if name := as_object(frame.get("item")).get("name"):
            out.call(name, "")
    elif kind == "response.output_item.done":
        _recap([as_object(frame.get("item"))], out)
    elif kind in ENDINGS:
        _read_end(response, ENDINGS[kind], out)
    elif frame.get("object") == "response" and frame.get("status") not in STILL_RUNNING:
        out.identify(frame.get("id"))
        _read_end(frame, "completed", out)
    elif kind in ERRORS or frame.get("error"):
        out.fail(frame)


def _read_end(response: Json, implied: str, out: Reading) -> None:
    if not out.has_recap:
        _recap(as_objects(response.get("output")), out)
    usage = as_object(response.get("usage"))
    input_details = as_object(usage.get("input_tokens_details"))
    out.count(
        input_tokens=as_count(usage.get("input_tokens")),
        output_tokens=as_count(usage.get("output_tokens")),
        reasoning_tokens=as_count(as_object(usage.get("output_tokens_details")).get("reasoning_tokens")),
        cached_tokens=as_count(input_details.get("cached_tokens")),
        cache_writes=as_count(input_details.get("cache_write_tokens")),
    )
    out.charge(usage)
    out.finish(_reason(response) or implied)
    out.end()
    if implied == "failed" or response.get("error"):
        out.fail(response.get("error"))


def _reason(response: Json) -> str:
    """Why the response is not complete, if it says that it is not."""
    status = as_text(response.get("status"))
    if reason := as_text(as_object(response.get("incomplete_details")).get("reason")):
        return reason
    return "" if status in ("completed", *STILL_RUNNING) else status


def _recap(items: list[Json], out: Reading) -> None:
    whole = Reading()
    for item in items:
        kind: Kind = "reasoning" if item.get("type") == "reasoning" else "answer"
        for part in as_objects(item.get("content") or item.get("summary")):
            whole.say(kind, part.get("text") or part.get("refusal"))
        if item.get("name"):
            whole.call(item["name"], item.get("arguments") or item.get("input"))
    out.recap(whole)
