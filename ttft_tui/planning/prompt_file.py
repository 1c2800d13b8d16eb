"""A file's items as single prompts, and the notices that say what was left out of them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json
from ttft_tui.core.plan import Prompt
from ttft_tui.core.units import plural
from ttft_tui.planning.items import Item
from ttft_tui.planning.items.columns import listed_names
from ttft_tui.planning.items.item import Message, Place
from ttft_tui.planning.items.request_fields import OPENAI_FIELDS
from ttft_tui.wire.images import image_in, is_image
from ttft_tui.wire.messages import attachments

# These decide the measurement, so they come from the run and not from a prompt file.
OVERRULED_FIELDS = ("model", "max_tokens", "max_completion_tokens", "n")
# So do these. Every request streams, so leaving them out needs no notice.
STREAMING_FIELDS = ("stream", "stream_options")


def _is_question(message: Json) -> bool:
    content = message.get("content")
    is_filled = bool(content.strip() if isinstance(content, str) else content)
    return message["role"] == "user" and is_filled


def _has_unreadable_image(prompt: Prompt) -> bool:
    return any(is_image(part) and image_in(part) is None for part in attachments(prompt))


@dataclass
class PromptMaker:
    """Makes a prompt of each item of one file, and remembers what it changed."""

    path: Path
    _answered: int = 0
    _scripts: int = 0
    _skipped: list[Place] = field(default_factory=list)
    _first_unreadable_image: Place | None = None
    _unsent: set[str] = field(default_factory=set)
    _foreign: set[str] = field(default_factory=set)

    def prompt_of(self, item: Item) -> Prompt | None:
        """None for an item that asks nothing, as large data sets have a few."""
        messages = self._up_to_the_question(item)
        if not messages:
            self._skipped.append(item.place)
            return None
        self._unsent.update(name for name in item.extras if name not in STREAMING_FIELDS)
        for message in messages:
            self._unsent.update(message.extras)
        prompt = Prompt([message.sent for message in messages], self._fields(item))
        if not self._first_unreadable_image and _has_unreadable_image(prompt):
            self._first_unreadable_image = item.place
        return prompt

    def _up_to_the_question(self, item: Item) -> list[Message]:
        messages = item.messages
        asked = [index for index, message in enumerate(messages) if _is_question(message.sent)]
        ends_with_answer = bool(messages) and messages[-1].sent["role"] == "assistant" and not item.is_prefill
        if not (item.is_script or ends_with_answer):
            return messages
        if not asked:
            return []
        if ends_with_answer:
            self._answered += 1
            return messages[: asked[-1] + 1]
        if len(asked) > 1:
            self._scripts += 1
        return messages[: asked[0] + 1]

    def _fields(self, item: Item) -> Json:
        fields = {}
        for name, value in item.fields.items():
            if name in OVERRULED_FIELDS:
                self._unsent.add(name)
            elif name not in STREAMING_FIELDS:
                fields[name] = value
        self._foreign.update(name for name in fields if name not in OPENAI_FIELDS)
        return fields

    def nothing_found(self) -> UsageError:
        if self._skipped:
            return UsageError(f"{self.path} holds no prompts: no item has a turn with text from the role 'user'.")
        return UsageError(f"{self.path} holds no prompts. Write one on each line.")

    def notices(self) -> Iterator[str]:
        if self._answered:
            yield (
                f"{self.path}: the assistant's answer ends {plural(self._answered, 'item')}, so each is cut after its "
                'last user turn. To have a model continue an answer, give that item "prefill": true.'
            )
        if self._scripts:
            yield (
                f"{self.path}: only the first turn of {plural(self._scripts, 'item')} is sent, "
                "as the file has no replies for later turns to follow."
            )
        if self._skipped:
            first = self._skipped[0]
            yield (
                f"{self.path}: skipped {plural(len(self._skipped), 'item')} with no user turn, "
                f"the first at {first.unit} {first.number}."
            )
        if self._first_unreadable_image:
            yield (
                f"{self._first_unreadable_image}: an image is neither a data: URL nor a web address. "
                "Image files are not opened, so put it in as a data: URL."
            )
        if self._unsent:
            yield f"{self.path}: these fields are not sent: {listed_names(sorted(self._unsent))}."
        if self._foreign:
            names = sorted(self._foreign)
            yield (
                f"{self.path}: these fields are not in OpenAI's API, and go to servers of its kind as they are: "
                f"{listed_names(names)}. To leave one out, add --body '{json.dumps({names[0]: None})}'."
            )
