"""What a server's refusal means: what to tell the user, and whether the target should rest or stop."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

from ttft_tui.core import jsontext
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.net import causes
from ttft_tui.net.failures import DETAIL_CHARS, Failure, quote
from ttft_tui.wire.reading import error_message

LONGEST_REST_NS = UNITS["d"]
# For a rate limit that does not say how long it lasts.
USUAL_REST_NS = SECOND
MESSAGE_CHARS = 400
# Beside 503: Groq's for a tier with no room, and Anthropic's for overload.
BUSY_STATUSES = (HTTPStatus.SERVICE_UNAVAILABLE, 498, 529)
REST_IN_WORDS = re.compile(r"(?:try again in|retry after|retry in) ([\d.]{1,12}) ?(ms|s|seconds?)\b", re.IGNORECASE)
TOO_LONG = re.compile(r"context[ _](length|window|size)|prompt is too long|input token count", re.IGNORECASE)
UNKNOWN_MODEL = re.compile(
    r"(unknown|invalid|no such|not a valid) model|model.{0,120}(not found|not exist)", re.IGNORECASE
)


def parsed(body: bytes) -> Any:
    """A refusal's body as JSON, or else as the text that matters in it."""
    try:
        return jsontext.loads(body)
    except ValueError:
        text = body.decode("utf-8", "replace")
        title = re.search(r"<title>([^<]{0,200})</title>", text, re.IGNORECASE)
        return title[1] if title else text


def retry_after(headers: Mapping[str, str], body: bytes) -> int | None:
    asked_ns = _rest_as_a_number(headers, body)
    if asked_ns is None:
        asked_ns = _rest_as_a_date(headers)
    return None if asked_ns is None else min(asked_ns, LONGEST_REST_NS)


def _rest_as_a_number(headers: Mapping[str, str], body: bytes) -> int | None:
    candidates = [(headers.get("retry-after-ms", ""), MS), (headers.get("retry-after", ""), SECOND)]
    if gemini := re.search(rb'"retryDelay":\s*"([\d.]{1,12})s"', body):
        candidates.append((gemini[1].decode(), SECOND))
    if words := REST_IN_WORDS.search(body.decode("utf-8", "replace")):
        candidates.append((words[1], MS if words[2].lower() == "ms" else SECOND))
    for text, unit in candidates:
        if re.fullmatch(r"\d{1,12}(\.\d+)?", text.strip()):
            return round(float(text) * unit)
    return None


def _rest_as_a_date(headers: Mapping[str, str]) -> int | None:
    try:
        seconds = parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return max(0, round(seconds * SECOND))


def from_response(status: int, headers: Mapping[str, str], body: bytes, endpoint: Endpoint) -> Failure:
    target = endpoint.target
    is_redirect = HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST
    if is_redirect:
        location = quote(headers.get("location", "another address"), endpoint, DETAIL_CHARS)
        return Failure(f"HTTP {status}: {target.url} redirects to {location}. Use that address.", lasting=True)
    error = parsed(body)
    said = quote(error_message(error), endpoint, MESSAGE_CHARS).rstrip(".")
    said = said.removeprefix(f"{status} ")  # a gateway's error page repeats its code
    cause = f"HTTP {status}: {said}." if said else f"HTTP {status}."
    meant = _meant_status(status, causes.named_cause(error, said))
    return _failure(meant, cause, said, retry_after(headers, body), endpoint)


def from_event(error: Any, message: str, endpoint: Endpoint, has_tokens: bool) -> Failure:
    """An error in a response that began as a success. It means what the status that it stands for would.

    The response's own Retry-After is not read, as some servers send one with every success.
    """
    said = quote(message, endpoint, MESSAGE_CHARS)
    named = causes.named_cause(error, said)
    stated = causes.stated_status(error)
    status = named if stated is None else _meant_status(stated, named)
    if status is None:
        return Failure(said)
    asked_ns = retry_after({}, json.dumps(error).encode())
    failure = _failure(status, f"{said.rstrip('.')}.", said, asked_ns, endpoint)
    if failure.suspect and has_tokens:  # the request was accepted, so the fault is in what the model wrote
        return Failure(said)
    return failure


def _meant_status(status: int, named: int | None) -> int:
    """Providers send a bad key as 400, and an empty account as 400, 403 or 429. Gateways send most things as 500."""
    if _blames_us(status):
        could_be_anything = status in (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)
        misleads = could_be_anything and named in (causes.KEY, causes.CREDIT)
    else:
        misleads = status not in BUSY_STATUSES and named in (causes.RATE, causes.BUSY)
    return named if named and misleads else status


def _failure(status: int, cause: str, said: str, asked_ns: int | None, endpoint: Endpoint) -> Failure:
    if endpoint.tapped:
        return Failure(cause)
    if mend := _mend_if_lasting(status, said, endpoint.target):
        return Failure(f"{cause} {mend}", lasting=True)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        mend = "Send fewer at once, or slow down with --pause."
        return Failure(f"{cause} {mend}", rest_ns=USUAL_REST_NS if asked_ns is None else asked_ns, busy=True)
    is_busy = status in BUSY_STATUSES
    may_pass = is_busy or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT)
    is_about_the_request = _blames_us(status) and not may_pass
    if is_about_the_request and TOO_LONG.search(said):
        return Failure(f"{cause} Shorten the prompt or the conversation, or lower --max-tokens.", suspect=True)
    if is_about_the_request:
        return Failure(f"{cause} Check the prompt, --max-tokens, --reasoning and --body.", suspect=True)
    return Failure(f"{cause} The fault is the server's; try later.", rest_ns=asked_ns, busy=is_busy)


def _blames_us(status: int) -> bool:
    return status < HTTPStatus.INTERNAL_SERVER_ERROR


def _mend_if_lasting(status: int, said: str, target: Target) -> str | None:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        if target.key_command:
            return f"Check the key {target.key_origin}."
        return f"Check the key in {target.key_env}." if target.key_env else "No key was sent; name one with --key-env."
    if status == HTTPStatus.PAYMENT_REQUIRED:
        return "Check the account's credit."
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return "Put the proxy's user and password in its URL."
    model_is_unknown = _blames_us(status) and UNKNOWN_MODEL.search(said)
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED) or model_is_unknown:
        return f"Check the model '{target.model}' and the address {target.url}"
    return None
