"""A reply in each protocol, with the fields that real servers repeat around every token."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

# Stands for a token's text in a frame, so that the frame is rendered once for a whole reply.
TEXT = "@TEXT@"


class Facts(NamedTuple):
    id: str
    model: str
    input_tokens: int
    output_tokens: int
    capped: bool


class Script(NamedTuple):
    """`reasoning` and `answer` hold TEXT."""

    opening: bytes
    reasoning: bytes
    answer: bytes
    closing: bytes


def _data(payload: Any, end: str = "\n\n") -> bytes:
    return f"data: {json.dumps(payload)}{end}".encode()


def _event(kind: str, **fields: Any) -> bytes:
    return f"event: {kind}\n".encode() + _data({"type": kind, **fields})


def chat(facts: Facts) -> Script:
    base = {"id": facts.id, "object": "chat.completion.chunk", "created": 1_780_000_000, "model": facts.model}

    def delta(finish: str | None = None, **fields: str) -> bytes:
        return _data(base | {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]})

    usage = {
        "prompt_tokens": facts.input_tokens,
        "completion_tokens": facts.output_tokens,
        "total_tokens": facts.input_tokens + facts.output_tokens,
    }
    finish = delta("length" if facts.capped else "stop")
    return Script(
        opening=delta(role="assistant", content=""),
        reasoning=delta(reasoning_content=TEXT),
        answer=delta(content=TEXT),
        closing=finish + _data(base | {"choices": [], "usage": usage}) + b"data: [DONE]\n\n",
    )


def responses(facts: Facts) -> Script:
    place = {"sequence_number": 1, "item_id": f"msg_{facts.id}", "output_index": 0, "content_index": 0}
    usage = {"input_tokens": facts.input_tokens, "output_tokens": facts.output_tokens}
    return Script(
        opening=_event("response.created", response={"id": facts.id, "model": facts.model}),
        reasoning=_event("response.reasoning_text.delta", **place, delta=TEXT),
        answer=_event("response.output_text.delta", **place, delta=TEXT, logprobs=[]),
        closing=_event("response.completed", response={"id": facts.id, "usage": usage}),
    )


def anthropic(facts: Facts) -> Script:
    message = {"id": facts.id, "model": facts.model, "content": [], "usage": {"input_tokens": facts.input_tokens}}
    reason = {"stop_reason": "max_tokens" if facts.capped else "end_turn"}
    totals = _event("message_delta", delta=reason, usage={"output_tokens": facts.output_tokens})
    return Script(
        opening=_event("message_start", message=message),
        reasoning=_event("content_block_delta", index=0, delta={"type": "thinking_delta", "thinking": TEXT}),
        answer=_event("content_block_delta", index=0, delta={"type": "text_delta", "text": TEXT}),
        closing=totals + _event("message_stop"),
    )


def gemini(facts: Facts) -> Script:
    usage = {"promptTokenCount": facts.input_tokens, "candidatesTokenCount": facts.output_tokens}

    def candidate(part: dict[str, Any], **more: str) -> bytes:
        candidates = [{"content": {"parts": [part], "role": "model"}, "index": 0, **more}]
        frame = {"candidates": candidates, "usageMetadata": usage, "modelVersion": facts.model, "responseId": facts.id}
        return _data(frame, end="\r\n\r\n")

    return Script(
        opening=b"",
        reasoning=candidate({"text": TEXT, "thought": True}),
        answer=candidate({"text": TEXT}),
        closing=candidate({"text": ""}, finishReason="MAX_TOKENS" if facts.capped else "STOP"),
    )


def ollama(facts: Facts) -> Script:
    def line(message: dict[str, str], **more: Any) -> bytes:
        fields = {"model": facts.model, "created_at": "2026-05-28T20:26:40.123456789Z"}
        fields |= {"message": {"role": "assistant", "content": "", **message}, "done": False, **more}
        return json.dumps(fields).encode() + b"\n"

    counts = {"prompt_eval_count": facts.input_tokens, "eval_count": facts.output_tokens}
    return Script(
        opening=b"",
        reasoning=line({"thinking": TEXT}),
        answer=line({"content": TEXT}),
        closing=line({}, done=True, done_reason="length" if facts.capped else "stop", **counts),
    )


# By a part of the request's path.
PROTOCOLS: dict[str, Callable[[Facts], Script]] = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    ":streamGenerateContent": gemini,
    "/chat": ollama,
}


def script_for(path: str, facts: Facts) -> Script:
    return next(write(facts) for route, write in PROTOCOLS.items() if route in path)
