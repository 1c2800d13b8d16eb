"""The message of a reply from OpenAI Chat Completions, with its reasoning in the fields that brought it."""

from typing import Any

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Kind
from ttft_tui.wire.chat import REASONING_FIELDS, followed_choice
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.said.gatherer import Call, Gatherer, arguments_text, grow, made_up_id, settled

# Where gateways put a signature, on a message or on a call. Each comes whole.
SIGNATURE_FIELDS = ("extra_content", "reasoning_opaque", "thought_signature")
# The fields of a block of reasoning whose text comes in pieces.
GROWING_FIELDS = ("text", "summary", "thinking")
# A plain frame has its reasoning in one of these, or in both.
PLAIN_FIELDS = ("reasoning_content", "reasoning")
# For each type of call, the field that holds what the tool is given.
ARGUMENT_FIELDS = {"function": "arguments", "custom": "input"}


class ChatGatherer(Gatherer):
    protocol = "chat"

    def __init__(self) -> None:
        self._reasoning: Json = {}
        self._plain_fields: list[str] = []
        # Mistral's reasoning, which is a part of the content.
        self._thinking_parts: list[Json] = []
        self._tool_calls: list[Json] = []
        self._calls_by_index: dict[int | None, Json] = {}

    def add_frame(self, frame: Json, reading: Reading) -> None:
        choice = followed_choice(frame.get("choices"), reading.choice)
        self._add_delta(as_object(choice.get("delta")))
        if message := as_object(choice.get("message")):
            self._add_whole(message)

    def add_text(self, kind: Kind, text: str) -> None:
        if kind == "reasoning":
            for field in self._plain_fields:
                grow(self._reasoning, field, text)

    def _add_whole(self, message: Json) -> None:
        """A whole message may repeat what was streamed."""
        whole = ChatGatherer()
        whole._add_delta(message | {"tool_calls": None})
        for index, call in enumerate(as_objects(message.get("tool_calls"))):
            whole._add_call(call | {"index": index})
        self._reasoning = whole._reasoning | self._reasoning
        self._thinking_parts = self._thinking_parts or whole._thinking_parts
        self._tool_calls = self._tool_calls or whole._tool_calls

    def _add_delta(self, delta: Json) -> None:
        for field, value in delta.items():
            if value and field in REASONING_FIELDS:
                self._add_reasoning(field, value)
            elif value and field in SIGNATURE_FIELDS:
                self._reasoning[field] = value
        if plain_fields := [field for field in PLAIN_FIELDS if as_text(delta.get(field))]:
            self._plain_fields = plain_fields
        for part in as_objects(delta.get("content")):
            if part.get("type") == "thinking":
                _add_block(self._thinking_parts, part)
        for call in as_objects(delta.get("tool_calls")):
            self._add_call(call)
        if function := as_object(delta.get("function_call")):
            self._add_call({"index": 0, "function": function})

    def _add_reasoning(self, field: str, value: Any) -> None:
        if isinstance(value, list):
            _add_blocks(self._reasoning, field, value)
        else:
            grow(self._reasoning, field, value)

    def _add_call(self, piece: Json) -> None:
        call_type = "custom" if piece.get("custom") else "function"
        details = as_object(piece.get(call_type))
        arguments = details.get(ARGUMENT_FIELDS[call_type])
        call = self._call_for(piece, name=as_text(details.get("name")))
        if details:
            call["type"] = call_type
        call["id"] = call["id"] or as_text(piece.get("id"))
        call["name"] = call["name"] or as_text(details.get("name"))
        if arguments is not None:
            grow(call, "arguments", arguments_text(arguments))
        call["signatures"] |= {field: piece[field] for field in SIGNATURE_FIELDS if piece.get(field)}

    def _call_for(self, piece: Json, name: str) -> Json:
        """Some servers number no call, or all alike. Others repeat the id or the name in every piece."""
        index = as_count(piece.get("index"))
        call = self._calls_by_index.get(index)
        if call is None and self._tool_calls and not (name or piece.get("id")):
            return self._tool_calls[-1]
        if call is None or _starts_another(call, as_text(piece.get("id")), name):
            call = {"id": "", "type": "function", "name": "", "arguments": "", "signatures": {}}
            self._calls_by_index[index] = call
            self._tool_calls.append(call)
        return call

    def _form(self, answer: str, had_tags: bool) -> list[Json]:
        message = {"role": "assistant", "content": answer or None, **settled(self._reasoning)}
        if self._thinking_parts:
            texts = [{"type": "text", "text": answer}] if answer else []
            message["content"] = settled(self._thinking_parts) + texts
        if calls := [_written_call(call) for call in settled(self._tool_calls) if call["name"]]:
            message["tool_calls"] = calls
        return [message]

    def _calls(self, form: list[Json]) -> list[Call]:
        calls = []
        for call in form[0].get("tool_calls", []):
            details = call[call["type"]]
            calls.append(Call(call["id"], details["name"], details[ARGUMENT_FIELDS[call["type"]]]))
        return calls


def _starts_another(call: Json, call_id: str, name: str) -> bool:
    if not (name and call["name"]):
        return False
    if call_id and call["id"]:
        return bool(call_id != call["id"])
    if name != call["name"]:
        return True
    arguments = "".join(call["arguments"])
    return arguments.endswith("}") and arguments.count("{") == arguments.count("}")


def _written_call(call: Json) -> Json:
    """A tool's result must name its call here, so an id that we made up is sent."""
    call_type = call["type"]
    details = {"name": call["name"], ARGUMENT_FIELDS[call_type]: call["arguments"]}
    return {"id": call["id"] or made_up_id(), "type": call_type, call_type: details, **call["signatures"]}


def _add_blocks(holder: Json, field: str, pieces: list[Any]) -> None:
    if type(holder.get(field)) is not list:  # `isinstance` would take a growing text for a list
        holder[field] = []
    for piece in as_objects(pieces):
        _add_block(holder[field], piece)


def _add_block(blocks: list[Json], piece: Json) -> None:
    if not blocks or not _carries_on(blocks[-1], piece):
        blocks.append({})
    block = blocks[-1]
    for field, value in piece.items():
        if field in GROWING_FIELDS and isinstance(value, list):
            _add_blocks(block, field, value)
        elif field in GROWING_FIELDS:
            grow(block, field, value)
        elif value or field not in block:
            block[field] = value


def _carries_on(block: Json, piece: Json) -> bool:
    """A signature ends a block, and one that is encrypted comes whole."""
    is_the_same = all(piece.get(field) == block.get(field) for field in ("type", "index"))
    return is_the_same and not block.get("signature") and "data" not in block
