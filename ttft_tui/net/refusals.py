"""What a server's refusal means: what to tell the user, and whether the target should rest or stop."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from ttft_tui.core import jsontext
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.net.failures import DETAIL_CHARS, Failure, quote
from ttft_tui.wire.reading import error_message

LONGEST_REST_NS = UNITS["d"]
# For a rate limit that does not say how long it lasts.
USUAL_REST_NS = SECOND
MESSAGE_CHARS = 400
UNKNOWN_MODEL = re.compile(
    r"(unknown|invalid|no such|not a valid) model|model.{0,120}(not found|not exist)", re.IGNORECASE
)


def _said(body: bytes) -> str:
    try:
        return error_message(jsontext.loads(body))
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
    said = quote(_said(body), endpoint, MESSAGE_CHARS).rstrip(".")
    said = said.removeprefix(f"{status} ")  # a gateway's error page repeats its code
    cause = f"HTTP {status}: {said}." if said else f"HTTP {status}."
    if mend := _mend_if_lasting(status, said, body, target):
        return Failure(f"{cause} {mend}", lasting=True)
    rest_ns = retry_after(headers, body)
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        mend = "Slow down with --pause or a lower --concurrency."
        return Failure(f"{cause} {mend}", rest_ns=USUAL_REST_NS if rest_ns is None else rest_ns)
    may_pass = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT)
    if _blames_us(status) and not may_pass:
        return Failure(f"{cause} Check the prompt, --max-tokens, --reasoning and --body.", suspect=True)
    return Failure(f"{cause} The fault is the server's; try later.", rest_ns=rest_ns)


def _blames_us(status: int) -> bool:
    return status < HTTPStatus.INTERNAL_SERVER_ERROR


def _mend_if_lasting(status: int, said: str, body: bytes, target: Target) -> str | None:
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return f"Check the key in {target.key_env}." if target.key_env else "No key was sent; name one with --key-env."
    quota_is_spent = status == HTTPStatus.TOO_MANY_REQUESTS and b"insufficient_quota" in body
    if status == HTTPStatus.PAYMENT_REQUIRED or quota_is_spent:
        return "Check the account's credit."
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        return "Put the proxy's user and password in its URL."
    model_is_unknown = _blames_us(status) and UNKNOWN_MODEL.search(said)
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED) or model_is_unknown:
        return f"Check the model '{target.model}' and the address {target.url}"
    return None
