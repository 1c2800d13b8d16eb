"""The message of a reply from Ollama's own /api/chat."""

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.said.gatherer import Call, Gatherer, grow, settled


class OllamaGatherer(Gatherer):
    protocol = "ollama"

    def __init__(self) -> None:
        self._message: Json = {"role": "assistant"}

    def add_frame(self, frame: Json, reading: Reading) -> None:
        message = as_object(frame.get("message"))
        if thinking := as_text(message.get("thinking")):
            self.add_text("reasoning", thinking)
        if calls := as_objects(message.get("tool_calls")):
            self._message.setdefault("tool_calls", []).extend(calls)

    def add_text(self, kind: Kind, text: str) -> None:
        if kind == "reasoning":
            grow(self._message, "thinking", text)

    def _form(self, answer: str, had_tags: bool) -> list[Json]:
        return [settled(self._message) | {"content": answer}]

    def _calls(self, form: list[Json]) -> list[Call]:
        calls = []
        for call in form[0].get("tool_calls", []):
            function = as_object(call.get("function"))
            calls.append(Call(call.get("id"), function.get("name"), function.get("arguments")))
        return calls
