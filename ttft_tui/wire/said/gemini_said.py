"""The parts of a reply from Gemini."""

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.said.gatherer import Call, Gatherer, grow, settled, with_one_answer

ONLY_TEXT = {"text", "thought"}


class GeminiGatherer(Gatherer):
    """Text in a row is joined. A part with anything else stays as it came, as a signature must stay on its part."""

    protocol = "gemini"

    def __init__(self) -> None:
        self._parts: list[Json] = []
        # The kind of text in the last part, if more may be added to it.
        self._open_kind: Kind | None = None

    def add_frame(self, frame: Json, reading: Reading) -> None:
        candidates = as_objects(frame.get("candidates"))
        content = as_object(candidates[0].get("content")) if candidates else {}
        for part in as_objects(content.get("parts")):
            if not ONLY_TEXT.issuperset(part):
                self._parts.append(part)
                self._open_kind = None
            elif text := as_text(part.get("text")):
                self.add_text("reasoning" if part.get("thought") else "answer", text)

    def add_text(self, kind: Kind, text: str) -> None:
        if kind != self._open_kind:
            self._parts.append({"thought": True} if kind == "reasoning" else {})
            self._open_kind = kind
        grow(self._parts[-1], "text", text)

    def _form(self, answer: str, had_tags: bool) -> list[Json]:
        parts: list[Json] = settled(self._parts)
        texts = [part for part in parts if part.get("text") and not part.get("thought")]
        is_signed = any("thoughtSignature" in part for part in texts)
        if is_signed or not had_tags:
            return parts
        return with_one_answer(parts, texts, {"text": answer})

    def _calls(self, form: list[Json]) -> list[Call]:
        calls = [as_object(part.get("functionCall")) for part in form]
        return [Call(call.get("id"), call.get("name"), call.get("args")) for call in calls if call]
