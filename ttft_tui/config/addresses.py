"""Where a target's requests go: its own URL, the one in its provider's variable, or the provider's usual one."""

import ipaddress
import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from ttft_tui.config import api_keys, grammar
from ttft_tui.config.schema import Provider, TargetEntry
from ttft_tui.core.errors import UsageError
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.options import Strings
from ttft_tui.core.record import STARTED_BY_US
from ttft_tui.wire.protocols import PROTOCOLS, address

# OpenAI's SDK takes these as they stand, and adds no version even to a bare host.
WHOLE_BASES = ("OPENAI_BASE_URL", "AWS_BEDROCK_BASE_URL")
# Ollama's own client takes this name to mean its hosted service, over HTTPS.
HOSTED_OLLAMA = "ollama.com"
# The same variable tells a server where to listen. Each address that means "everywhere" is reached on loopback.
LISTEN_EVERYWHERE = {"//0.0.0.0": "//127.0.0.1", "//[::]": "//[::1]"}
# Vertex AI's hosts for more than one region do not follow the pattern of the others.
IRREGULAR_HOSTS = {
    "//global-aiplatform.googleapis.com": "//aiplatform.googleapis.com",
    "//us-aiplatform.googleapis.com": "//aiplatform.us.rep.googleapis.com",
    "//eu-aiplatform.googleapis.com": "//aiplatform.eu.rep.googleapis.com",
}
# A region becomes part of a host name, so it may hold nothing that would make that another host.
SPELLINGS = {"region": re.compile(r"[a-z0-9-]+"), "project": re.compile(r"\w[\w.:-]*", re.ASCII)}
VERTEX_PLACE = re.compile(r"/projects/(?P<project>[^/?]+)/locations/(?P<region>[^/?]+)[^?]*")
VERTEX_PUBLISHER = re.compile(r"/publishers/([^/]+)/")
DEFAULT_PORTS = {"http": 80, "https": 443}


class UnsetError(UsageError):
    """A part of the address is missing, and `variable` would give it."""

    def __init__(self, message: str, variable: str | None) -> None:
        super().__init__(message)
        self.variable = variable


class Address(NamedTuple):
    """Only `base` keeps a user and password. `variable` is the one that gave it, if any did."""

    base: str
    request: str
    models: str | None
    variable: str | None


def origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or DEFAULT_PORTS.get(parts.scheme)


def same_origin(url: str, other: str) -> bool:
    try:
        return origin(url) == origin(other)
    except ValueError:  # what is no URL is nobody's address
        return False


def _is_ipv6(text: str) -> bool:
    try:
        return ipaddress.ip_address(text).version == 6
    except ValueError:
        return False


def _completed(partial: str, usual_url: str) -> str:
    """A URL from a bare host or port, and perhaps a path, as OLLAMA_HOST may hold."""
    usual = urlsplit(usual_url)
    host, slash, path = partial.partition("/")
    if host == HOSTED_OLLAMA:
        return f"https://{partial}"
    if _is_ipv6(host):
        host = f"[{host}]"
    has_port = re.search(r":\d+$", host)
    if usual.port and not has_port:
        host = f"{host}:{usual.port}"
    if host.startswith(":"):
        host = f"{usual.hostname}{host}"
    return f"{usual.scheme}://{host}{slash}{path}"


def read_url(written: str, provider: Provider) -> str:
    """The URL that a value of the provider's variable stands for. It may be no valid one."""
    url = written.strip().strip("\"'").strip()  # Windows' `set` keeps the quotes
    if url and "://" not in url and provider.url:
        url = _completed(url, provider.url)
    for listening, reachable in LISTEN_EVERYWHERE.items():
        url = url.replace(listening, reachable)
    return url


def _mend_for_unset(variable: str) -> str:
    if api_keys.in_dotenv(variable):
        return f"export {variable}, as ./.env supplies only keys"
    return f"set {variable}"


def _part(label: str, what: str, configured: str | None, variables: Strings) -> str:
    """The region or the project, from the first of its variables that is set."""
    names = listed(variables)
    found = [(name, os.environ.get(name, "").strip()) for name in names]
    found.append((f"the provider's {what}", configured or ""))
    for source, value in found:
        if not value:
            continue
        if not SPELLINGS[what].fullmatch(value):
            raise UsageError(f"Target '{label}': {source} is not the name of a {what}. Correct it.")
        return value
    variable = names[0] if names else None
    also = f", or {_mend_for_unset(variable)}" if variable else ""
    raise UnsetError(f"Target '{label}' needs a {what}. Give its provider one in the config{also}.", variable)


def _filled(template: str, label: str, provider: Provider) -> str:
    if "{region}" in template:
        template = template.replace("{region}", _part(label, "region", provider.region, provider.region_env))
    if "{project}" in template:
        template = template.replace("{project}", _part(label, "project", provider.project, provider.project_env))
    return template


def _usual_url(label: str, provider: Provider) -> str:
    if not provider.url:
        also = f", or {_mend_for_unset(provider.url_env)}" if provider.url_env else ""
        raise UnsetError(f"Target '{label}' needs a URL. Add @https://HOST to it{also}.", provider.url_env)
    url = _filled(provider.url, label, provider)
    for regular, real in IRREGULAR_HOSTS.items():
        url = url.replace(regular, real)
    return url


def _base(label: str, entry: TargetEntry, provider: Provider) -> tuple[str, str | None]:
    """The base URL, and the variable that it came from."""
    if entry.url and entry.provider in STARTED_BY_US:
        raise UsageError(f"Target '{label}': {entry.provider}: starts its own server. Leave out the URL.")
    if provider.url_env and not entry.url:
        url = read_url(os.environ.get(provider.url_env, ""), provider)
        if url:
            grammar.check_url(url, provider.url_env)
            return url, provider.url_env
    url = entry.url or _usual_url(label, provider)
    grammar.check_url(url, f"Target '{label}'")
    return url, None


def _own_route(label: str, base: str, route: str, provider: Provider) -> tuple[str, str]:
    """The base and the route. A project and a region that were pasted with the URL are the ones meant."""
    pasted = VERTEX_PLACE.search(base)
    if pasted and "{project}" in route:
        base = base.replace(pasted[0], "")
        route = route.replace("{project}", pasted["project"]).replace("{region}", pasted["region"])
    return base, _filled(route, label, provider)


def _without_publisher(model: str, route: str) -> str:
    """Vertex AI's console and SDK also write a model as `google/NAME` or `publishers/google/models/NAME`."""
    publisher = VERTEX_PUBLISHER.search(route)
    if publisher is None:
        return model
    return model.removeprefix("publishers/").removeprefix(f"{publisher[1]}/")


def locate(label: str, entry: TargetEntry, provider: Provider) -> Address:
    """A provider with a route of its own has no list of models that we know how to read."""
    base, variable = _base(label, entry, provider)
    protocol = PROTOCOLS[provider.protocol]
    root = "/" if variable in WHOLE_BASES else provider.root
    if provider.route:
        base, route = _own_route(label, base, provider.route, provider)
        models = None
    else:
        route = protocol.route
        models = address(provider.protocol, base, protocol.models_route, root=root)
    request = address(provider.protocol, base, route, _without_publisher(entry.model, route), root)
    return Address(base=base, request=request, models=models, variable=variable)
