"""The application's keys, found so that they can be hidden. The tap has none of its own."""

from collections.abc import Mapping

from ttft_tui.core import secrets
from ttft_tui.core.jsontext import Json
from ttft_tui.tap.tap_plan import LOOPBACK

# A local server is given a word such as "ollama" for a key, and hiding that would garble ordinary text.
SHORTEST_KEY = 8
SHORTEST_IN_ENVIRONMENT = 16
# A variable with such a value names the file that holds a key.
PATH_STARTS = ("/", "~")
# Headers whose values look like keys, and are not.
PLAIN_HEADERS = ("host", "user-agent", "accept", "content-", "x-stainless-", "anthropic-", "x-goog-api-client")


def in_call(target: str, headers: Mapping[str, str], body: Json) -> list[str]:
    """Of the body, only its settings are searched. A message or a tool may well have a field called `key`."""
    others = {name: value for name, value in headers.items() if not name.startswith(PLAIN_HEADERS)}
    settings = {name: value for name, value in body.items() if name not in ("messages", "input", "contents", "tools")}
    found = [*secrets.in_headers(others), *secrets.in_url(f"http://{LOOPBACK}{target}"), *secrets.in_body(settings)]
    return [key for key in found if len(key) >= SHORTEST_KEY]


def in_environment(environment: Mapping[str, str]) -> list[str]:
    """An agent may read any of them, and put it in a prompt."""
    named = [value.strip() for name, value in environment.items() if secrets.is_named_like_a_secret(name)]
    return [value for value in named if len(value) >= SHORTEST_IN_ENVIRONMENT and not value.startswith(PATH_STARTS)]
