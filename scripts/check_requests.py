"""Sets what we send against the vendors' own SDKs: their request types, and the requests that they make.

    pip install openai anthropic google-genai ollama groq mistralai openrouter together zai-sdk gradient
    python -m scripts.check_requests

Do that in an environment of its own that also has this project's dev extra.
"""

import importlib
import inspect
import sys
import typing
from collections import abc
from typing import Any

import pydantic
import typing_extensions

from scripts import sdk_requests
from tests.wire.test_requests import CALL, PLAIN, WITH_TOOLS
from ttft_tui.config import endpoints, load
from ttft_tui.config.schema import Config, TargetEntry
from ttft_tui.core.choices import LEVELS, Cache
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.protocols import request_body

TYPES = {
    "openai": "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "azure": "openai.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "responses": "openai.types.responses.response_create_params:ResponseCreateParamsStreaming",
    "anthropic": "anthropic.types.message_create_params:MessageCreateParamsStreaming",
    "groq": "groq.types.chat.completion_create_params:CompletionCreateParams",
    "together": "together.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "digitalocean": "gradient.types.chat.completion_create_params:CompletionCreateParamsStreaming",
    "mistral": "mistralai.client.models:ChatCompletionStreamRequest",
    "openrouter": "openrouter.components:ChatRequest",
    "ollama": "ollama._types:ChatRequest",
}
# One model of each family that gets a body of its own, besides one that no rule matches.
MODELS = {
    "openai": ["gpt-6.1-terra", "gpt-6.3-astra", "gpt-5-mini", "gpt-4.1"],
    "azure": ["gpt-6.1-terra"],
    "responses": ["gpt-6.1-terra", "gpt-6.3-astra", "gpt-5-mini"],
    "anthropic": ["claude-sonnet-5-5", "claude-opus-5-6", "claude-haiku-4-5"],
    "gemini": ["gemini-3.8-flash", "gemini-3.5-flash-lite", "gemma-4-31b-it"],
    "groq": ["openai/gpt-oss-120b"],
    "mistral": ["mistral-small-latest", "mistral-large-latest"],
    "openrouter": ["anthropic/claude-sonnet-5", "openai/gpt-6.3-astra", "google/gemini-3.5-flash-lite"],
    "ollama": ["gpt-oss:20b"],
    "zai": ["glm-5.3"],
}
# Chat's bodies pass through as the user wrote them, so this one has only what every vendor takes.
TOOLS = Prompt(
    [
        WITH_TOOLS.messages[0],
        {"role": "user", "content": "Rain?"},
        WITH_TOOLS.messages[2] | {"content": ""},
        WITH_TOOLS.messages[3],
    ],
    {name: WITH_TOOLS.fields[name] for name in ("tools", "temperature")},
)
ONLY_TOOLS = Prompt(PLAIN.messages[1:], TOOLS.fields)


def fits(value: Any, kind: Any) -> bool:
    """Stricter than pydantic on a TypedDict: an unknown key does not fit, at any depth."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing_extensions.is_typeddict(kind):
        fields = typing_extensions.get_type_hints(kind, include_extras=True)
        required = {name for name, field in fields.items() if "Required[" in str(field)[:30]}
        known = isinstance(value, dict) and required <= value.keys() <= fields.keys()
        return known and all(fits(item, fields[name]) for name, item in value.items())
    if origin is typing.Literal:
        return value in arguments
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin is typing.Union or origin is type(int | str):
        return any(fits(value, option) for option in arguments)
    if origin in (list, abc.Iterable, abc.Sequence) or "SequenceNotStr" in str(origin):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return kind is Any or isinstance(value, (int, float) if kind is float else origin or kind)


def kept(sent: Any, parsed: Any) -> bool:
    """Whether a pydantic model kept all that it was given, rather than dropping what it did not know."""
    if isinstance(sent, dict):
        return isinstance(parsed, dict) and all(
            v is None or (k in parsed and kept(v, parsed[k])) for k, v in sent.items()
        )
    if isinstance(sent, list):
        return len(sent) == len(parsed) and all(map(kept, sent, parsed))
    return True


def accepted(provider: str, sent: dict[str, Any]) -> bool:
    if provider == "gemini":  # these models refuse unknown fields themselves
        from google.genai import types

        models = {"contents": list[types.Content], "systemInstruction": types.Content, "tools": list[types.Tool]}
        models |= {"generationConfig": types.GenerationConfig, "toolConfig": types.ToolConfig}
        return all(pydantic.TypeAdapter(models[name]).validate_python(value) for name, value in sent.items())
    if provider == "zai":
        from zai.api_resource.chat.completions import Completions

        return sent.keys() <= inspect.signature(Completions.create).parameters.keys()
    module, _, name = TYPES[provider].partition(":")
    kind = getattr(importlib.import_module(module), name)
    if typing_extensions.is_typeddict(kind):
        return fits(sent, kind)
    return kept(sent, kind.model_validate(sent).model_dump(by_alias=True, exclude_unset=True))


def bodies_for(provider: str, config: Config) -> abc.Iterator[dict[str, Any]]:
    cases: list[tuple[Prompt, Cache, str | None]] = [(PLAIN, "bust", level) for level in (None, *LEVELS)]
    cases += [(prompt, cache, None) for prompt in (PLAIN, TOOLS, ONLY_TOOLS) for cache in ("prefix", "reuse")]
    for model in ("m", *MODELS.get(provider, [])):
        for prompt, cache, level in cases:
            entry = TargetEntry(model=model, provider=provider, url="http://unused.example", reasoning=level)
            sent, _ = request_body(endpoints.resolve("t", entry, config, priced=False), prompt, 99, cache)
            if provider == "together":  # its SDK wants the user's own past calls numbered
                sent["messages"] = [with_numbered_call(message) for message in sent["messages"]]
            yield sent


def with_numbered_call(message: dict[str, Any]) -> dict[str, Any]:
    return message | {"tool_calls": [{"index": 0, **CALL}]} if "tool_calls" in message else message


def is_blind(provider: str, sent: dict[str, Any]) -> bool:
    try:
        return accepted(provider, sent | {"no_such_field": 1})
    except (KeyError, pydantic.ValidationError):
        return False


def check_types() -> int:
    """Prints how many bodies fit, and returns the number of faults."""
    config = load.load().config
    failures = 0
    for provider in (*TYPES, "gemini", "zai"):
        bodies = list(bodies_for(provider, config))
        refused = [sent for sent in bodies if not accepted(provider, sent)]
        print(f"{provider}: {len(bodies) - len(refused)}/{len(bodies)} fit", *refused[:1])
        failures += len(refused)
        if is_blind(provider, bodies[0]):
            print(f"{provider}: the check is blind")
            failures += 1
    return failures


def main() -> int:
    failures = check_types() + sdk_requests.compare()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
