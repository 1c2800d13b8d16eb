"""The table of protocols, and the address and body of a request in each."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.wire import anthropic, chat, gemini, ollama, plain, responses
from ttft_tui.wire.bodies import anthropic_body, chat_body, gemini_body, ollama_body, responses_body
from ttft_tui.wire.framing import Events, Lines
from ttft_tui.wire.messages import Draft
from ttft_tui.wire.reading import Reading


class Protocol(NamedTuple):
    write: Callable[[Draft], Json]
    read: Callable[[Json, Reading], None]
    read_plain: Callable[[bytes, Reading], plain.Token | None]
    route: str
    root: str = "/v1"
    models_route: str = "/models"
    key_header: str = "Authorization"
    headers: tuple[tuple[str, str], ...] = ()
    framer: type[Lines] = Events


PROTOCOLS = {
    "chat": Protocol(chat_body.write, chat.read, plain.read_chat, "/chat/completions"),
    "responses": Protocol(responses_body.write, responses.read, plain.read_responses, "/responses"),
    "anthropic": Protocol(
        anthropic_body.write,
        anthropic.read,
        plain.read_anthropic,
        "/messages",
        key_header="x-api-key",
        headers=(("anthropic-version", "2023-06-01"),),
    ),
    "gemini": Protocol(
        gemini_body.write,
        gemini.read,
        plain.read_gemini,
        "/models/{model}:streamGenerateContent?alt=sse",
        root="/v1beta",
        key_header="x-goog-api-key",
    ),
    "ollama": Protocol(
        ollama_body.write, ollama.read, plain.read_ollama, "/chat", root="/api", models_route="/tags", framer=Lines
    ),
}


def address(protocol: str, url: str, route: str, model: str = "", root: str | None = None) -> str:
    """Joins a route to a host, a base URL or a request's full address, dropping any user and password."""
    parts = urlsplit(url)
    base = _base_path(PROTOCOLS[protocol], parts.path.rstrip("/") or root)
    route = route.replace("{model}", quote(model.removeprefix("models/")))
    route_path, _, route_query = route.partition("?")
    fields = [field for field in (*route_query.split("&"), *parts.query.split("&")) if field]
    query = "&".join(dict.fromkeys(fields))
    _, _, host = parts.netloc.rpartition("@")
    return parts._replace(netloc=host, path=base + route_path, query=query, fragment="").geturl()


def _base_path(protocol: Protocol, path: str | None) -> str:
    """The path without the protocol's own route, which people often paste with it."""
    own_path, _, _ = protocol.route.partition("?")
    pattern = re.escape(own_path).replace(re.escape("{model}"), "[^/]+")
    return re.sub(pattern + "$", "", path or protocol.root)


def request_body(endpoint: Endpoint, prompt: Prompt, max_tokens: int, cache: Cache) -> tuple[Json, list[str]]:
    """The body, and the names of what this protocol could not carry."""
    target = endpoint.target
    draft = Draft(prompt.messages, dict(prompt.fields), target.model, max_tokens, cache)
    body = PROTOCOLS[target.protocol].write(draft)
    if target.protocol == "chat":
        body[endpoint.cap_field] = max_tokens
        if endpoint.ask_usage:
            body["stream_options"] = {"include_usage": True}
    return merge(body, endpoint.body), sorted({*draft.fields, *draft.lost})
