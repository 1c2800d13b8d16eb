"""The replies of Gemini's streamGenerateContent."""

from ttft_tui.core.jsontext import Json, add_up, as_count, as_object, as_objects, as_text
from ttft_tui.wire.finishes import Finish
from ttft_tui.wire.reading import Reading

COUNTS = (
    ("promptTokenCount", "input_tokens"),
    ("thoughtsTokenCount", "reasoning_tokens"),
    ("cachedContentTokenCount", "cached_tokens"),
)


def read(frame: Json, out: Reading) -> None:
    out.identify(frame.get("responseId"))
    if candidates := as_objects(frame.get("candidates")):
        _read_candidate(candidates[0], out)
    if blocked := as_text(as_object(frame.get("promptFeedback")).get("blockReason")):
        out.finish(blocked, Finish.REFUSED)
    if usage := frame.get("usageMetadata"):
        read_usage(as_object(usage), out)
    if frame.get("error"):
        out.fail(frame)


def _read_candidate(candidate: Json, out: Reading) -> None:
    content = as_object(candidate.get("content"))
    for part in as_objects(content.get("parts")):
        out.say("reasoning" if part.get("thought") else "answer", part.get("text"))
        if call := as_object(part.get("functionCall")):
            out.call(call.get("name"), call.get("args"))
    if reason := candidate.get("finishReason"):
        out.finish(reason)


def read_usage(usage: Json, out: Reading) -> None:
    """Nearly every frame has the counts so far, and one may leave out a count that an earlier one gave."""
    counts = out.counts
    for key, name in COUNTS:
        count = as_count(usage[key]) if key in usage else None
        if count:
            counts[name] = count
        elif count is not None:
            counts.setdefault(name, count)
    answer = as_count(usage.get("candidatesTokenCount"))
    output = add_up(answer, counts.get("reasoning_tokens"))
    if output is not None and (answer or output >= counts.get("output_tokens", 0)):
        counts["output_tokens"] = output
