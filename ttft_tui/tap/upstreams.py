"""Where a tap forwards to, and the variables that send a command's SDKs to it."""

import os
import shutil
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from ttft_tui.config import addresses, api_keys, grammar
from ttft_tui.config.schema import Config, Provider, TargetEntry
from ttft_tui.core import secrets
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.record import STARTED_BY_US
from ttft_tui.net.proxy import proxy_for
from ttft_tui.tap.tap_plan import LOOPBACK, Upstream
from ttft_tui.wire.protocols import PROTOCOLS

LAST_PORT = 65535
OPENAI = "OPENAI_BASE_URL"
# LangChain, LiteLLM and Aider read this too, and do not agree on which of the two comes first.
OLDER_OPENAI = "OPENAI_API_BASE"
# The SDKs' variables, each with the provider that says where it leads when it is unset.
VARIABLES = {
    OPENAI: "openai",
    "ANTHROPIC_BASE_URL": "anthropic",
    "GOOGLE_GEMINI_BASE_URL": "gemini",
    "OLLAMA_HOST": "ollama",
}
# Where these lead when unset depends on the application, so they are changed only if they are set.
ONLY_IF_SET = {OLDER_OPENAI: "openai", "GOOGLE_VERTEX_BASE_URL": "vertex", "AZURE_OPENAI_ENDPOINT": "azure"}


class Named(NamedTuple):
    """An upstream that the user gave: its base URL, and the provider whose settings apply."""

    url: str
    provider: Provider


@dataclass
class Wiring:
    """`bases` has each upstream's base URL, and `variables` the URL that each variable is to stand for."""

    upstreams: list[Upstream] = field(default_factory=list)
    bases: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def secrets(self) -> list[str]:
        proxies = [upstream.proxy for upstream in self.upstreams if upstream.proxy]
        return [secret for url in (*self.bases, *self.variables.values(), *proxies) for secret in secrets.in_url(url)]

    @property
    def origins(self) -> list[str]:
        return [upstream.origin for upstream in self.upstreams]

    def through_tap(self, url: str, ports: list[int]) -> str:
        """Only the scheme, the host and the port change."""
        port = ports[self.origins.index(_origin_of(url))]
        parts = urlsplit(url)
        login, at, _ = parts.netloc.rpartition("@")
        return parts._replace(scheme="http", netloc=f"{login}{at}{LOOPBACK}:{port}").geturl()

    def environment(self, ports: list[int]) -> dict[str, str]:
        """The command's own. A proxy that it uses must let it reach us directly."""
        changed = {name: self.through_tap(url, ports) for name, url in self.variables.items()}
        if any(name.lower() in ("http_proxy", "all_proxy") for name in os.environ):
            exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
            with_us = f"{exempt},{LOOPBACK}" if exempt else LOOPBACK
            changed |= {"no_proxy": with_us, "NO_PROXY": with_us}
        return os.environ | changed


def _origin_of(url: str) -> str:
    parts = urlsplit(url)
    _, _, host_and_port = parts.netloc.rpartition("@")
    return f"{parts.scheme}://{host_and_port}".lower()


def _as_sdk_base(url: str, protocol: str) -> str:
    """OpenAI's SDK takes a base with its version, and the others add their own."""
    own = PROTOCOLS[protocol]
    if own.sdk_adds_root:
        return url.rstrip("/").removesuffix(own.root)
    has_a_path = bool(urlsplit(url).path.strip("/"))
    return url if has_a_path else url.rstrip("/") + own.root


def _named(text: str, config: Config) -> Named:
    if "://" in text:
        grammar.check_url(text, "tap")
        return Named(text, Provider())
    looks_like_an_address = "." in text or ":" in text
    if looks_like_an_address and text not in config.providers:
        raise UsageError("An upstream is a provider or a URL, such as http://localhost:8000. A command comes after --.")
    offered = [name for name in config.providers if name not in (*STARTED_BY_US, "chat")]
    if text not in offered and shutil.which(text):
        raise UsageError(f"A command comes after --, as in: ttft-tui tap -- {text} …")
    provider = config.providers[choose("upstream", text, offered)]
    base = addresses.locate(text, TargetEntry(model="model", provider=text), provider).base
    return Named(_as_sdk_base(base, provider.protocol), provider)


def _held(variable: str, provider: Provider) -> str | None:
    url = addresses.read_url(os.environ.get(variable, ""), provider)
    if url:
        grammar.check_url(url, variable)
    return url or None


def _variables(config: Config, notices: list[str]) -> dict[str, str]:
    """What each leads to now."""
    found = {}
    for variable, name in (VARIABLES | ONLY_IF_SET).items():
        provider = config.providers[name]
        if held := _held(variable, provider):
            found[variable] = held
        elif api_keys.in_dotenv(variable):  # ours would win, and send the application somewhere else
            notices.append(f"./.env sets {variable}, so calls that follow it are not tapped. Export it to tap them.")
        elif variable in VARIABLES and provider.url:
            found[variable] = _as_sdk_base(provider.url, provider.protocol)
    has_older = bool(os.environ.get(OLDER_OPENAI) or api_keys.in_dotenv(OLDER_OPENAI))
    if has_older and not os.environ.get(OPENAI):
        found.pop(OPENAI, None)
    return found


def _redirect(variables: dict[str, str], named: list[Named], config: Config) -> None:
    """An upstream that no variable leads to takes that of its protocol. The first one named has it."""
    led_to = {_origin_of(url) for url in variables.values()}
    for url, provider in reversed(named):
        if _origin_of(url) not in led_to:
            fitting = [name for name, own in VARIABLES.items() if config.providers[own].protocol == provider.protocol]
            variable = fitting[0] if fitting else OPENAI
            variables[variable] = _as_sdk_base(url, provider.protocol)


def _upstream(url: str, config: Config) -> Upstream:
    """A provider that lives at that address lends its name, its prices and its CA."""
    there = {
        name: provider
        for name, provider in config.providers.items()
        if provider.url and addresses.same_origin(provider.url, url) and name not in STARTED_BY_US
    }
    return Upstream(
        origin=_origin_of(url),
        proxy=proxy_for(url),
        ca_file=next((provider.ca_file for provider in there.values() if provider.ca_file), None),
        providers={provider.protocol: name for name, provider in reversed(there.items())},
        prices=next((provider.prices for provider in there.values() if provider.prices), None),
        markers=[(marker.opening, marker.closing) for provider in there.values() for marker in provider.markers],
    )


def wire_up(texts: list[str], config: Config, first_port: int, for_command: bool) -> Wiring:
    """With a `first_port` of 0, the system chooses each."""
    wiring = Wiring()
    named = [_named(text, config) for text in texts]
    if for_command:
        wiring.variables = _variables(config, wiring.notices)
        _redirect(wiring.variables, named, config)
        if OPENAI in wiring.variables and not api_keys.in_dotenv(OLDER_OPENAI):
            wiring.variables.setdefault(OLDER_OPENAI, wiring.variables[OPENAI])
    urls = [*(one.url for one in named), *wiring.variables.values()]
    for url in urls:
        if _origin_of(url) not in wiring.origins:
            port = first_port + len(wiring.upstreams) if first_port else 0
            wiring.upstreams.append(replace(_upstream(url, config), port=port))
            wiring.bases.append(url)
    _check_ports(wiring)
    return wiring


def _check_ports(wiring: Wiring) -> None:
    ports = {upstream.port for upstream in wiring.upstreams}
    if max(ports, default=0) > LAST_PORT:
        raise UsageError(f"The tap needs {len(wiring.upstreams)} ports from --port up. Choose a lower one.")
    for upstream in wiring.upstreams:
        _, host, port = addresses.origin(upstream.origin)
        if host in (LOOPBACK, "localhost") and port in ports:
            raise UsageError(
                f"Port {port} is that of {upstream.origin}, so calls would go round. Choose another --port."
            )
