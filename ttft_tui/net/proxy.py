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
    is_named_so = host == "localhost" or host.endswith(".localhost")
    return is_named_so or _within(host, "127.0.0.0/8") or _within(host, "::1")


def _is_http_address(proxy: str) -> bool:
    try:
        parts = urlsplit(proxy)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if is_loopback(host):
        return None
    import urllib.request  # it loads all of http and email, which a run on this machine never needs

    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return None
    exempt_networks = proxies.get("no", "").split(",")
    if any(_within(host, network) for network in exempt_networks):
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not _is_http_address(proxy):
        raise UsageError(
            f"The proxy {public_url(proxy)} is not an HTTP proxy's address. "
            f"Set {parts.scheme.upper()}_PROXY to one, or add {host} to NO_PROXY."
        )
    return proxy
