"""What went wrong with a request, as one line that names the cause and the mend."""

import socket
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from ttft_tui.core.plan import Endpoint
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import shorten, well_formed

QUOTE_CHARS = 600
DETAIL_CHARS = 200


class Failure(NamedTuple):
    """`lasting` would happen again whatever we sent. `suspect` may be this one prompt's fault.

    A server that is `busy` is overloaded, limiting our rate or still loading, and recovers if it is left alone.
    """

    message: str
    lasting: bool = False
    suspect: bool = False
    rest_ns: int | None = None
    busy: bool = False


def quote(text: str, endpoint: Endpoint, most: int = QUOTE_CHARS) -> str:
    """A server's words. Keys go first, so that cutting the text cannot leave half of one."""
    return shorten(scrub(well_formed(text), endpoint.secrets).strip(), most)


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
