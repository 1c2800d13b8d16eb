"""What the readers of all protocols share."""

from typing import Any

from ttft_tui.core.jsontext import Json, as_count, as_text
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.said.gatherer import arguments_text

EARLIER_REASONING = "the reasoning of earlier replies"
# These say how a reply is delivered or booked, and not what is asked.
INCIDENTAL = (
    *("stream", "stream_options", "store", "include", "keep_alive", "anthropic_version", "cache_control"),
    *("metadata", "user", "safety_identifier", "prompt_cache_key", "labels"),
)


class Reader:
    """A request on its way out of one protocol. What no reader takes of the body is kept as that protocol's own.

    A message is spelt the same however the request spelt it, so that a history that is sent again is recognised.
    """

    def __init__(self, protocol: str, body: Json) -> None:
        self.protocol = protocol
        self.body = {name: value for name, value in body.items() if name not in INCIDENTAL and value is not None}
        self.messages: list[Json] = []
        self.fields: Json = {}
        self.left_out: set[str] = set()
        self.has_native_tools = False
        self.cap: int | None = None

    def take(self, name: str) -> Any:
        return self.body.pop(name, None)

    def take_cap(self, holder: Json, *names: str) -> None:
        """The first of these fields that holds a count. A zero is no cap."""
        given = [holder.pop(name, None) for name in names]
        self.cap = as_count(*given) or None

    def move(self, holder: Json, **names: str) -> None:
        """Each keyword is a field in OpenAI's shape, with this protocol's name for it."""
        for ours, theirs in names.items():
            if (value := holder.pop(theirs, None)) is not None:
                self.fields[ours] = value

    def say(self, role: str, parts: list[Json], calls: list[Json] | None = None) -> None:
        """Nothing is added for a message that holds nothing."""
        message: Json = {"role": role, "content": content_of(parts)}
        if calls:
            message["tool_calls"] = calls
        if message["content"] or calls:
            self.messages.append(message)

    def answer_call(self, call_id: Any, parts: list[Json]) -> None:
        self.messages.append({"role": "tool", "tool_call_id": as_text(call_id), "content": content_of(parts) or ""})

    def offer(self, name: Any, description: Any, schema: Any) -> None:
        described = {"name": name, "description": description, "parameters": schema}
        function = {key: value for key, value in described.items() if value is not None}
        self.fields.setdefault("tools", []).append({"type": "function", "function": function})

    def leave_out_tool(self, kind: Any) -> None:
        """One that only this protocol knows, such as a server's own search."""
        self.has_native_tools = True
        self.left_out.add(f"{kind} tools")

    def force(self, name: Any) -> None:
        self.fields["tool_choice"] = {"type": "function", "function": {"name": name}}

    def prompt(self) -> Prompt:
        return Prompt(
            self.messages,
            self.fields,
            in_conversation=True,
            cap=self.cap,
            native={self.protocol: self.body} if self.body else {},
            left_out=sorted(self.left_out),
        )


def content_of(parts: list[Json]) -> str | list[Json] | None:
    if all(part.get("type") == "text" for part in parts):
        return "\n".join(part["text"] for part in parts if part["text"]) or None
    return parts


def text_part(text: Any) -> Json:
    return {"type": "text", "text": as_text(text)}


def image_part(url: str) -> Json:
    return {"type": "image_url", "image_url": {"url": url}}


def call_of(call_id: Any, name: Any, arguments: Any) -> Json:
    function = {"name": as_text(name), "arguments": arguments_text(arguments)}
    return {"id": as_text(call_id), "type": "function", "function": function}


class CallIds:
    """For protocols whose calls may have no id, and whose results then name only their tool."""

    def __init__(self) -> None:
        self._made = 0
        self._open: list[tuple[str, str]] = []

    def for_call(self, given: Any, name: Any) -> str:
        self._made += 1
        call_id = as_text(given) or f"call_{self._made}"
        self._open.append((call_id, as_text(name)))
        return call_id

    def for_result(self, given: Any, name: Any) -> str:
        for call in self._open:
            call_id, called = call
            fits_by_name = not given and name in (called, None)
            if call_id == given or fits_by_name:
                self._open.remove(call)
                return call_id
        return as_text(given)
