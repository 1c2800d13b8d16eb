"""A file's items as single prompts, each cut where a model is due to reply."""

from collections.abc import Iterator
from pathlib import Path

from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json
from ttft_tui.core.plan import Prompt
from ttft_tui.core.units import plural
from ttft_tui.planning.items import Item
from ttft_tui.planning.items.item import Message
from ttft_tui.planning.omissions import Omissions


def is_question(message: Json) -> bool:
    content = message.get("content")
    is_filled = bool(content.strip() if isinstance(content, str) else content)
    return message["role"] == "user" and is_filled


class PromptMaker:
    """Makes a prompt of each item of one file, and remembers what it changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._omissions = Omissions(path)
        self._answered = 0
        self._scripts = 0

    def prompt_of(self, item: Item) -> Prompt | None:
        """None for an item that asks nothing, as large data sets have a few."""
        messages = self._up_to_the_question(item)
        if not messages:
            self._omissions.skip(item.place)
            return None
        for message in messages:
            self._omissions.leave_out(message.extras)
        prompt = Prompt([message.sent for message in messages], self._omissions.fields_of(item), expect=item.expect)
        self._omissions.check_expect(item.expect, item)
        self._omissions.check_images(prompt, item.place)
        return prompt

    def _up_to_the_question(self, item: Item) -> list[Message]:
        messages = item.messages
        asked = [index for index, message in enumerate(messages) if is_question(message.sent)]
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

    def nothing_found(self) -> UsageError:
        return self._omissions.nothing_found("prompts", mend="Write one on each line.")

    def notices(self) -> Iterator[str]:
        if self._answered:
            yield (
                f"{self.path}: the assistant's answer ends {plural(self._answered, 'item')}, so each is cut after its "
                'last user turn. To have a model continue an answer, give that item "prefill": true.'
            )
        if self._scripts:
            yield (
                f"{self.path}: only the first turn of {plural(self._scripts, 'item')} is sent, "
                "as the file has no replies for later turns to follow. To send them all, use --conversations."
            )
        yield from self._omissions.notices()
