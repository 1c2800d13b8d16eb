"""What a protocol's frames have said so far, in terms that all protocols share.

A reader runs for every token, so it looks whether a field is there before it calls anything.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from ttft_tui.core.jsontext import as_text
from ttft_tui.core.record import Kind

MESSAGE_KEYS = ("error", "message", "detail", "msg")
MOST_MESSAGES = 5


@dataclass(slots=True)
class Reading:
    """`finished`: the model said why it stopped. `done`: nothing of interest can follow."""

    pieces: list[tuple[Kind, str]] = field(default_factory=list)
    response_id: str = ""
    finished: bool = False
    done: bool = False
    capped: bool = False
    refused: str = ""
    error: str | None = None
    # Input includes the cached part, and output includes reasoning, whatever the provider does.
    counts: dict[str, int] = field(default_factory=dict)
    has_usage: bool = False
    # For a protocol that counts the input in parts, which come in different frames.
    input_parts: dict[str, int] = field(default_factory=dict)
    _in_calls: bool = False

    def say(self, kind: Kind, text: Any) -> None:
        if text and isinstance(text, str):
            self.pieces.append((kind, text))

    def call(self, name: Any, arguments: Any) -> None:
        """A tool call, or a piece of one. Arguments come as text or as a whole object."""
        if arguments and isinstance(arguments, dict):
            arguments = json.dumps(arguments, ensure_ascii=False)
        text = as_text(arguments)
        if as_text(name):
            line_break = "\n" if self._in_calls else ""
            text = f"{line_break}{name} {text}"
        self._in_calls = True
        self.say("tool", text)

    def identify(self, response_id: Any) -> None:
        self.response_id = self.response_id or as_text(response_id)

    def count(self, **counts: int | None) -> None:
        """Servers send running totals, so the last value of each wins."""
        for name, value in counts.items():
            if value is not None:
                self.counts[name] = value

    def finish(self, reason: Any, capped: tuple[str, ...], refused: tuple[str, ...] = ()) -> None:
        """`capped` and `refused` are this protocol's reasons that mean so."""
        if not as_text(reason):
            return
        self.finished = True
        if reason in capped:
            self.capped = True
        if reason in refused:
            self.refused = reason

    def end(self) -> None:
        """The protocol's own last frame came."""
        self.finished = True
        self.done = True

    def fail(self, body: Any) -> None:
        self.error = self.error or error_message(body) or "the server sent an error with no message"
        self.done = True


def error_message(body: Any) -> str:
    """The text of an error, wherever this provider keeps it."""
    if isinstance(body, dict):
        for key in MESSAGE_KEYS:
            if message := error_message(body.get(key)):
                return message
        return json.dumps(body, ensure_ascii=False) if body else ""
    if isinstance(body, list):
        messages = [error_message(item) for item in body[:MOST_MESSAGES]]
        return "; ".join(message for message in messages if message)
    return as_text(body)
