"""A request to Gemini's generateContent. It takes a name in either camelCase or snake_case."""

import re
from typing import Any

from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.wire.asked.reader import EARLIER_REASONING, CallIds, Reader, call_of, image_part, text_part
from ttft_tui.wire.bodies.gemini_body import TOOL_MODES
from ttft_tui.wire.said.gatherer import arguments_text


def _camel(value: Any) -> Json:
    fields = as_object(value).items()
    return {re.sub(r"_([a-z])", lambda found: found[1].upper(), name): inner for name, inner in fields}


def read(reader: Reader) -> None:
    reader.body = _camel(reader.body)
    config = _camel(reader.take("generationConfig"))
    reader.take_cap(config, "maxOutputTokens")
    reader.move(config, temperature="temperature", top_p="topP", seed="seed", stop="stopSequences")
    if config:
        reader.body["generationConfig"] = config
    ids = CallIds()
    _read_content(as_object(reader.take("systemInstruction")), "system", ids, reader)
    for content in as_objects(reader.take("contents")):
        _read_content(content, "assistant" if content.get("role") == "model" else "user", ids, reader)
    for tool in map(_camel, as_objects(reader.take("tools"))):
        for function in map(_camel, as_objects(tool.pop("functionDeclarations", None))):
            schema = function.get("parametersJsonSchema") or _json_schema(function.get("parameters"))
            reader.offer(function.get("name"), function.get("description"), schema)
        for kind in tool:
            reader.leave_out_tool(kind)
    tool_config = _camel(reader.take("toolConfig"))
    _read_choice(_camel(tool_config.get("functionCallingConfig")), reader)
    if reader.take("cachedContent"):
        reader.left_out.add("the cached content that the server holds")


def _read_content(content: Json, role: str, ids: CallIds, reader: Reader) -> None:
    parts = []
    calls = []
    for part in map(_camel, as_objects(content.get("parts"))):
        if part.get("thought"):
            reader.left_out.add(EARLIER_REASONING)
        elif call := as_object(part.get("functionCall")):
            call_id = ids.for_call(call.get("id"), call.get("name"))
            calls.append(call_of(call_id, call.get("name"), call.get("args")))
        elif result := as_object(part.get("functionResponse")):
            call_id = ids.for_result(result.get("id"), result.get("name"))
            reader.answer_call(call_id, [text_part(arguments_text(result.get("response")))])
        else:
            parts.append(_part(part))
    # Its SDK keeps a streamed reply as a message for each frame.
    goes_on = role == "assistant" and reader.messages and reader.messages[-1]["role"] == role
    if goes_on:
        _carry_on(reader.messages[-1], parts, calls)
    else:
        reader.say(role, parts, calls)


def _carry_on(message: Json, parts: list[Json], calls: list[Json]) -> None:
    if words := "".join(as_text(part.get("text")) for part in parts):
        message["content"] = as_text(message["content"]) + words
    if calls:
        message.setdefault("tool_calls", []).extend(calls)


def _part(part: Json) -> Json:
    data = _camel(part.get("inlineData") or part.get("fileData"))
    media_type = as_text(data.get("mimeType"))
    if not data:
        return text_part(part.get("text"))
    if media_type.startswith("image/"):
        return image_part(as_text(data.get("fileUri")) or f"data:{media_type};base64,{as_text(data.get('data'))}")
    return {"type": media_type or "file", "source": data}


def _json_schema(schema: Any) -> Any:
    """Its own kind of schema writes a type in capitals."""
    if isinstance(schema, list):
        return [_json_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    converted = {name: _json_schema(value) for name, value in schema.items()}
    if isinstance(converted.get("type"), str):
        converted["type"] = converted["type"].lower()
    return converted


def _read_choice(calling: Json, reader: Reader) -> None:
    modes = {theirs: ours for ours, theirs in TOOL_MODES.items()}
    allowed = calling.get("allowedFunctionNames")
    if isinstance(allowed, list) and len(allowed) == 1:
        reader.force(allowed[0])
    elif mode := modes.get(as_text(calling.get("mode"))):
        reader.fields["tool_choice"] = mode
