"""A conversation to hold with a model, as a file or the built-in set has it. Messages are in OpenAI's chat shape."""

from typing import Any

from msgspec import Struct

Message = dict[str, Any]


class Expect(Struct, frozen=True, kw_only=True):
    """What a usable reply does: its answer matches the regular expression `text`, and it calls `tool`."""

    text: str | None = None
    tool: str | None = None


class ToolResult(Struct, frozen=True, kw_only=True):
    """The `message` that answers a call to the tool `name`, and how long the tool takes."""

    name: str
    message: Message
    delay_ns: int = 0


class Step(Struct, frozen=True, kw_only=True):
    """One recorded reply of the assistant, and the results of the tools that it called."""

    reply: Message
    results: list[ToolResult] = []

    @property
    def messages(self) -> list[Message]:
        return [self.reply, *(result.message for result in self.results)]


class Turn(Struct, frozen=True, kw_only=True):
    """What the user says, and the `steps` that the file has in reply, if any."""

    asked: list[Message]
    steps: list[Step] = []
    expect: Expect | None = None

    @property
    def messages(self) -> list[Message]:
        return [*self.asked, *(message for step in self.steps for message in step.messages)]


class Conversation(Struct, frozen=True, kw_only=True):
    """The `opening`, such as a system prompt, comes before the first turn. `fields` go into every request."""

    turns: list[Turn]
    opening: list[Message] = []
    fields: dict[str, Any] = {}

    @property
    def messages(self) -> list[Message]:
        return [*self.opening, *(message for turn in self.turns for message in turn.messages)]

    def recorded_requests(self, index: int) -> int:
        """How many requests this turn takes with recorded history: one for each reply, and for one that is due."""
        steps = self.turns[index].steps
        is_last = index == len(self.turns) - 1
        awaits_reply = not steps or (is_last and bool(steps[-1].results))
        return len(steps) + 1 if awaits_reply else len(steps)
