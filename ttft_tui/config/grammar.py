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


def check_url(url: str, asker: str) -> None:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        sound = parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:%-]+", host) and parts.port != 0
        if re.fullmatch(r"\d+(\.\d+){3}", host):
            ipaddress.ip_address(host)
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url or len(url) > 8000:
        shown = "that" if "@" in url else f"'{public_url(url)}'"
        raise UsageError(f"{asker}: {shown} is not a valid URL. Write it like http://localhost:8000.")


def parse(text: str, config: Config) -> tuple[str, TargetEntry]:
    if text in config.targets:
        return text, config.targets[text]
    labelled = LABEL.match(text)
    label, rest = (labelled[1], text[labelled.end() :]) if labelled else ("", text)
    if rest in config.targets:
        return label, config.targets[rest]
    model, *urls = URL.split(rest, maxsplit=1)
    if "://" in model or not model.isprintable():
        raise UsageError("A target needs a model, then @ and an http(s) URL: llama-3@http://localhost:8000.")
    provider = "chat"
    if ":" in model:
        provider, _, name = model.partition(":")
        if "@" in provider:
            raise UsageError(f"Target '{provider.partition('@')[0]}': the URL after @ must start with http(s)://.")
        if provider not in config.providers:
            mend = suggest(provider, config.providers)
            hint = f" If '{model}' is the model's name, write chat:{model}." if urls else ""
            raise UsageError(f"Unknown provider '{provider}'. {mend}{hint}")
        model = name
    elif not urls:
        near = f" {suggest(model, config.targets)}" if config.targets else ""
        raise UsageError(f"Target '{model}' needs a provider or a URL: openai:{model} or {model}@http://HOST.{near}")
    if not model.strip():
        raise UsageError(f"A target on '{provider}' names no model. Write {provider}:MODEL.")
    for url in urls:
        check_url(url, f"Target '{model}'")
    return label or model, TargetEntry(model=model, provider=provider, url=urls[0] if urls else None)


def unique(label: str, taken: Iterable[str]) -> str:
    used = set(taken)
    return next(name for n in range(1, len(used) + 2) if (name := label + f"-{n}" * (n > 1)) not in used)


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
    known = sorted(labels, key=len, reverse=True)
    for label in known:
        if value.startswith(f"{label}="):
            return label, value[len(label) + 1 :]
    if labelled := LABEL.match(value):
        word = labelled[1] if len(labelled[1]) < 20 else "…"  # a long one may be a key ending in =
        raise UsageError(f"{flag}: no target is labelled '{word}'. {suggest(word, known)}")
    return None, value
