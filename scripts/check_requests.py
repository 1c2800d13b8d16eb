"""Sets the bodies that we send against the request types of the vendors' own SDKs.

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

from tests.wire.test_requests import CALL, PLAIN, WITH_TOOLS, body
from ttft_tui.core.plan import Prompt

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


def main() -> int:
    # Chat's bodies pass through as the user wrote them, so this one has only what every vendor takes.
    turns = [{"role": "user", "content": "Rain?"}, WITH_TOOLS.messages[2] | {"content": ""}, WITH_TOOLS.messages[3]]
    tools = Prompt(
        [WITH_TOOLS.messages[0], *turns], {name: WITH_TOOLS.fields[name] for name in ("tools", "temperature")}
    )
    failures = 0
    for provider in (*TYPES, "gemini", "zai"):
        cases = [(PLAIN, "bust", level) for level in (None, "off", "low", "medium", "high")]
        cases += [(prompt, cache, None) for prompt in (PLAIN, tools) for cache in ("prefix", "reuse")]
        bodies = [body(provider, prompt, cache, reasoning=level)[0] for prompt, cache, level in cases]
        for sent in bodies if provider == "together" else ():  # its SDK wants the user's own past calls numbered
            sent["messages"] = [
                m | {"tool_calls": [{"index": 0, **CALL}]} if "tool_calls" in m else m for m in sent["messages"]
            ]
        refused = [sent for sent in bodies if not accepted(provider, sent)]
        try:
            blind = accepted(provider, bodies[0] | {"no_such_field": 1})
        except (KeyError, pydantic.ValidationError):
            blind = False
        print(
            f"{provider}: {len(bodies) - len(refused)}/{len(bodies)} fit",
            *refused[:1],
            *["(the check is blind)"] * blind,
        )
        failures += len(refused) + blind
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
