"""From a target as written to an endpoint with its address, key, headers and body."""

import os
import re
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from ttft_tui.config import addresses, api_keys, key_choice, key_commands, prices, reasoning
from ttft_tui.config.addresses import Address
from ttft_tui.config.model_rules import provider_for
from ttft_tui.config.schema import Config, Provider, TargetEntry
from ttft_tui.core import jsontext, secrets
from ttft_tui.core.errors import UsageError
from ttft_tui.core.issued_key import KeyCommand, KeySource, header_value
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Target
from ttft_tui.core.tariff import Tariff
from ttft_tui.core.text import well_formed
from ttft_tui.net.proxy import proxy_for
from ttft_tui.wire.protocols import PROTOCOLS

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
AZURE_KEY_HEADER = "api-key"
# Headers without which a reseller does not say which upstream served a request.
ASKS_WHO_SERVED = {"openrouter": {"x-openrouter-metadata": "enabled"}}


def _other_ways(variable: str, provider: Provider) -> str:
    """For a key that is missing: the provider's other variables."""
    names = key_choice.variables(provider)
    if variable not in names or len(names) == 1:
        return ""
    names.remove(variable)
    return f"{' or '.join(names)} works too."


def _key(label: str, variable: str, provider: Provider, strict: bool) -> str | None:
    # Any other word may be a pasted key, which a printed plan would repeat.
    plainly_a_name = re.fullmatch(r"[A-Z_]+", variable)
    if plainly_a_name and not strict:
        return api_keys.find(variable)
    return api_keys.require(variable, f"Target '{label}'", _other_ways(variable, provider))


def _key_source(command: KeyCommand, provider: Provider) -> KeySource:
    """Runs the command. Clouds take an access token as a bearer, and a gateway of the user's in its own header."""
    key = key_commands.known_key(command)
    header = key_choice.header_of(provider)
    has_own_header = provider.key_header is not None and header != AZURE_KEY_HEADER
    if key.is_access_token and not has_own_header:
        header = "authorization"
    return KeySource(command=command, environment=dict(os.environ), key=key, header=header)


def _protocol_headers(name: str, provider: Provider, base: str, key: str | None) -> dict[str, str]:
    """Those that the protocol asks for, and those that say who we are."""
    protocol = PROTOCOLS[provider.protocol]
    version_is_in_body = "anthropic_version" in provider.body
    headers = {} if version_is_in_body else dict(protocol.headers)
    headers |= ASKS_WHO_SERVED.get(name, {})
    if credentials := secrets.basic_credentials(base):
        headers["authorization"] = credentials
    if key:
        header = key_choice.header_of(provider)
        headers[header] = header_value(header, key)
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


def _body(entry: TargetEntry, provider: Provider, switch: reasoning.Switch) -> Json:
    body = merge(provider.body, switch.fields, keep_nulls=True)
    model_moved_to_address = "{model}" in (provider.route or "") and "{model}" not in PROTOCOLS[provider.protocol].route
    if model_moved_to_address:
        body["model"] = None
    return merge(body, entry.body, keep_nulls=True)


def _redirection(name: str, provider: Provider, address: Address, hidden: list[str]) -> list[str]:
    """A notice if a variable sends requests somewhere other than to the vendor."""
    if not (address.variable and provider.url) or provider.local:
        return []
    if addresses.same_origin(address.base, provider.url):
        return []
    shown = secrets.scrub(secrets.public_url(address.base), hidden)
    return [f"Requests for {name} go to {shown}, as {address.variable} says."]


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
    """Without `strict`, a missing key is let pass and no key command runs, for plans that are only printed."""
    provider = provider_for(entry, config)
    address = addresses.locate(label, entry, provider)
    base = address.base
    url = address.request
    proxy = proxy_for(url)
    chosen = key_choice.choose_key(label, entry, provider, url)
    key_env = chosen.variable
    key = _key(label, key_env, provider, strict) if key_env else None
    if chosen.is_token:
        provider = replace(provider, key_header="Authorization")
    command = key_choice.command_for(entry, provider)
    key_source = _key_source(command, provider) if command and strict else None
    if key_source:
        key = key_source.key.text
        provider = replace(provider, key_header=key_source.header)
    own_headers, filled_in = _own_headers(label, entry, provider)
    switch = reasoning.switch(label, entry, provider)
    body = _body(entry, provider, switch)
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
    is_local = provider.local and urlsplit(url).hostname != addresses.HOSTED_OLLAMA
    if warmup is None:
        warmup = 1 if is_local else 0  # a local server loads its model on the first request
    tariff = _tariff(entry, provider, body, look_up=priced)

    target = Target(
        label=well_formed(label),
        model=entry.model,
        provider=entry.provider,
        protocol=provider.protocol,
        url=secrets.scrub(secrets.public_url(url), hidden),
        key_env=key_env,
        key_command=command.program if command else None,
        headers=sorted(own_headers),
        body=jsontext.map_text(body, lambda text: secrets.scrub(text, hidden)),
        proxy=secrets.public_url(proxy) if proxy else None,
        price=tariff.usual if tariff else None,
        tokenizer=_tokenizer(entry),
        warmup=warmup,
        simulated=entry.provider == "sim",
        reasoning_asked=switch.asked,
        reasoning_sent=switch.sent,
    )
    return Endpoint(
        target=target,
        url=url,
        headers=_protocol_headers(entry.provider, provider, base, key) | own_headers,
        body=body,
        cap_field=provider.cap_field,
        ask_usage=provider.ask_usage,
        ca_file=ca_file,
        proxy=proxy,
        secrets=hidden,
        local=is_local,
        tariff=tariff,
        cache_mark=provider.cache_mark,
        markers=[(marker.opening, marker.closing) for marker in provider.markers],
        key_source=key_source,
        models_url=address.models,
        notices=[*_redirection(entry.provider, provider, address, hidden), *chosen.notices],
    )
