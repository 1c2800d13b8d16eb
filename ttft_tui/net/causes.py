"""The cause behind an error, told from its codes and its words, for where a status is missing or misleads."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from ttft_tui.wire.complaints import CODE_KEYS

KEY = HTTPStatus.UNAUTHORIZED
CREDIT = HTTPStatus.PAYMENT_REQUIRED
RATE = HTTPStatus.TOO_MANY_REQUESTS
BUSY = HTTPStatus.SERVICE_UNAVAILABLE
MODEL = HTTPStatus.NOT_FOUND
REQUEST = HTTPStatus.BAD_REQUEST

# Each cause goes by the status that usually tells of it. An error may have several codes, and the earlier cause wins.
CODES = {
    CREDIT: (
        "insufficient_quota",
        "insufficient_balance",
        "exceeded_current_quota_error",  # Moonshot
        "billing_error",
        "billing_hard_limit_reached",
        "billing_not_active",
        "budget_exceeded",  # LiteLLM
        "arrearage",  # Alibaba
        "1113",  # Z.ai
    ),
    KEY: ("api_key_invalid", "invalid_api_key", "invalidapikey", "authentication_error", "unauthenticated"),
    RATE: (
        "rate_limit_error",
        "rate_limit_exceeded",
        "rate_limit_reached_error",
        "resource_exhausted",
        "too_many_requests",
        "throttling",
        "throttlingexception",
        "1302",  # Z.ai
    ),
    BUSY: (
        "overloaded_error",
        "engine_overloaded_error",
        "server_is_overloaded",
        "slow_down",
        "unavailable",
        "unavailable_error",
        "service_unavailable",
        "serviceunavailableexception",
        "insufficient_system_resource",  # DeepSeek's finish reason
    ),
    MODEL: ("model_not_found",),
    REQUEST: ("invalid_request_error", "invalid_argument", "invalidparameter", "context_length_exceeded"),
}
# Not "quota" or "billing": Gemini uses both words for a limit that lifts within the minute.
WORDS = {
    CREDIT: r"credit balance is too low|insufficient (account )?(balance|credits?)|credits are depleted"
    r"|used all available credits|reached your specified .{0,20}usage limits",
    KEY: r"api key (not valid|expired)|(incorrect|invalid) api key",
    RATE: r"rate[ _-]?limit|too many requests",
    BUSY: r"overloaded|server (is )?busy|(?<!error )loading model|model .{0,80}is (currently |still )?loading",
}
# Further on, a message may be quoting the prompt.
TELLING_CHARS = 200
NAMING_KEYS = (*CODE_KEYS, "type", "reason")
HOLDING_KEYS = ("error", "errors", "details")
_ERROR_STATUS = re.compile(r"[45][0-9][0-9]")


def codes_in(error: Any) -> Iterator[str]:
    """In lower case, from the outside in."""
    if isinstance(error, list):
        for item in error:
            yield from codes_in(item)
    elif isinstance(error, dict):
        for key in NAMING_KEYS:
            if isinstance(error.get(key), int | str):
                yield str(error[key]).lower()
        for key in HOLDING_KEYS:
            yield from codes_in(error.get(key))


def named_cause(error: Any, said: str) -> int | None:
    codes = set(codes_in(error))
    start = said[:TELLING_CHARS].lower()
    for cause, names in CODES.items():
        is_in_words = cause in WORDS and re.search(WORDS[cause], start)
        if is_in_words or not codes.isdisjoint(names):
            return cause
    return None


def stated_status(error: Any) -> int | None:
    """The HTTP status that an error in a stream gives as its code."""
    return next((int(code) for code in codes_in(error) if _ERROR_STATUS.fullmatch(code)), None)
