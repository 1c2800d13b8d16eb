"""From a target as written to an endpoint with its address, key, headers and body."""

import os
import re
import ssl
from urllib.parse import urlsplit

from ttft_tui.config import api_keys, grammar, prices
from ttft_tui.config.schema import Config, Provider, TargetEntry, listed
from ttft_tui.core import jsontext, secrets
from ttft_tui.core.choices import LEVELS
from ttft_tui.core.errors import UsageError, choose
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import STARTED_BY_US, Target
from ttft_tui.core.text import well_formed
from ttft_tui.net.proxy import proxy_for
from ttft_tui.wire.protocols import PROTOCOLS, address

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def provider_url(provider: Provider) -> str | None:
    given = os.environ.get(provider.url_env or "", "").strip()
    if not given:
        return provider.url
    if "://" not in given and provider.url:  # OLLAMA_HOST may be a bare host, or a bare port
        default = urlsplit(provider.url)
        given = given if re.search(r":\d+$", given) else f"{given}:{default.port}"
        given = f"{default.scheme}://{default.hostname if given.startswith(':') else ''}{given}"
    given = given.replace("//0.0.0.0", "//127.0.0.1")
    grammar.check_url(given, provider.url_env or "")
    return given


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
    return next((name for name in listed(provider.key_env) if api_keys.find(name)), None)


def _key(label: str, entry: TargetEntry, provider: Provider, strict: bool) -> tuple[str | None, str | None]:
    name = entry.key_env
    if not name and not entry.url:  # a key goes only to its own host
        name = key_variable(provider)
        if not name and not provider.key_optional:
            name = next(iter(listed(provider.key_env)), None)
    if not name or (not strict and re.fullmatch(r"[A-Z_]+", name) and not api_keys.find(name)):
        return name, None
    return name, api_keys.require(name, f"Target '{label}'")


def _reasoning(label: str, level: str | None, entry: TargetEntry, provider: Provider) -> Json:
    if level is None:
        return {}
    level = choose("reasoning level", level.lower(), LEVELS)
    switch = provider.reasoning.get(level, None if level == "off" else provider.reasoning.get("on"))
    if switch is None:
        raise UsageError(f"Target '{label}': '{entry.provider}' has no reasoning switch. Set one with --body.")
    return jsontext.as_object(jsontext.map_text(switch, lambda text: text.replace("{level}", level)))


def _check_ca(label: str, ca_file: str | None, url: str) -> None:
    for name, path in (("ca_file", ca_file), ("SSL_CERT_FILE", os.environ.get("SSL_CERT_FILE"))):
        if path and url.lower().startswith("https:"):
            try:
                # Loading the system's roots is slow, so the variable's file is only opened.
                ssl.create_default_context(cafile=path) if name == "ca_file" else os.stat(path)  # noqa: PTH116
            except OSError as error:
                cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
                raise UsageError(f"Target '{label}': cannot use {name} {path}: {cause}. Check the path.") from None
            return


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
    protocol = PROTOCOLS[provider.protocol]
    base = base_url(label, entry, provider)
    url = address(provider.protocol, base, protocol.route, entry.model, provider.root)
    proxy = proxy_for(url)
    key_env, key = _key(label, entry, provider, strict)
    hidden = [key or "", *secrets.in_url(base), *secrets.in_url(proxy or "")]

    headers = dict(protocol.headers)
    if credentials := secrets.basic_credentials(base):
        headers["authorization"] = credentials
    if key:
        key_header = (provider.key_header or protocol.key_header).lower()
        headers[key_header] = f"Bearer {key}" if key_header == "authorization" else key
    own = {}
    for name, value in [*({} if entry.url else provider.headers).items(), *entry.headers.items()]:
        value, filled = api_keys.expand(value.strip(), f"Target '{label}'")
        if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise UsageError(f"Target '{label}': a header has a character that HTTP forbids. Use plain ASCII.")
        if name.lower() in ("content-length", "transfer-encoding"):
            raise UsageError(f"Target '{label}': {name} is set from the body. Leave that header out.")
        own[name.lower()] = value
        hidden += filled

    body = merge(provider.body, _reasoning(label, entry.reasoning, entry, provider), keep_nulls=True)
    body = merge(body, entry.body, keep_nulls=True)
    hidden = secrets.spellings([*hidden, *secrets.in_headers(own), *secrets.in_body(body)])
    ca_file = entry.ca_file or provider.ca_file
    _check_ca(label, ca_file, url)
    target = Target(
        label=well_formed(label),
        model=entry.model,
        provider=entry.provider,
        protocol=provider.protocol,
        url=secrets.scrub(secrets.public_url(url), hidden),
        key_env=key_env,
        headers=sorted(own),
        body=jsontext.map_text(body, lambda text: secrets.scrub(text, hidden)),
        proxy=proxy and secrets.public_url(proxy),
        price=entry.price or (prices.look_up(provider.prices, entry.model) if provider.prices and priced else None),
        tokenizer=entry.tokenizer or (entry.model if entry.provider == "hf" else None),
        warmup=int(provider.local) if warmup is None else warmup,
        simulated=entry.provider == "sim",
    )
    return Endpoint(
        target=target,
        url=url,
        headers=headers | own,
        body=body,
        cap_field=provider.cap_field,
        ask_usage=provider.ask_usage,
        ca_file=ca_file,
        proxy=proxy,
        secrets=hidden,
        local=provider.local,
    )
