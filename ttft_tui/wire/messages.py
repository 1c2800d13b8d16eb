"""Reading and marking prompts in OpenAI's chat shape, ahead of each protocol's translation."""

import random
from dataclasses import dataclass, field
from typing import Any

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text, loads
from ttft_tui.core.plan import Prompt

SYSTEM_ROLES = ("system", "developer")
MARKER_LETTERS = 7


@dataclass
class Draft:
    """A prompt on its way into one protocol. What a translation does not take is dropped, and named."""

    messages: list[Json]
    fields: Json
    model: str
    max_tokens: int
    cache: Cache = "bust"
    lost: set[str] = field(default_factory=set)

    def take(self, **names: str) -> Json:
        """The fields that exist, each under this protocol's name for it."""
        taken = {new: self.fields.pop(old, None) for old, new in names.items()}
        return {name: value for name, value in taken.items() if value is not None}

    def take_stops(self, name: str) -> Json:
        stop = self.fields.pop("stop", None)
        return {name: [stop] if isinstance(stop, str) else stop} if stop else {}

    def take_functions(self) -> list[Json]:
        tools = as_objects(self.fields.pop("tools", None))
        self.lost.update(f"{tool.get('type')} tools" for tool in tools if "function" not in tool)
        return [as_object(tool["function"]) for tool in tools if "function" in tool]

    def take_tool_choice(self) -> tuple[str, str]:
        """`auto`, `none`, `required` or nothing, and the function's name if one is forced."""
        choice = self.fields.pop("tool_choice", None)
        name = as_text(as_object(as_object(choice).get("function")).get("name"))
        return "required" if name else as_text(choice), name

    def text(self, message: Json) -> str:
        parts = as_objects(message.get("content"))
        self.lost.update(f"{part.get('type')} content" for part in parts if "text" not in part)
        return text_of(message)

    @property
    def system(self) -> str:
        return "\n\n".join(self.text(m) for m in self.messages if m.get("role") in SYSTEM_ROLES)

    @property
    def turns(self) -> list[Json]:
        return [message for message in self.messages if message.get("role") not in SYSTEM_ROLES]

    def tool_name(self, result: Json) -> str:
        """The function that a tool message answers, for protocols that match by name."""
        calls = (call for message in self.messages for call in calls_of(message))
        return next((name for id_, name, _ in calls if id_ == result.get("tool_call_id")), "")


def text_of(message: Json) -> str:
    content = message.get("content")
    return as_text(content) or "\n".join(filter(None, (as_text(p.get("text")) for p in as_objects(content))))


def calls_of(message: Json) -> list[tuple[str, str, Json]]:
    """An assistant message's tool calls: id, name and arguments."""
    calls = []
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        arguments: Any = function.get("arguments")
        try:
            arguments = loads(arguments) if isinstance(arguments, str) else arguments
        except ValueError:
            arguments = {}
        calls.append((as_text(call.get("id")), as_text(function.get("name")), as_object(arguments)))
    return calls


def whole_text(prompt: Prompt) -> str:
    """All that the model reads, for estimating its tokens."""
    tools = prompt.fields.get("tools")
    return "\n".join([*map(text_of, prompt.messages), *([str(tools)] if tools else [])])


def question(prompt: Prompt) -> str:
    """What the user asked last, which is what panes and recordings show."""
    return next((text_of(m) for m in reversed(prompt.messages) if m.get("role") == "user"), "")


def fresh_marker(letters: str = "") -> str:
    """Never seeded: a second run with the same seed must not find the first one's prompts cached."""
    chance = random.SystemRandom()
    return " ".join(chance.choices(letters, k=MARKER_LETTERS)) if letters else f"[{chance.getrandbits(48):012x}]"


def marked(prompt: Prompt, cache: Cache, marker: str) -> Prompt:
    """The prompt with the marker where the cache mode wants it."""
    if cache == "reuse":
        return prompt
    messages, fields = list(prompt.messages), prompt.fields
    after_system = next((i for i, m in enumerate(messages) if m.get("role") not in SYSTEM_ROLES), 0)
    index = 0 if cache == "bust" else after_system
    content = messages[index].get("content")
    if isinstance(content, list):
        content = [{"type": "text", "text": marker}, *content]
    else:
        content = f"{marker}\n{content or ''}"
    messages[index] = messages[index] | {"content": content}
    tools = as_objects(fields.get("tools"))
    if cache == "bust" and tools and (function := as_object(tools[0].get("function"))):
        # Providers put tools ahead of the system prompt, where they would still be cached.
        described = function | {"description": f"{marker} {as_text(function.get('description'))}"}
        fields = fields | {"tools": [tools[0] | {"function": described}, *tools[1:]]}
    return Prompt(messages, fields)
