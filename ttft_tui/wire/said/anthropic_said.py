"""The content blocks of a reply from Anthropic Messages."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.messages import arguments_object
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.said.gatherer import Call, Gatherer, grow, made_up_id, settled, with_one_answer

# A block of each of these types keeps its text in a field of the same name.
TEXT_BLOCKS: dict[Kind, str] = {"reasoning": "thinking", "answer": "text"}
ARGUMENTS = "partial_json"


class AnthropicGatherer(Gatherer):
    protocol = "anthropic"

    def __init__(self) -> None:
        self._blocks: list[Json] = []
        self._by_index: dict[int | None, Json] = {}
        self._latest_by_type: dict[str, Json] = {}

    def add_frame(self, frame: Json, reading: Reading) -> None:
        kind = frame.get("type")
        index = as_count(frame.get("index"))
        if kind == "content_block_delta":
            self._add_delta(as_object(frame.get("delta")), index)
        elif kind == "content_block_start":
            self._by_index[index] = self._start(as_object(frame.get("content_block")))
        elif kind in ("message_start", "message"):
            message = as_object(frame.get("message")) or frame
            for block in as_objects(message.get("content")):
                self._start(block)

    def add_text(self, kind: Kind, text: str) -> None:
        block_type = TEXT_BLOCKS[kind]
        grow(self._latest(block_type), block_type, text)

    def _start(self, block: Json) -> Json:
        block = dict(block)
        self._blocks.append(block)
        self._latest_by_type[as_text(block.get("type"))] = block
        return block

    def _latest(self, block_type: str) -> Json:
        """Some gateways never start a block, or number their deltas wrongly."""
        return self._latest_by_type.get(block_type) or self._start({"type": block_type, block_type: ""})

    def _add_delta(self, delta: Json, index: int | None) -> None:
        for block_type in TEXT_BLOCKS.values():
            if delta.get(block_type):
                grow(self._latest(block_type), block_type, delta[block_type])
        if signature := delta.get("signature"):
            self._latest("thinking")["signature"] = signature
        block = self._by_index.get(index) or self._latest_by_type.get("tool_use")
        if block is None:
            return
        if ARGUMENTS in delta:
            grow(block, ARGUMENTS, delta[ARGUMENTS])
        if citation := delta.get("citation"):
            block["citations"] = [*as_objects(block.get("citations")), citation]

    def _form(self, answer: str, had_tags: bool) -> list[Json]:
        for block in self._tool_uses():
            block["id"] = as_text(block.get("id")) or made_up_id()
        blocks = [_with_input(block) for block in settled(self._blocks)]
        if not had_tags:
            return blocks
        texts = [block for block in blocks if block.get("type") == "text"]
        return with_one_answer(blocks, texts, {"type": "text", "text": answer})

    def _calls(self, form: list[Json]) -> list[Call]:
        """From the blocks as they came, since the form has lost any arguments that were broken."""
        blocks = settled(self._tool_uses())
        return [Call(block["id"], block.get("name"), block.get(ARGUMENTS) or block.get("input")) for block in blocks]

    def _tool_uses(self) -> list[Json]:
        return [block for block in self._blocks if block.get("type") == "tool_use"]


def _with_input(block: Json) -> Json:
    arguments = block.pop(ARGUMENTS, None)
    if arguments or block.get("type") == "tool_use":
        block["input"] = arguments_object(arguments or block.get("input"))
    return block
