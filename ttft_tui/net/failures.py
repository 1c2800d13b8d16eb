"""What went wrong with a request, as one line that names the cause and the mend."""

import re
import socket
import ssl
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from ttft_tui.core import jsontext
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import shorten, well_formed
from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.wire.reading import error_message

LONGEST_REST_NS = UNITS["d"]
# For a rate limit that does not say how long it lasts.
USUAL_REST_NS = SECOND
MESSAGE_CHARS = 400
DETAIL_CHARS = 200
UNKNOWN_MODEL = re.compile(
    r"(unknown|invalid|no such|not a valid) model|model.{0,120}(not found|not exist)", re.IGNORECASE
)


class Failure(NamedTuple):
    """`lasting` would happen again whatever we sent. `suspect` may be this one prompt's fault.

    A server that is `busy` is overloaded, limiting our rate or still loading, and recovers if it is left alone.
    """

    message: str
    lasting: bool = False
    suspect: bool = False
    rest_ns: int | None = None
    busy: bool = False


def quote(text: str, endpoint: Endpoint, most: int = 600) -> str:
    """A server's words. Keys go first, so that cutting the text cannot leave half of one."""
    return shorten(scrub(well_formed(text), endpoint.secrets).strip(), most)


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


def from_exception(error: BaseException, endpoint: Endpoint, sent: bool) -> Failure:
    target = endpoint.target
    host = urlsplit(target.url).netloc
    hop = f"the proxy {urlsplit(target.proxy).netloc}" if target.proxy else host
    words = getattr(error, "strerror", None) or str(error) or type(error).__name__
    detail = quote(words, endpoint, DETAIL_CHARS).rstrip(".")
    if isinstance(error, ssl.SSLCertVerificationError):
        return _untrusted(host, error.verify_message.rstrip("."))
    if sent:
        return Failure(f"The connection to {hop} broke ({detail}). Check the server and any gateway before it.")
    if isinstance(error, ssl.SSLError):
        reason = (getattr(error, "reason", None) or detail).lower().replace("_", " ")
        return Failure(f"TLS with {host} failed ({reason}). If it serves plain HTTP, use http://.", lasting=True)
    if isinstance(error, httpx.ProxyError):
        return Failure(f"The proxy {target.proxy} refused: {detail}. Check it, or set NO_PROXY.", lasting=True)
    if isinstance(error, socket.gaierror):
        return Failure(f"Cannot find {hop} ({detail}). Check its spelling and the network.", lasting=True)
    if isinstance(error, ConnectionRefusedError):
        return Failure(f"Nothing is listening at {hop}. Start the server, or check the address.", lasting=True)
    return Failure(f"Cannot connect to {hop} ({detail}). Check the address and the network.", suspect=True)


def _untrusted(host: str, reason: str) -> Failure:
    if "mismatch" in reason:
        mend = "Use the host name that it was issued for."
    elif "expired" in reason or "not yet valid" in reason:
        mend = "Renew it, or check this machine's date."
    else:
        mend = "For a private CA, set SSL_CERT_FILE or the target's ca_file."
    return Failure(f"TLS: the certificate of {host} is not trusted ({reason}). {mend}", lasting=True)
