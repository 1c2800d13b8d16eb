"""Which proxy the environment names for an address."""

import ipaddress
from urllib.parse import urlsplit

from ttft_tui.core.errors import UsageError
from ttft_tui.core.secrets import public_url


def _within(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(" []"), strict=False)
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    return f".{host}".endswith(".localhost") or _within(host, "127.0.0.0/8") or _within(host, "::1")


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if is_loopback(host):
        return None
    import urllib.request

    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    if any(_within(host, entry) for entry in proxies.get("no", "").split(",")):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    try:
        chosen = urlsplit(proxy)
        usable = chosen.scheme in ("http", "https") and chosen.hostname and chosen.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError(
            f"The proxy {public_url(proxy)} is not an HTTP proxy's address. "
            f"Set {parts.scheme.upper()}_PROXY to one, or add {host} to NO_PROXY."
        )
    return proxy
