"""The output items of a reply from OpenAI Responses."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.responses import ENDINGS
from ttft_tui.wire.said.gatherer import Call, Gatherer, grow, made_up_id, settled, with_one_answer


class ResponsesGatherer(Gatherer):
    """Items are taken from the event that ends the response, as OpenAI's SDK does, or else each from its own.

    Deltas matter only for an item that gets neither.
    """

    protocol = "responses"

    def __init__(self) -> None:
        # Both by the item's place in the output, as items may end in another order.
        self._done: dict[int, Json] = {}
        self._begun_calls: dict[int, Json] = {}
        self._latest_call: Json = {}
        self._latest_place = -1
        self._output: list[Json] = []

    def add_frame(self, frame: Json, reading: Reading) -> None:
        kind = as_text(frame.get("type"))
        item = as_object(frame.get("item"))
        place = as_count(frame.get("output_index"))
        if kind == "response.output_item.added":
            self._begin(item, self._latest_place + 1 if place is None else place)
        elif kind == "response.function_call_arguments.delta":
            self.add_text("tool", as_text(frame.get("delta")))
        elif kind == "response.output_item.done":
            self._end(item, max(0, self._latest_place) if place is None else place)
        elif kind in ENDINGS:
            self._output = as_objects(as_object(frame.get("response")).get("output"))
        elif frame.get("object") == "response":
            self._output = as_objects(frame.get("output"))

    def add_text(self, kind: Kind, text: str) -> None:
        if kind == "tool":
            grow(self._latest_call, "arguments", text)

    def _begin(self, item: Json, place: int) -> None:
        self._latest_place = place
        if item.get("type") == "function_call":
            self._latest_call = item | {"arguments": ""}
            self._begun_calls[self._free(place)] = self._latest_call

    def _end(self, item: Json, place: int) -> None:
        self._done[self._free(place)] = item

    def _free(self, place: int) -> int:
        """Some servers give every item the same place."""
        return max(self._done) + 1 if place in self._done else place

    def _items(self) -> list[Json]:
        if self._output and len(self._output) >= len(self._done):
            return self._output
        return [item for _, item in sorted((self._begun_calls | self._done).items())]

    def _form(self, answer: str, had_tags: bool) -> list[Json]:
        items: list[Json] = settled(self._items())
        for call in _function_calls(items):
            call["call_id"] = as_text(call.get("call_id")) or made_up_id()
        messages = [item for item in items if item.get("type") == "message"]
        if answer and not messages:
            thoughts = [item for item in items if item.get("type") == "reasoning"]
            others = [item for item in items if item.get("type") != "reasoning"]
            return [*thoughts, {"role": "assistant", "content": answer}, *others]
        if messages and had_tags:
            content = [{"type": "output_text", "text": answer, "annotations": []}]
            return with_one_answer(items, messages, messages[0] | {"content": content})
        return items

    def _calls(self, form: list[Json]) -> list[Call]:
        return [Call(call["call_id"], call.get("name"), call.get("arguments")) for call in _function_calls(form)]


def _function_calls(items: list[Json]) -> list[Json]:
    return [item for item in items if item.get("type") == "function_call"]
