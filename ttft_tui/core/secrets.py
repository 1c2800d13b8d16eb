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
_SCHEME = re.compile(r"^(bearer|basic|token) +", re.IGNORECASE)
# Ordinary header values are short words. One this long is taken for a key, and so is a shorter one with a digit.
_KEY_CHARS = 20
_KEY_CHARS_WITH_DIGIT = 8


def basic_credentials(url: str) -> str | None:
    """The user and password of a URL, as the value of an Authorization header."""
    parts = urlsplit(url)
    if parts.username is None:
        return None
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return "Basic " + base64.b64encode(pair.encode()).decode()


def _public_field(field: str) -> str:
    name, equals, _ = field.partition("=")
    if not equals:
        return HIDDEN  # a bare word in a query may be the key itself
    if name in _PUBLIC_QUERY:
        return field
    return f"{name}={HIDDEN}"


def public_url(url: str) -> str:
    """The URL without its user, password or query values. It need not be a valid one."""
    without_fragment, _, _ = url.partition("#")
    address, question_mark, query = without_fragment.partition("?")
    address = re.sub(r"://[^/]*@", "://", address, count=1)
    fields = [_public_field(field) for field in query.split("&") if field]
    return address + question_mark + "&".join(fields)


def in_url(url: str) -> list[str]:
    """All that `public_url` hides, both as it is written and decoded."""
    parts = urlsplit(url)
    written = []
    for field in parts.query.split("&"):
        name, _, value = field.partition("=")
        if name not in _PUBLIC_QUERY:
            written.append(value or name)
    written.append(parts.password or parts.username or "")
    credentials = basic_credentials(url) or ""
    written.append(credentials.removeprefix("Basic "))

    found = []
    for secret in written:
        found += [secret, unquote(secret)]
    return found


def is_named_like_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def looks_like_key(value: str) -> bool:
    if " " in value:
        return False
    has_digit = re.search(r"\d", value) is not None
    shortest = _KEY_CHARS_WITH_DIGIT if has_digit else _KEY_CHARS
    return len(value) >= shortest


def in_headers(headers: Mapping[str, str]) -> list[str]:
    """A value that looks like a key counts whatever its header is called, as gateways invent their own names."""
    found = []
    for name, value in headers.items():
        token = _SCHEME.sub("", value.strip())
        had_scheme = token != value.strip()
        if had_scheme or is_named_like_a_secret(name) or looks_like_key(token):
            found.append(token)
    return found


def in_body(value: Any, name: str = "") -> list[str]:
    """Each string, at any depth, whose field is named like a secret."""
    found = []
    if isinstance(value, dict):
        for key, item in value.items():
            found += in_body(item, key)
    elif isinstance(value, list):
        for item in value:
            found += in_body(item, name)
    elif isinstance(value, str) and is_named_like_a_secret(name):
        found.append(value)
    return found


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret as it might be echoed, longest first so that none is half hidden."""
    forms: set[str] = set()
    for secret in secrets:
        if len(secret) >= SHORTEST:
            url_escaped = quote(secret, safe="")
            json_escaped = secret.replace("/", "\\/")
            forms.update([secret, url_escaped, json_escaped])
    return sorted(forms, key=lambda form: (-len(form), form))


def scrub(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text
