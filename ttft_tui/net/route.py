"""The way to an endpoint: whom to connect to, and the bytes that ask. httpx spells the URL and the headers."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import httpx

from ttft_tui.core.plan import Endpoint
from ttft_tui.core.secrets import basic_credentials, public_url

DEFAULT_HEADERS = {
    "Accept": "*/*",
    "Connection": "keep-alive",
    "Accept-Encoding": "gzip, deflate",
    "Content-Type": "application/json",
    "User-Agent": "ttft-tui",
}
Header = tuple[bytes, bytes]


class Hop(NamedTuple):
    host: str
    port: int
    secure: bool

    @classmethod
    def of(cls, url: httpx.URL) -> "Hop":
        secure = url.scheme == "https"
        usual_port = 443 if secure else 80
        return cls(url.raw_host.decode("ascii"), url.port or usual_port, secure)

    @property
    def authority(self) -> bytes:
        is_ipv6 = ":" in self.host
        host = f"[{self.host}]" if is_ipv6 else self.host
        return f"{host}:{self.port}".encode()


class Route(NamedTuple):
    """`first` is the server or its proxy. A `tunnel` is the request that makes the proxy connect us to `server`.

    A request that goes to a proxy itself has `whole_address` before its path, and the proxy's `login`.
    """

    first: Hop
    server: Hop
    tunnel: bytes | None
    request_start: bytes
    asks_to_close: bool
    whole_address: bytes = b""
    login: tuple[Header, ...] = ()

    def request(self, body: bytes) -> bytes:
        return b"%sContent-Length: %d\r\n\r\n%s" % (self.request_start, len(body), body)


def header_lines(headers: Iterable[Header]) -> bytes:
    return b"".join([b"%s: %s\r\n" % header for header in headers])


def _head(method: bytes, target: bytes, headers: Iterable[Header]) -> bytes:
    """Without the blank line that ends it."""
    return b"%s %s HTTP/1.1\r\n%s" % (method, target, header_lines(headers))


def route_to(endpoint: Endpoint) -> Route:
    """Raises httpx.InvalidURL or UnicodeError."""
    return _route(endpoint.url, tuple(endpoint.headers.items()), endpoint.proxy)


@cache
def _route(address: str, own_headers: tuple[tuple[str, str], ...], proxy: str | None) -> Route:
    url = httpx.URL(address)
    server = Hop.of(url)
    headers = httpx.Headers({"Host": url.netloc.decode("ascii"), **DEFAULT_HEADERS})
    headers.update(dict(own_headers))
    asks_to_close = "close" in headers["connection"].lower()
    request_start = _head(b"POST", url.raw_path, headers.raw)
    direct = Route(first=server, server=server, tunnel=None, request_start=request_start, asks_to_close=asks_to_close)
    if not proxy:
        return direct

    first = Hop.of(httpx.URL(public_url(proxy)))
    credentials = basic_credentials(proxy)
    login = [(b"Proxy-Authorization", credentials.encode())] if credentials else []
    if server.secure:
        tunnel = _head(b"CONNECT", server.authority, [(b"Host", server.authority), (b"Accept", b"*/*"), *login])
        return direct._replace(first=first, tunnel=tunnel + b"\r\n")

    # A plain request goes to the proxy itself, with the whole address.
    if "proxy-authorization" in headers:
        login = []
    whole_address = b"http://" + url.netloc
    request_start = _head(b"POST", whole_address + url.raw_path, [*headers.raw, *login])
    return direct._replace(first=first, request_start=request_start, whole_address=whole_address, login=tuple(login))
