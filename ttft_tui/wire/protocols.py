"""The table of protocols, and the address and body of a request in each."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.wire import anthropic, chat, gemini, ollama, responses
from ttft_tui.wire.framing import Events, Lines
from ttft_tui.wire.messages import Draft
from ttft_tui.wire.reading import Reading


class Protocol(NamedTuple):
    write: Callable[[Draft], Json]
    read: Callable[[Json, Reading], None]
    route: str
    root: str = "/v1"
    models_route: str = "/models"
    key_header: str = "Authorization"
    headers: tuple[tuple[str, str], ...] = ()
    framer: type[Lines] = Events


PROTOCOLS = {
    "chat": Protocol(chat.write, chat.read, "/chat/completions"),
    "responses": Protocol(responses.write, responses.read, "/responses"),
    "anthropic": Protocol(
        anthropic.write,
        anthropic.read,
        "/messages",
        key_header="x-api-key",
        headers=(("anthropic-version", "2023-06-01"),),
    ),
    "gemini": Protocol(
        gemini.write,
        gemini.read,
        "/models/{model}:streamGenerateContent?alt=sse",
        root="/v1beta",
        key_header="x-goog-api-key",
    ),
    "ollama": Protocol(ollama.write, ollama.read, "/chat", root="/api", models_route="/tags", framer=Lines),
}


def address(protocol: str, url: str, route: str, model: str = "", root: str | None = None) -> str:
    """Joins a route to a host, a base URL or a request's full address, dropping any user and password."""
    known = PROTOCOLS[protocol]
    parts = urlsplit(url)
    own_route = re.escape(known.route.partition("?")[0]).replace(r"\{model\}", "[^/]+")
    path = re.sub(own_route + "$", "", parts.path.rstrip("/") or root or known.root)
    route, _, query = route.replace("{model}", quote(model.removeprefix("models/"))).partition("?")
    fields = dict.fromkeys(filter(None, [*query.split("&"), *parts.query.split("&")]))
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=host, path=path + route, query="&".join(fields), fragment="").geturl()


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
