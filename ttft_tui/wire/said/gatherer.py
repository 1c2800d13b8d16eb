"""What the gatherers of all protocols share."""

import json
import os
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from ttft_tui.core.jsontext import Json, as_text
from ttft_tui.core.record import Kind
from ttft_tui.core.text import well_formed
from ttft_tui.wire.call_ids import plain_id
from ttft_tui.wire.messages import OWN
from ttft_tui.wire.reading import Reading


class Growing(list[str]):
    """A text that comes in pieces. Joining them once is cheaper than making a longer string for each."""


class Call(NamedTuple):
    """A tool call as the server gave it. The arguments are text, or an object."""

    id: Any
    name: Any
    arguments: Any


class Gatherer(ABC):
    """Follows one reply as it comes, so that no long parse holds up other streams when it ends."""

    protocol: ClassVar[str]

    @abstractmethod
    def add_frame(self, frame: Json, reading: Reading) -> None:
        """Takes a frame that the protocol's `read` has just seen."""

    @abstractmethod
    def add_text(self, kind: Kind, text: str) -> None:
        """Takes the text of a plain frame, which carries on from the last text of its kind."""

    @abstractmethod
    def _form(self, answer: str, had_tags: bool) -> list[Json]:
        """The message in the protocol's own terms: its blocks, parts or items, or just itself."""

    @abstractmethod
    def _calls(self, form: list[Json]) -> list[Call]: ...

    def message(self, answer: str, had_tags: bool) -> Json:
        """In OpenAI's chat shape. If the text `had_tags` of inline reasoning, `answer` is what is left of it."""
        if had_tags:
            answer = answer.lstrip()
        form = self._form(answer, had_tags)
        message: Json = {"role": "assistant", "content": answer or None}
        if calls := self._calls(form):
            message["tool_calls"] = [_in_chat_shape(call) for call in calls]
        message[OWN] = {self.protocol: form}
        return message


def _in_chat_shape(call: Call) -> Json:
    function = {"name": as_text(call.name), "arguments": arguments_text(call.arguments)}
    return {"id": as_text(call.id) or made_up_id(), "type": "function", "function": function}


def made_up_id() -> str:
    return plain_id(os.urandom(8).hex())


def arguments_text(arguments: Any) -> str:
    if arguments is None:
        return "{}"
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def grow(holder: Json, key: str, text: Any) -> None:
    """Adds a piece to the text in one field."""
    if not isinstance(text, str):
        return
    so_far = holder.get(key)
    if not isinstance(so_far, Growing):
        so_far = Growing([as_text(so_far)])
        holder[key] = so_far
    so_far.append(text)


def settled(value: Any) -> Any:
    """A copy with each growing text joined, and with no half of a surrogate pair, which could not be sent."""
    if isinstance(value, Growing):
        return well_formed("".join(value))
    if isinstance(value, dict):
        return {well_formed(key): settled(item) for key, item in value.items()}
    if isinstance(value, list):
        return [settled(item) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def with_one_answer(form: list[Json], texts: list[Json], answer: Json) -> list[Json]:
    """The form with `answer` in the place of the first of its `texts`, and without the others."""
    if not texts:
        return form
    others = {id(text) for text in texts[1:]}
    return [answer if part is texts[0] else part for part in form if id(part) not in others]
