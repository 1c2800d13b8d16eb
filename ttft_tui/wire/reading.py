"""What a protocol's frames have said so far, in terms that all protocols share.

A reader runs for every token, so it looks whether a field is there before it calls anything.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from ttft_tui.core.jsontext import Json, as_count, as_object, as_text
from ttft_tui.core.record import Kind
from ttft_tui.core.text import is_invisible
from ttft_tui.wire.finishes import Finish, finish_of

MESSAGE_KEYS = ("error", "errors", "Error", "message", "Message", "detail", "msg", "status_msg", "error_msg")
MOST_MESSAGES = 5
NANO = 10**9


@dataclass(slots=True)
class Reading:
    """`finished`: the model or the protocol said that the reply is over. `done`: nothing of interest can follow."""

    pieces: list[tuple[Kind, str]] = field(default_factory=list)
    # The kinds of text that have come piece by piece.
    streamed: set[Kind] = field(default_factory=set)
    has_recap: bool = False
    # The index of the choice that is being followed, from its first text on.
    choice: int | None = None
    response_id: str = ""
    origin: dict[str, str] = field(default_factory=dict)
    finished: bool = False
    done: bool = False
    finish_reason: str = ""
    finish_kind: Finish | None = None
    error: str | None = None
    error_body: Any = None
    complaint: Json | None = None
    # Input includes the cached part, and output includes reasoning, whatever the provider does.
    counts: dict[str, int] = field(default_factory=dict)
    has_usage: bool = False
    # For a protocol that counts the input in parts, which come in different frames.
    input_parts: dict[str, int] = field(default_factory=dict)
    # What the server says that it charged. Only OpenRouter's is known to be in dollars.
    cost: float | None = None
    is_openrouter: bool = False
    _in_calls: bool = False

    @property
    def capped(self) -> bool:
        return self.finish_kind is Finish.CAPPED

    def say(self, kind: Kind, text: Any) -> None:
        if not (text and isinstance(text, str)):
            return
        if kind not in self.streamed:
            if is_invisible(text):
                return  # a gateway's filler, to keep the connection open
            self.streamed.add(kind)
        self.pieces.append((kind, text))

    def recap(self, whole: "Reading") -> None:
        """Takes from a whole message what was not streamed before it. Reasoning cannot follow the answer."""
        for kind, text in whole.pieces:
            is_known = bool(self.streamed) if kind == "reasoning" else kind in self.streamed
            if not is_known:
                self.pieces.append((kind, text))
                self.has_recap = True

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
        """A keep-alive has an id of its own, so the one that came with the first text stands."""
        if not (self.response_id and self.streamed):
            self.response_id = as_text(response_id) or self.response_id

    def count(self, **counts: int | None) -> None:
        """Servers send running totals, so the last value of each wins. A zero is what a gateway fills a gap with."""
        for name, value in counts.items():
            if value:
                self.counts[name] = value
            elif value is not None:
                self.counts.setdefault(name, value)

    def charge(self, usage: Json) -> None:
        """With the user's own key, OpenRouter's `cost` is only its fee, and the upstream charges the rest."""
        nanos = as_count(usage.get("cost"), scale=NANO)
        if nanos is None:
            return
        upstream_nanos = as_count(as_object(usage.get("cost_details")).get("upstream_inference_cost"), scale=NANO)
        if usage.get("is_byok") and upstream_nanos is not None:
            nanos += upstream_nanos
        self.cost = nanos / NANO
        self.is_openrouter = "is_byok" in usage

    def finish(self, reason: Any, kind: Finish | None = None) -> None:
        """`kind` is for a reason whose place says what it means. A good reason never hides an earlier one."""
        reason = as_text(reason)
        kind = kind or finish_of(reason)
        if kind is None:
            return
        self.finished = True
        if self.finish_kind in (None, Finish.GOOD) or kind is Finish.BROKEN:
            self.finish_reason = reason
            self.finish_kind = kind

    def end(self) -> None:
        """The protocol's own last frame came."""
        self.finished = True
        self.done = True

    def fail(self, body: Any) -> None:
        if self.error is None:
            self.error = error_message(body) or "the server sent an error with no message"
            self.error_body = body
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
