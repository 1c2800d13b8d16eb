"""The target grammar: `[LABEL=][PROVIDER:]MODEL[@URL]`, or a name from the config."""

import ipaddress
import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core import limits
from ttft_tui.core.errors import UsageError, suggest
from ttft_tui.core.secrets import public_url

LABEL = re.compile(r"([\w.-]+)=")
URL = re.compile(r"@(?=https?://)", re.IGNORECASE)
# What HTTP asks every server to take.
LONGEST_URL = 8000
# An unknown label of this length may be a key that ends in =, so no message repeats it.
KEY_LIKE_LENGTH = 20


def _is_valid_url(url: str) -> bool:
    if not url.isprintable() or " " in url or len(url) > LONGEST_URL:
        return False
    try:
        parts = urlsplit(url)
        port = parts.port
        host = (parts.hostname or "").encode("idna").decode()
        looks_like_ipv4 = re.fullmatch(r"\d+(\.\d+){3}", host)
        if looks_like_ipv4:
            ipaddress.ip_address(host)
    except ValueError:
        return False
    valid_host = re.fullmatch(r"[\w.:%-]+", host) is not None
    return parts.scheme in ("http", "https") and valid_host and port != 0


def check_url(url: str, asker: str) -> None:
    if not _is_valid_url(url):
        may_hold_a_password = "@" in url
        shown = "that" if may_hold_a_password else f"'{public_url(url)}'"
        raise UsageError(f"{asker}: {shown} is not a valid URL. Write it like http://localhost:8000.")


def split_url(text: str) -> tuple[str, str | None]:
    """What stands before `@URL`, and the URL if there is one."""
    at = URL.search(text)
    if at is None:
        return text, None
    return text[: at.start()], text[at.end() :]


def _split_provider(name: str, has_url: bool, config: Config) -> tuple[str, str]:
    """The provider and the model of `[PROVIDER:]MODEL`."""
    if ":" not in name:
        if has_url:
            return "chat", name
        near = f" {suggest(name, config.targets)}" if config.targets else ""
        raise UsageError(f"Target '{name}' needs a provider or a URL: openai:{name} or {name}@http://HOST.{near}")
    provider, _, model = name.partition(":")
    if "@" in provider:
        raise UsageError(f"Target '{provider.partition('@')[0]}': the URL after @ must start with http(s)://.")
    if provider not in config.providers:
        mend = suggest(provider, config.providers)
        if has_url:
            mend += f" If '{name}' is the model's name, write chat:{name}."
        raise UsageError(f"Unknown provider '{provider}'. {mend}")
    return provider, model


def _parse_entry(text: str, config: Config) -> TargetEntry:
    name, url = split_url(text)
    if "://" in name or not name.isprintable():
        raise UsageError("A target needs a model, then @ and an http(s) URL: llama-3@http://localhost:8000.")
    provider, model = _split_provider(name, has_url=url is not None, config=config)
    if not model.strip():
        raise UsageError(f"A target on '{provider}' names no model. Write {provider}:MODEL.")
    if url is not None:
        check_url(url, f"Target '{model}'")
    return TargetEntry(model=model, provider=provider, url=url)


def parse(text: str, config: Config) -> tuple[str, TargetEntry]:
    """A target's label and its entry."""
    if text in config.targets:
        return text, config.targets[text]
    label = ""
    if labelled := LABEL.match(text):
        label = labelled[1]
        text = text.removeprefix(f"{label}=")
    if text in config.targets:
        return label, config.targets[text]
    entry = _parse_entry(text, config)
    return label or entry.model, entry


def unique(label: str, taken: Iterable[str]) -> str:
    """The label, or else the first of LABEL-2, LABEL-3 and so on that is free."""
    used = set(taken)
    candidate = label
    number = 1
    while candidate in used:
        number += 1
        candidate = f"{label}-{number}"
    return candidate


def parse_all(texts: list[str], config: Config) -> dict[str, TargetEntry]:
    if len(texts) > limits.TARGETS:
        raise UsageError(f"{len(texts)} targets is over the limit of {limits.TARGETS}. Race fewer at once.")
    entries: dict[str, TargetEntry] = {}
    for text in texts:
        label, entry = parse(text, config)
        entries[unique(label, entries)] = entry
    return entries


def split_label(value: str, labels: Iterable[str], flag: str) -> tuple[str | None, str]:
    """Splits the `LABEL=` off a flag's value. A label that defaults to a model may hold any character."""
    longest_first = sorted(labels, key=len, reverse=True)
    for label in longest_first:
        if value.startswith(f"{label}="):
            return label, value.removeprefix(f"{label}=")
    if labelled := LABEL.match(value):
        word = labelled[1] if len(labelled[1]) < KEY_LIKE_LENGTH else "…"
        raise UsageError(f"{flag}: no target is labelled '{word}'. {suggest(word, longest_first)}")
    return None, value
