"""From a target as written to an endpoint with its address, key, headers and body."""

import os
import re
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from ttft_tui.config import api_keys, grammar, prices
from ttft_tui.config.schema import Config, Provider, TargetEntry
from ttft_tui.core import jsontext, secrets
from ttft_tui.core.choices import LEVELS
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.option_kinds import listed
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import STARTED_BY_US, Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.text import well_formed
from ttft_tui.net.proxy import proxy_for
from ttft_tui.wire.protocols import PROTOCOLS, address

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def _completed(partial: str, default_url: str) -> str:
    """A URL from a bare host or a bare port, as OLLAMA_HOST may hold."""
    default = urlsplit(default_url)
    has_port = re.search(r":\d+$", partial)
    if not has_port:
        partial = f"{partial}:{default.port}"
    if partial.startswith(":"):
        partial = f"{default.hostname}{partial}"
    return f"{default.scheme}://{partial}"


def provider_url(provider: Provider) -> str | None:
    if not provider.url_env:
        return provider.url
    url = os.environ.get(provider.url_env, "").strip()
    if not url:
        return provider.url
    if "://" not in url and provider.url:
        url = _completed(url, provider.url)
    url = url.replace("//0.0.0.0", "//127.0.0.1")  # the same variable tells the server where to listen
    grammar.check_url(url, provider.url_env)
    return url


def base_url(label: str, entry: TargetEntry, provider: Provider) -> str:
    if entry.url and entry.provider in STARTED_BY_US:
        raise UsageError(f"Target '{label}': {entry.provider}: starts its own server. Leave out the URL.")
    url = entry.url or provider_url(provider)
    if not url:
        also = f", or set {provider.url_env}" if provider.url_env else ""
        raise UsageError(f"Target '{label}' needs a URL. Add @https://HOST to it{also}.")
    grammar.check_url(url, f"Target '{label}'")
    return url


def key_variable(provider: Provider) -> str | None:
    """The first of the provider's variables that is set."""
    for name in listed(provider.key_env):
        if api_keys.find(name):
            return name
    return None


def _key_env(entry: TargetEntry, provider: Provider) -> str | None:
    """The variable that should hold this target's key, set or not."""
    if entry.key_env or entry.url:  # a provider's key goes only to its own host
        return entry.key_env
    if found := key_variable(provider):
        return found
    wanted = listed(provider.key_env)
    if wanted and not provider.key_optional:
        return wanted[0]
    return None


def _key(label: str, variable: str, strict: bool) -> str | None:
    # Any other word may be a pasted key, which a printed plan would repeat.
    plainly_a_name = re.fullmatch(r"[A-Z_]+", variable)
    if plainly_a_name and not strict:
        return api_keys.find(variable)
    return api_keys.require(variable, f"Target '{label}'")


def _protocol_headers(provider: Provider, base: str, key: str | None) -> dict[str, str]:
    """Those that the protocol asks for, and those that say who we are."""
    protocol = PROTOCOLS[provider.protocol]
    headers = dict(protocol.headers)
    if credentials := secrets.basic_credentials(base):
        headers["authorization"] = credentials
    if key:
        key_header = (provider.key_header or protocol.key_header).lower()
        headers[key_header] = f"Bearer {key}" if key_header == "authorization" else key
    return headers


def _own_headers(label: str, entry: TargetEntry, provider: Provider) -> tuple[dict[str, str], list[str]]:
    """The headers that the user wrote, and the secrets that were filled into them."""
    inherited = {} if entry.url else provider.headers  # like its key, they go only to the provider's own host
    headers = {}
    filled_in = []
    for name, written in [*inherited.items(), *entry.headers.items()]:
        value, found = api_keys.expand(written.strip(), f"Target '{label}'")
        if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise UsageError(f"Target '{label}': a header has a character that HTTP forbids. Use plain ASCII.")
        if name.lower() in ("content-length", "transfer-encoding"):
            raise UsageError(f"Target '{label}': {name} is set from the body. Leave that header out.")
        headers[name.lower()] = value
        filled_in += found
    return headers, filled_in


def _reasoning(label: str, entry: TargetEntry, provider: Provider) -> Json:
    if entry.reasoning is None:
        return {}
    level = choose("reasoning level", entry.reasoning.lower(), LEVELS)
    switch = provider.reasoning.get(level)
    if switch is None and level != "off":
        switch = provider.reasoning.get("on")
    if switch is None:
        raise UsageError(f"Target '{label}': '{entry.provider}' has no reasoning switch. Set one with --body.")
    return jsontext.as_object(jsontext.map_text(switch, lambda text: text.replace("{level}", level)))


def _body(label: str, entry: TargetEntry, provider: Provider) -> Json:
    body = merge(provider.body, _reasoning(label, entry, provider), keep_nulls=True)
    return merge(body, entry.body, keep_nulls=True)


def _check_ca(label: str, ca_file: str | None) -> None:
    system_file = os.environ.get("SSL_CERT_FILE")
    try:
        if ca_file:
            ssl.create_default_context(cafile=ca_file)
        elif system_file:
            Path(system_file).stat()  # loading all the system's roots would be slow
    except OSError as error:
        which = f"ca_file {ca_file}" if ca_file else f"SSL_CERT_FILE {system_file}"
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"Target '{label}': cannot use {which}: {cause}. Check the path.") from None


def _tariff(entry: TargetEntry, provider: Provider, body: Json, look_up: bool) -> Tariff | None:
    if entry.price:
        return Tariff.flat(entry.price)
    if look_up and provider.prices:
        return prices.look_up(provider.prices, entry.model, body)
    return None


def _tokenizer(entry: TargetEntry) -> str | None:
    if entry.tokenizer:
        return entry.tokenizer
    return entry.model if entry.provider == "hf" else None


def resolve(
    label: str,
    entry: TargetEntry,
    config: Config,
    warmup: int | None = None,
    strict: bool = True,
    priced: bool = True,
) -> Endpoint:
    """Without `strict`, a missing key is let pass, for plans that are only printed."""
    provider = config.providers[entry.provider]
    base = base_url(label, entry, provider)
    url = address(provider.protocol, base, PROTOCOLS[provider.protocol].route, entry.model, provider.root)
    proxy = proxy_for(url)
    key_env = _key_env(entry, provider)
    key = _key(label, key_env, strict) if key_env else None
    own_headers, filled_in = _own_headers(label, entry, provider)
    body = _body(label, entry, provider)
    hidden = secrets.spellings(
        [
            key or "",
            *secrets.in_url(base),
            *secrets.in_url(proxy or ""),
            *filled_in,
            *secrets.in_headers(own_headers),
            *secrets.in_body(body),
        ]
    )
    ca_file = entry.ca_file or provider.ca_file
    if url.lower().startswith("https:"):
        _check_ca(label, ca_file)
    if warmup is None:
        warmup = 1 if provider.local else 0  # a local server loads its model on the first request
    tariff = _tariff(entry, provider, body, look_up=priced)

    target = Target(
        label=well_formed(label),
        model=entry.model,
        provider=entry.provider,
        protocol=provider.protocol,
        url=secrets.scrub(secrets.public_url(url), hidden),
        key_env=key_env,
        headers=sorted(own_headers),
        body=jsontext.map_text(body, lambda text: secrets.scrub(text, hidden)),
        proxy=proxy and secrets.public_url(proxy),
        price=tariff.usual if tariff else None,
        tokenizer=_tokenizer(entry),
        warmup=warmup,
        simulated=entry.provider == "sim",
    )
    return Endpoint(
        target=target,
        url=url,
        headers=_protocol_headers(provider, base, key) | own_headers,
        body=body,
        cap_field=provider.cap_field,
        ask_usage=provider.ask_usage,
        ca_file=ca_file,
        proxy=proxy,
        secrets=hidden,
        local=provider.local,
        tariff=tariff,
    )
