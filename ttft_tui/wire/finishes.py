"""Why a model stopped, in the words of every protocol. Gateways pass on each other's words, so there is one table."""

import re
from enum import Enum, auto


class Finish(Enum):
    GOOD = auto()
    CAPPED = auto()
    REFUSED = auto()
    BROKEN = auto()  # the server gave up on the reply
    UNKNOWN = auto()


# In lower case.
REASONS = {
    Finish.GOOD: (
        "stop",
        "stop_sequence",
        "end_turn",
        "eos",
        "eos_token",
        "complete",
        "completed",
        "tool_call",
        "tool_calls",
        "tool_use",
        "function_call",
        "pause_turn",
    ),
    Finish.CAPPED: (
        "length",
        "model_length",
        "max_tokens",
        "max_output_tokens",
        "model_context_window_exceeded",
    ),
    Finish.REFUSED: (
        "content_filter",
        "content_filtered",
        "refusal",
        "sensitive",
        "guardrail_intervened",
        "error_toxic",
        "safety",
        "recitation",
        "blocklist",
        "prohibited_content",
        "spii",
        "language",
        "image_safety",
        "image_prohibited_content",
        "image_recitation",
    ),
    Finish.BROKEN: (
        "unexpected_tool_call",
        "too_many_tool_calls",
        "missing_thought_signature",
    ),
}
# Any other reason with one of these in it is broken too: `abort`, `network_error`, `MALFORMED_RESPONSE` and the like.
_SOUNDS_BROKEN = re.compile(r"error|abort|fail|cancel|malformed|time_?out|interrupt|insufficient|overload")
# What some servers put in every frame but the last.
NOT_YET = ("", "null", "none", "finish_reason_unspecified")

_FINISHES = {reason: finish for finish, reasons in REASONS.items() for reason in reasons}


def finish_of(reason: str) -> Finish | None:
    """None if the model has not stopped."""
    reason = reason.lower()
    if reason in NOT_YET:
        return None
    if reason in _FINISHES:
        return _FINISHES[reason]
    return Finish.BROKEN if _SOUNDS_BROKEN.search(reason) else Finish.UNKNOWN
