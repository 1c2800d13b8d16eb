"""An application's request in any protocol, read back into OpenAI's chat shape."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from ttft_tui.core.jsontext import Json, as_text
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.asked import anthropic_asked, chat_asked, gemini_asked, ollama_asked, responses_asked
from ttft_tui.wire.asked.reader import Reader

# How a path ends where a model is asked for a reply. Vertex AI serves Claude under rawPredict.
PATHS = {
    "chat": re.compile(r"/chat/completions$"),
    "responses": re.compile(r"/responses$"),
    "anthropic": re.compile(r"/v\d+/messages$|/anthropic/models/[^/]+:(?:streamR|r)awPredict$"),
    "gemini": re.compile(r":(?:streamG|g)enerateContent$"),
    "ollama": re.compile(r"/api/chat$"),
}
READERS: dict[str, Callable[[Reader], None]] = {
    "chat": chat_asked.read,
    "responses": responses_asked.read,
    "anthropic": anthropic_asked.read,
    "gemini": gemini_asked.read,
    "ollama": ollama_asked.read,
}
_MODEL_IN_PATH = re.compile(r"/(?:models|deployments)/([^/:]+)")


class Asked(NamedTuple):
    """`follows` is the id of an earlier response whose history the server holds."""

    model: str
    prompt: Prompt
    follows: str
    has_native_tools: bool


def protocol_at(path: str) -> str | None:
    """The path has no query."""
    return next((protocol for protocol, ending in PATHS.items() if ending.search(path.rstrip("/"))), None)


def read(protocol: str, path: str, body: Json) -> Asked:
    reader = Reader(protocol, body)
    in_path = _MODEL_IN_PATH.search(unquote(path))
    model = as_text(reader.take("model")) or (in_path[1] if in_path else "")
    follows = as_text(reader.take("previous_response_id"))
    READERS[protocol](reader)
    return Asked(model=model, prompt=reader.prompt(), follows=follows, has_native_tools=reader.has_native_tools)
