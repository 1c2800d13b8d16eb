"""What went wrong with a request, as one line that names the cause and the mend."""

import re
import socket
import ssl
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import urlsplit

import httpcore

from ttft_tui.core import jsontext
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import shorten, well_formed
from ttft_tui.core.units import MS, SECOND
from ttft_tui.wire.reading import error_message

LONGEST_REST_NS = 86400 * SECOND


class Failure(NamedTuple):
    """`lasting` would happen again whatever we sent. `suspect` may be this one prompt's fault."""

    message: str
    lasting: bool = False
    suspect: bool = False
    rest_ns: int | None = None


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
    gemini = re.search(rb'"retryDelay":\s*"([\d.]{1,12})s"', body)
    for text, unit in (
        (headers.get("retry-after-ms", ""), MS),
        (headers.get("retry-after", ""), SECOND),
        (gemini[1].decode() if gemini else "", SECOND),
    ):
        if re.fullmatch(r"\d{1,12}(\.\d+)?", text.strip()):
            return min(round(float(text) * unit), LONGEST_REST_NS)
    try:
        seconds = parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
    return min(max(0, round(seconds * SECOND)), LONGEST_REST_NS)


def from_response(status: int, headers: Mapping[str, str], body: bytes, endpoint: Endpoint) -> Failure:
    target = endpoint.target
    said = quote(_said(body), endpoint, 400).rstrip(".")
    said = said.removeprefix(f"{status} ")  # a gateway's error page repeats its code
    cause = f"HTTP {status}: {said}." if said else f"HTTP {status}."
    if 300 <= status < 400:
        location = quote(headers.get("location", "another address"), endpoint, 200)
        return Failure(f"HTTP {status}: {target.url} redirects to {location}. Use that address.", lasting=True)
    if status in (401, 403):
        mend = f"Check the key in {target.key_env}." if target.key_env else "No key was sent; name one with --key-env."
        return Failure(f"{cause} {mend}", lasting=True)
    if status == 402 or (status == 429 and b"insufficient_quota" in body):
        return Failure(f"{cause} Check the account's credit.", lasting=True)
    if status == 407:
        return Failure(f"{cause} Put the proxy's user and password in its URL.", lasting=True)
    unknown = r"(unknown|invalid|no such|not a valid) model|model.{0,120}(not found|not exist)"
    if status in (404, 405) or (status < 500 and re.search(unknown, said, re.IGNORECASE)):
        return Failure(f"{cause} Check the model '{target.model}' and the address {target.url}", lasting=True)
    rest_ns = retry_after(headers, body)
    if status == 429:
        mend = "Slow down with --pause or a lower --concurrency."
        return Failure(f"{cause} {mend}", rest_ns=SECOND if rest_ns is None else rest_ns)
    if status < 500 and status not in (408, 409):
        return Failure(f"{cause} Check the prompt, --max-tokens, --reasoning and --body.", suspect=True)
    return Failure(f"{cause} The fault is the server's; try later.", rest_ns=rest_ns)


def from_exception(error: BaseException, endpoint: Endpoint, sent: bool) -> Failure:
    target = endpoint.target
    host = urlsplit(target.url).netloc
    hop = f"the proxy {urlsplit(target.proxy).netloc}" if target.proxy else host
    detail = quote(getattr(error, "strerror", None) or str(error) or type(error).__name__, endpoint, 200)
    detail = detail.rstrip(".")
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = error.verify_message.rstrip(".")
        if "mismatch" in reason:
            mend = "Use the host name that it was issued for."
        elif "expired" in reason or "not yet valid" in reason:
            mend = "Renew it, or check this machine's date."
        else:
            mend = "For a private CA, set SSL_CERT_FILE or the target's ca_file."
        return Failure(f"TLS: the certificate of {host} is not trusted ({reason}). {mend}", lasting=True)
    if sent:
        return Failure(f"The connection to {hop} broke ({detail}). Check the server and any gateway before it.")
    if isinstance(error, ssl.SSLError):
        reason = (getattr(error, "reason", None) or detail).lower().replace("_", " ")
        return Failure(f"TLS with {host} failed ({reason}). If it serves plain HTTP, use http://.", lasting=True)
    if isinstance(error, httpcore.ProxyError):
        return Failure(f"The proxy {target.proxy} refused: {detail}. Check it, or set NO_PROXY.", lasting=True)
    if isinstance(error, socket.gaierror):
        return Failure(f"Cannot find {hop} ({detail}). Check its spelling and the network.", lasting=True)
    if isinstance(error, ConnectionRefusedError):
        return Failure(f"Nothing is listening at {hop}. Start the server, or check the address.", lasting=True)
    return Failure(f"Cannot connect to {hop} ({detail}). Check the address and the network.", suspect=True)
