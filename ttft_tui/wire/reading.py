"""What a protocol's frames have said so far, in terms that all protocols share."""

import json
from dataclasses import dataclass, field
from typing import Any

from ttft_tui.core.jsontext import as_text
from ttft_tui.core.record import Kind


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
    scratch: dict[str, Any] = field(default_factory=dict)

    def say(self, kind: Kind, text: Any) -> None:
        if text and isinstance(text, str):
            self.pieces.append((kind, text))

    def call(self, name: Any, arguments: Any) -> None:
        """A tool call, or a piece of one. Arguments come as text or as a whole object."""
        if isinstance(arguments, dict):
            arguments = json.dumps(arguments, ensure_ascii=False) if arguments else ""
        name = as_text(name)
        if name and self.scratch.get("called"):
            name = "\n" + name
        self.scratch["called"] = True
        self.say("tool", (name + " " if name else "") + as_text(arguments))

    def identify(self, response_id: Any) -> None:
        self.response_id = self.response_id or as_text(response_id)

    def count(self, **counts: int | None) -> None:
        """Servers send running totals, so the last value of each wins."""
        self.counts.update({name: value for name, value in counts.items() if value is not None})

    def finish(self, reason: Any, capped: tuple[str, ...], refused: tuple[str, ...] = ()) -> None:
        if reason and isinstance(reason, str):
            self.finished = True
            self.capped = self.capped or reason in capped
            self.refused = reason if reason in refused else self.refused

    def fail(self, body: Any) -> None:
        self.error = self.error or error_message(body) or "the server sent an error with no message"
        self.done = True


def error_message(body: Any) -> str:
    """The text of an error, wherever this provider keeps it."""
    if isinstance(body, dict):
        for key in ("error", "message", "detail", "msg"):
            if message := error_message(body.get(key)):
                return message
        return json.dumps(body, ensure_ascii=False) if body else ""
    if isinstance(body, list):
        return "; ".join(filter(None, map(error_message, body[:5])))
    return as_text(body)
