"""What was left out of a file's items on their way to becoming requests, and the notices that say so."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ttft_tui.core.conversation import Expect
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json
from ttft_tui.core.plan import Prompt
from ttft_tui.core.units import plural
from ttft_tui.planning.items import Item
from ttft_tui.planning.items.columns import listed_names
from ttft_tui.planning.items.item import Place
from ttft_tui.planning.items.request_fields import OPENAI_FIELDS
from ttft_tui.wire.images import image_in, is_image
from ttft_tui.wire.messages import attachments, offered_tools

# These decide the measurement, so they come from the run and not from a file.
OVERRULED_FIELDS = ("model", "max_tokens", "max_completion_tokens", "n")
# So do these. Every request streams, so leaving them out needs no notice.
STREAMING_FIELDS = ("stream", "stream_options")


def _has_unreadable_image(prompt: Prompt) -> bool:
    return any(is_image(part) and image_in(part) is None for part in attachments(prompt))


@dataclass
class Omissions:
    path: Path
    _skipped: list[Place] = field(default_factory=list)
    _first_unreadable_image: Place | None = None
    _with_own_system: int = 0
    _first_call_without_tools: Place | None = None
    _unsent: set[str] = field(default_factory=set)
    _foreign: set[str] = field(default_factory=set)

    def skip(self, place: Place) -> None:
        self._skipped.append(place)

    def leave_out(self, names: Iterable[str]) -> None:
        self._unsent.update(names)

    def keep_own_system(self) -> None:
        self._with_own_system += 1

    def check_expect(self, expect: Expect | None, item: Item) -> None:
        """No model could call a tool that it was not offered. An item with no tools may get them from --body."""
        if not (expect and expect.tool):
            return
        offered = list(offered_tools(item.fields))
        if not offered:
            self._first_call_without_tools = self._first_call_without_tools or item.place
        elif expect.tool not in offered:
            raise UsageError(
                f"{item.place}: 'expect' names the tool {listed_names([expect.tool])}, which is not offered. "
                f"Name one of: {listed_names(offered)}."
            )

    def check_images(self, prompt: Prompt, place: Place) -> None:
        if not self._first_unreadable_image and _has_unreadable_image(prompt):
            self._first_unreadable_image = place

    def fields_of(self, item: Item) -> Json:
        """Those that are sent. The item's others are noted."""
        self.leave_out(name for name in item.extras if name not in STREAMING_FIELDS)
        fields = {}
        for name, value in item.fields.items():
            if name in OVERRULED_FIELDS:
                self._unsent.add(name)
            elif name not in STREAMING_FIELDS:
                fields[name] = value
        self._foreign.update(name for name in fields if name not in OPENAI_FIELDS)
        return fields

    def nothing_found(self, what: str, mend: str) -> UsageError:
        if self._skipped:
            return UsageError(f"{self.path} holds no {what}: no item has a turn with text from the role 'user'.")
        return UsageError(f"{self.path} holds no {what}. {mend}")

    def notices(self) -> Iterator[str]:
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
        if self._with_own_system:
            yield f"{self.path}: --system is left out of {plural(self._with_own_system, 'item')} with a system prompt."
        if self._first_call_without_tools:
            yield f"{self._first_call_without_tools}: 'expect' names a tool, but the item offers none. Add its 'tools'."
        if self._unsent:
            yield f"{self.path}: these fields are not sent: {listed_names(sorted(self._unsent))}."
        if self._foreign:
            names = sorted(self._foreign)
            yield (
                f"{self.path}: these fields are not in OpenAI's API, and go to servers of its kind as they are: "
                f"{listed_names(names)}. To leave one out, add --body '{json.dumps({names[0]: None})}'."
            )
