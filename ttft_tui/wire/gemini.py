"""The replies of Gemini's streamGenerateContent."""

from ttft_tui.core.jsontext import Json, add_up, as_count, as_object, as_objects, as_text
from ttft_tui.wire.reading import Reading

CAPPED = ("MAX_TOKENS",)
REFUSED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE")


def read(frame: Json, out: Reading) -> None:
    if not out.response_id:
        out.identify(frame.get("responseId"))
    if candidates := as_objects(frame.get("candidates")):
        _read_candidate(candidates[0], out)
    if feedback := frame.get("promptFeedback"):
        blocked = as_text(as_object(feedback).get("blockReason"))
        out.finish(blocked, capped=(), refused=(blocked,))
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
        out.finish(reason, CAPPED, REFUSED)


def read_usage(usage: Json, out: Reading) -> None:
    answer = as_count(usage.get("candidatesTokenCount"))
    thoughts = as_count(usage.get("thoughtsTokenCount"))
    out.count(
        input_tokens=as_count(usage.get("promptTokenCount")),
        output_tokens=add_up(answer, thoughts),
        reasoning_tokens=thoughts,
        cached_tokens=as_count(usage.get("cachedContentTokenCount")),
    )
