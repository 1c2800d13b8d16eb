"""The table of protocols, and the address and body of a request in each."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, merge
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.wire import anthropic, chat, gemini, ollama, plain, responses
from ttft_tui.wire.bodies import anthropic_body, cache_marks, chat_body, gemini_body, ollama_body, responses_body
from ttft_tui.wire.framing import Events, Lines
from ttft_tui.wire.messages import Draft
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.said.anthropic_said import AnthropicGatherer
from ttft_tui.wire.said.chat_said import ChatGatherer
from ttft_tui.wire.said.gatherer import Gatherer
from ttft_tui.wire.said.gemini_said import GeminiGatherer
from ttft_tui.wire.said.ollama_said import OllamaGatherer
from ttft_tui.wire.said.responses_said import ResponsesGatherer

# The end of a base URL that needs no version added: /v1, /v1beta1, or one of Vertex AI's publishers.
VERSIONED = re.compile(r"/(v\d+([a-z]+\d*)?|publishers/[^/]+)$")


class Protocol(NamedTuple):
    write: Callable[[Draft], Json]
    read: Callable[[Json, Reading], None]
    read_plain: Callable[[bytes, Reading], plain.Token | None]
    gatherer: Callable[[], Gatherer]
    route: str
    root: str = "/v1"
    models_route: str = "/models"
    key_header: str = "Authorization"
    headers: tuple[tuple[str, str], ...] = ()
    framer: type[Lines] = Events
    # Whether the vendor's SDK adds the version to any base URL. OpenAI's bases hold their own.
    sdk_adds_root: bool = False


PROTOCOLS = {
    "chat": Protocol(chat_body.write, chat.read, plain.read_chat, ChatGatherer, "/chat/completions"),
    "responses": Protocol(responses_body.write, responses.read, plain.read_responses, ResponsesGatherer, "/responses"),
    "anthropic": Protocol(
        anthropic_body.write,
        anthropic.read,
        plain.read_anthropic,
        AnthropicGatherer,
        "/messages",
        key_header="x-api-key",
        headers=(("anthropic-version", "2023-06-01"),),
        sdk_adds_root=True,
    ),
    "gemini": Protocol(
        gemini_body.write,
        gemini.read,
        plain.read_gemini,
        GeminiGatherer,
        "/models/{model}:streamGenerateContent?alt=sse",
        root="/v1beta",
        key_header="x-goog-api-key",
        sdk_adds_root=True,
    ),
    "ollama": Protocol(
        ollama_body.write,
        ollama.read,
        plain.read_ollama,
        OllamaGatherer,
        "/chat",
        root="/api",
        models_route="/tags",
        framer=Lines,
        sdk_adds_root=True,
    ),
}


def address(protocol: str, url: str, route: str, model: str = "", root: str | None = None) -> str:
    """Joins a route to a host, a base URL or a request's full address, dropping any user and password."""
    parts = urlsplit(url)
    base = _base_path(PROTOCOLS[protocol], parts.path.rstrip("/"), root)
    route = route.replace("{model}", quote(model.removeprefix("models/"), safe="/@"))
    route_path, _, route_query = route.partition("?")
    fields = [field for field in (*route_query.split("&"), *parts.query.split("&")) if field]
    query = "&".join(dict.fromkeys(fields))
    _, _, host = parts.netloc.rpartition("@")
    return parts._replace(netloc=host, path=base + route_path, query=query, fragment="").geturl()


def base_of(protocol: str, url: str) -> str:
    """A request's full address without its route or query, as a user would write it."""
    address, _, _ = url.partition("?")
    own_path, _, _ = PROTOCOLS[protocol].route.partition("?")
    route, _, _ = own_path.partition("{model}")
    base, _, _ = address.rpartition(route)
    return base or address


def _base_path(protocol: Protocol, path: str, root: str | None) -> str:
    """What stands before the route. People often paste the protocol's own route too, and then nothing is added."""
    root = (root or protocol.root).rstrip("/")
    own_path, _, _ = protocol.route.partition("?")
    pattern = re.escape(own_path).replace(re.escape("{model}"), "[^/]+")
    base, routes_found = re.subn(pattern + "$", "", path or root)
    if routes_found or not path or not protocol.sdk_adds_root:
        return base
    _, _, version = root.rpartition("/")
    is_complete = VERSIONED.search(base) or base.endswith(f"/{version}")
    return base if is_complete or not version else f"{base}/{version}"


def request_body(endpoint: Endpoint, prompt: Prompt, max_tokens: int, cache: Cache) -> tuple[Json, list[str]]:
    """The body, and the names of what this protocol could not carry."""
    target = endpoint.target
    max_tokens = prompt.cap or max_tokens
    draft = Draft(
        messages=prompt.messages,
        fields=dict(prompt.fields),
        model=target.model,
        max_tokens=max_tokens,
        cache=cache,
        provider=target.provider,
        in_conversation=prompt.in_conversation,
    )
    body = PROTOCOLS[target.protocol].write(draft)
    if target.protocol == "chat":
        body[endpoint.cap_field] = max_tokens
        if endpoint.ask_usage:
            body["stream_options"] = {"include_usage": True}
    body = cache_marks.with_mark(body, target.protocol, draft, endpoint.cache_mark)
    foreign = [name for protocol, fields in prompt.native.items() if protocol != target.protocol for name in fields]
    if native := prompt.native.get(target.protocol):
        body = merge(body, native)
    return merge(body, endpoint.body), sorted({*draft.fields, *draft.lost, *foreign})
