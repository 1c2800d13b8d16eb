"""Finding keys in what users give us, and keeping them out of everything we write."""

import base64
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote, urlsplit

HIDDEN = "[hidden]"
# Anything shorter is a placeholder such as "EMPTY", and hiding it would garble ordinary words.
SHORTEST = 6
_SECRET_NAME = re.compile(r"auth|key$|apikey|token$|secret|cookie|passw|credential|signature", re.IGNORECASE)
_PUBLIC_QUERY = ("api-version", "alt")


def basic_credentials(url: str) -> str | None:
    """The user and password of a URL, as the value of an Authorization header."""
    parts = urlsplit(url)
    if parts.username is None:
        return None
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return "Basic " + base64.b64encode(pair.encode()).decode()


def public_url(url: str) -> str:
    """The URL without its user, password or query values. It need not be a valid one."""
    address, mark, query = url.partition("#")[0].partition("?")
    address = re.sub(r"://[^/]*@", "://", address, count=1)
    fields = [field.partition("=") for field in query.split("&") if field]
    shown = [
        f"{name}={value if name in _PUBLIC_QUERY else HIDDEN}" if equals else HIDDEN for name, equals, value in fields
    ]
    return address + mark + "&".join(shown)


def in_url(url: str) -> list[str]:
    parts = urlsplit(url)
    fields = [field.partition("=") for field in parts.query.split("&")]
    found = [value or name for name, _, value in fields if name not in _PUBLIC_QUERY]
    found += [parts.password or parts.username or "", (basic_credentials(url) or "").removeprefix("Basic ")]
    return [form for secret in found for form in (secret, unquote(secret))]


def in_headers(headers: Mapping[str, str]) -> list[str]:
    """A value that looks like a key counts whatever its header is called, as gateways invent their own names."""
    found = []
    for name, value in headers.items():
        token = re.sub(r"^(bearer|basic|token) +", "", value.strip(), flags=re.IGNORECASE)
        keylike = " " not in token and (len(token) >= 20 or (len(token) >= 8 and re.search(r"\d", token)))
        found += [token] * bool(_SECRET_NAME.search(name) or keylike or token != value.strip())
    return found


def in_body(value: Any, name: str = "") -> list[str]:
    if isinstance(value, dict):
        return [secret for key, item in value.items() for secret in in_body(item, key)]
    if isinstance(value, list):
        return [secret for item in value for secret in in_body(item, name)]
    return [value] if isinstance(value, str) and _SECRET_NAME.search(name) else []


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret as it might be echoed, longest first so that none is half hidden."""
    forms = {
        form
        for secret in secrets
        if len(secret) >= SHORTEST
        for form in (secret, quote(secret, safe=""), secret.replace("/", "\\/"))
    }
    return sorted(forms, key=lambda form: (-len(form), form))


def scrub(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text
