"""How a request ended, from the words that logs use for it."""

import re
from typing import get_args

from ttft_tui.core.record import Record, Status
from ttft_tui.figures import metrics

FINE = {"ok", "success", "successful", "succeeded", "completed", "done", "true", "stop", "length"}
# Our own words, which an export of ours has, are taken as they are.
TAKEN_AS_GIVEN: dict[str, Status] = {
    "cancelled": "cancelled",
    "timeout": "timeout",
    "truncated": "truncated",
    "empty": "empty",
}
# An error column may be a yes or a no.
NO_ERROR = ("false", "0")
ERROR_CHARS = 600
_TIMED_OUT = re.compile("timeout|timed out", re.IGNORECASE)


def _status(word: str, error: str, had_token: bool) -> Status:
    if word in TAKEN_AS_GIVEN:
        return TAKEN_AS_GIVEN[word]
    word_is_bad = word != "" and word not in FINE
    if error or word_is_bad:
        return "timeout" if _TIMED_OUT.search(f"{word} {error}") else "error"
    return "ok" if had_token else "empty"


def _end_without_token(record: Record) -> None:
    """With no token, the log's total time is how long the request waited."""
    if record.last_token_ns:
        record.end_ns = record.last_token_ns
    record.last_token_ns = None
    if record.status == "timeout" and not record.end_ns:
        record.status = "error"  # with no time waited, it cannot enter the percentiles


def settle_status(record: Record, status: str, error: str) -> None:
    """Sets the status from a log's own word or HTTP code for it, its error text and whether a token came."""
    # A spreadsheet writes 200 as 200.0.
    word = status.lower().replace("canceled", "cancelled").removesuffix(".0")
    is_http_code = word.isdigit() and len(word) == 3
    if is_http_code:
        record.http_status = int(word)
        if word.startswith("2"):
            word = "ok"
    if error.lower() in NO_ERROR:
        error = ""

    had_token = record.first_token_ns is not None
    record.status = _status(word, error, had_token)
    if not had_token:
        _end_without_token(record)
    if not metrics.failed(record):
        return

    if error:
        record.error = error[:ERROR_CHARS]
    elif status and word not in get_args(Status):
        record.error = status
    else:
        record.error = f"Logged as {record.status}."
