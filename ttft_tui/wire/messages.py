"""Reading and marking prompts in OpenAI's chat shape, ahead of each protocol's translation."""

import json
import os
import random
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from ttft_tui.core.choices import Cache
from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text, loads, map_text
from ttft_tui.core.plan import Prompt
from ttft_tui.core.text import estimate_tokens, first_visible, well_formed
from ttft_tui.wire.images import TOKENS_PER_IMAGE, Image, image_in, is_image

SYSTEM_ROLES = ("system", "developer")
MARKER_LETTERS = 7
MARKER_BYTES = 6
# The key under which a model's message holds itself as its protocol gave it. It is never sent.
OWN = "_own"
# Servers refuse an empty message, and some templates two user messages in a row. So this stands for a silent reply.
NO_ANSWER = "(no answer)"
# OpenAI refuses a history in which a function's name has one of these, although its models write such names.
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json


@dataclass
class Draft:
    """A prompt on its way into one protocol. What a translation does not take is dropped, and named."""

    messages: list[Json]
    fields: Json
    model: str
    max_tokens: int
    cache: Cache = "bust"
    provider: str = ""
    in_conversation: bool = False
    lost: set[str] = field(default_factory=set)
    offered: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.offered = set(tools_by_name(self.fields.get("tools")))

    def take(self, **names: str) -> Json:
        """The fields that exist, each under this protocol's name for it."""
        taken = {new: self.fields.pop(old, None) for old, new in names.items()}
        return {name: value for name, value in taken.items() if value is not None}

    def take_all(self) -> Json:
        taken = self.fields
        self.fields = {}
        return taken

    def take_stops(self, name: str) -> Json:
        stop = self.fields.pop("stop", None)
        if not stop:
            return {}
        return {name: [stop] if isinstance(stop, str) else stop}

    def take_functions(self) -> list[Json]:
        tools = as_objects(self.fields.pop("tools", None))
        self.lost.update(f"{tool.get('type')} tools" for tool in tools if "function" not in tool)
        return [as_object(tool["function"]) for tool in tools if "function" in tool]

    def take_tool_choice(self) -> tuple[str, str]:
        """`auto`, `none`, `required` or nothing, and the function's name if one is forced."""
        choice = self.fields.pop("tool_choice", None)
        forced = as_object(as_object(choice).get("function"))
        if name := as_text(forced.get("name")):
            return "required", name
        return as_text(choice), ""

    def images(self, message: Json) -> list[Image]:
        return [piece for piece in self.pieces(message) if isinstance(piece, Image)]

    def pieces(self, message: Json) -> list[str | Image]:
        """Its text and images, in order. Parts of text that follow each other are joined."""
        content = message.get("content")
        parts = [{"text": content}] if isinstance(content, str) else as_objects(content)
        pieces: list[str | Image] = []
        for part in parts:
            text = as_text(part.get("text"))
            if image := image_in(part):
                pieces.append(image)
            elif "text" not in part:
                self.lost.add(f"{part.get('type')} content")
            elif text and pieces and isinstance(pieces[-1], str):
                pieces[-1] += f"\n{text}"
            elif text:
                pieces.append(text)
        return pieces

    def text(self, message: Json) -> str:
        """For a message in which the protocol has no place for an image."""
        if self.images(message):
            self.lost.add(f"images in {message.get('role')} messages")
        return text_of(message)

    def text_pieces(self, message: Json) -> list[str | Image]:
        text = self.text(message)
        return [text] if text else []

    @property
    def system(self) -> str:
        return "\n\n".join(self.text(message) for message in self.messages if _is_system(message))

    @property
    def turns(self) -> list[Json]:
        return [message for message in self.messages if not _is_system(message)]

    def is_silent(self, message: Json) -> bool:
        """Whether it is an earlier reply with neither an answer nor a call, as when the cap cut its reasoning."""
        if not self.is_history(message) or message.get("tool_calls"):
            return False
        return first_visible(text_of(message)) is None

    def is_history(self, message: Json) -> bool:
        """Whether it is a reply in a conversation. A single prompt's messages are its author's business."""
        return OWN in message or (self.in_conversation and message.get("role") == "assistant")

    def mended_call(self, function: Json) -> Json:
        """The `name` and `arguments` of a call. Servers parse those of a history, and refuse broken ones."""
        name = as_text(function.get("name"))
        arguments = function.get("arguments")
        if name not in self.offered:
            name = _NOT_IN_A_NAME.sub("_", name)
        if not isinstance(arguments, str) or not arguments_object(arguments):
            arguments = json.dumps(arguments_object(arguments))
        return function | {"name": name, "arguments": arguments}


def _is_system(message: Json) -> bool:
    return message.get("role") in SYSTEM_ROLES


def text_of(message: Json) -> str:
    content = message.get("content")
    if isinstance(content, str):
        return content
    texts = [as_text(part.get("text")) for part in as_objects(content)]
    return "\n".join(text for text in texts if text)


def calls_of(message: Json) -> list[ToolCall]:
    calls = []
    for call in as_objects(message.get("tool_calls")):
        function = as_object(call.get("function"))
        arguments = arguments_object(function.get("arguments"))
        calls.append(ToolCall(id=as_text(call.get("id")), name=as_text(function.get("name")), arguments=arguments))
    return calls


def arguments_object(value: Any) -> Json:
    """They come as an object, or as the JSON text of one. Anything else is taken for none."""
    if not isinstance(value, str):
        return as_object(value)
    try:
        arguments = as_object(loads(value))
    except ValueError:
        return {}
    may_hold_half_a_pair = "\\u" in value
    return as_object(map_text(arguments, well_formed)) if may_hold_half_a_pair else arguments


def tools_by_name(tools: Any) -> dict[str, Json]:
    """What each of a request's tools says of itself: its name, its parameters and so on."""
    described = [as_object(tool.get("function") or tool.get("custom")) for tool in as_objects(tools)]
    return {as_text(tool.get("name")): tool for tool in described if tool}


def own_form(message: Json, protocol: str) -> list[Json]:
    """Copies of the blocks, parts or items in which this protocol gave the message. Empty if it did not."""
    return [dict(part) for part in as_objects(as_object(message.get(OWN)).get(protocol))]


def with_tool_names(messages: list[Json]) -> list[Json]:
    """Each result gets the `name` of the function that it answers, for protocols that match by name."""
    named = []
    names: dict[str, Any] = {}
    for message in messages:
        for call in as_objects(message.get("tool_calls")):
            names[as_text(call.get("id"))] = as_object(call.get("function")).get("name")
        if message.get("role") == "tool":
            name = names.get(as_text(message.get("tool_call_id"))) or message.get("name")
            named.append(message | {"name": as_text(name)})
        else:
            named.append(message)
    return named


def whole_text(prompt: Prompt) -> str:
    """All the text that the model reads, for estimating its tokens."""
    texts = []
    for message in prompt.messages:
        texts.append(text_of(message))
        for call in as_objects(message.get("tool_calls")):
            function = as_object(call.get("function"))
            texts.append(f"{function.get('name', '')} {function.get('arguments', '')}")
    if tools := prompt.fields.get("tools"):
        texts.append(str(tools))
    return "\n".join(texts)


def attachments(prompt: Prompt) -> list[Json]:
    """The parts of its messages that are not text: images, sound and files."""
    parts = [part for message in prompt.messages for part in as_objects(message.get("content"))]
    return [part for part in parts if "text" not in part or is_image(part)]


def image_tokens(prompt: Prompt) -> int:
    return TOKENS_PER_IMAGE * len([part for part in attachments(prompt) if is_image(part)])


def estimated_tokens(prompt: Prompt) -> int:
    return estimate_tokens(whole_text(prompt)) + image_tokens(prompt)


def question(prompt: Prompt) -> str:
    """What the user asked last, which is what panes and recordings show."""
    for message in reversed(prompt.messages):
        if message.get("role") == "user":
            return text_of(message)
    return ""


def fresh_marker(letters: str = "") -> str:
    """Never seeded: a second run with the same seed must not find the first one's prompts cached."""
    if letters:
        return " ".join(random.SystemRandom().choices(letters, k=MARKER_LETTERS))
    return f"[{os.urandom(MARKER_BYTES).hex()}]"


def marked(prompt: Prompt, cache: Cache, marker: str) -> Prompt:
    """The prompt with the marker where the cache mode wants it."""
    if cache == "reuse":
        return prompt
    messages = list(prompt.messages)
    if cache == "prefix":
        place = _after_system(messages)
        messages[place] = _marked_message(messages[place], marker)
        return replace(prompt, messages=messages)
    messages[0] = _marked_message(messages[0], marker)
    return replace(prompt, messages=messages, fields=_with_marked_tools(prompt.fields, marker))


def _after_system(messages: list[Json]) -> int:
    for place, message in enumerate(messages):
        if not _is_system(message):
            return place
    return 0


def _marked_message(message: Json, marker: str) -> Json:
    content = message.get("content")
    if isinstance(content, list):
        return message | {"content": [{"type": "text", "text": marker}, *content]}
    return message | {"content": f"{marker}\n{content or ''}"}


def _with_marked_tools(fields: Json, marker: str) -> Json:
    """Providers put tools ahead of the system prompt, where they would still be cached."""
    tools = as_objects(fields.get("tools"))
    function = as_object(tools[0].get("function")) if tools else {}
    if not function:
        return fields
    description = f"{marker} {as_text(function.get('description'))}"
    first = tools[0] | {"function": function | {"description": description}}
    return fields | {"tools": [first, *tools[1:]]}


def offered_tools(fields: Json) -> dict[str, Json]:
    """Each tool by its name. One of OpenAI's custom tools `takes_text` in place of JSON."""
    offered = tools_by_name(fields.get("tools"))
    for tool in as_objects(fields.get("tools")):
        if custom := as_object(tool.get("custom")):
            offered[as_text(custom.get("name"))] = {"takes_text": True}
    return offered | {as_text(function.get("name")): function for function in as_objects(fields.get("functions"))}
