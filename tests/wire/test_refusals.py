"""What a refusal means for the target, whether it comes as a status or as an event in a stream."""

import json

import pytest

from tests.endpoint import delta, sse
from tests.wire.exchange import exchange
from ttft_tui.core.units import MS, SECOND

KEY = "Check the key in MY_KEY."
CREDIT = "Check the account's credit."
GEMINI_LIMIT = "You exceeded your current quota, please check your plan and billing details."


def refused(status, error):
    return exchange(json.dumps({"error": error}).encode(), status=status).failure


def in_a_stream(error, *before, **options):
    return exchange(sse(*before, {"error": error}), **options).failure


@pytest.mark.parametrize(
    ("status", "error", "mend"),
    [
        (400, {"code": 400, "message": "No", "details": [{"reason": "API_KEY_INVALID"}]}, KEY),
        (400, "Incorrect API key provided", KEY),
        (401, {"type": "authentication_error", "message": "No"}, KEY),
        (400, {"type": "invalid_request_error", "message": "Your credit balance is too low to go on"}, CREDIT),
        (402, {"code": 402, "message": "No"}, CREDIT),
        (403, "Your team has used all available credits", CREDIT),
        (429, {"code": "1113", "type": "rate_limit_error", "message": "欠费"}, CREDIT),
        (429, {"type": "exceeded_current_quota_error", "message": "No"}, CREDIT),
        (429, {"code": "insufficient_quota", "message": "No"}, CREDIT),
    ],
)
def test_a_bad_key_or_an_empty_account_is_named_and_lasts(status, error, mend):
    for failure in (refused(status, error), in_a_stream(error)):
        assert (failure.message.endswith(mend), failure.lasting, failure.busy) == (True, True, False)


@pytest.mark.parametrize(
    ("status", "error", "rest_ns"),
    [
        (429, {"code": 429, "message": "No"}, SECOND),
        (429, {"type": "rate_limit_error", "message": "No"}, SECOND),
        (429, {"code": "rate_limit_exceeded", "message": "Please try again in 250ms."}, 250 * MS),
        (429, {"status": "RESOURCE_EXHAUSTED", "message": GEMINI_LIMIT, "details": [{"retryDelay": "9s"}]}, 9 * SECOND),
        (500, {"message": "RateLimitError from upstream"}, SECOND),
        (503, {"code": 503, "message": "No"}, None),
        (500, "llm server loading model", None),
        (529, {"type": "overloaded_error", "message": "No"}, None),
    ],
)
def test_a_rate_limit_an_overload_or_a_loading_model_is_busy(status, error, rest_ns):
    for failure in (refused(status, error), in_a_stream(error), in_a_stream(error, delta(content="So"))):
        assert (failure.busy, failure.lasting, failure.suspect, failure.rest_ns) == (True, False, False, rest_ns)


@pytest.mark.parametrize("message", ["error loading model: bad file", "Something broke"])
def test_any_other_fault_of_the_server_s_is_not_busy(message):
    for failure in (refused(500, message), in_a_stream(message)):
        assert (failure.busy, failure.lasting, failure.suspect) == (False, False, False)


def test_a_model_that_stops_for_want_of_room_is_busy():
    assert exchange(sse(delta(content="So"), delta("insufficient_system_resource"))).failure.busy


def test_a_prompt_quoted_in_a_refusal_names_no_cause():
    message = "Unknown field. " * 20 + "Input: 'Why does my bank say insufficient balance?'"
    assert refused(400, {"message": message}).suspect


def test_a_request_is_not_suspect_once_it_was_being_answered():
    error = {"code": 400, "message": "The tool call is not valid"}
    assert (in_a_stream(error).suspect, in_a_stream(error, delta(content="So")).suspect) == (True, False)


def test_the_retry_after_of_a_success_is_not_obeyed():
    assert in_a_stream({"code": 429, "message": "No"}, headers={"retry-after": "60"}).rest_ns == SECOND
