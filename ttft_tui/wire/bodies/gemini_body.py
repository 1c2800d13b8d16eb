"""A request to Gemini's streamGenerateContent."""

from ttft_tui.core.jsontext import Json
from ttft_tui.wire.images import Image
from ttft_tui.wire.messages import Draft, calls_of, text_of

TOOL_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
FUNCTION_FIELDS = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}


def write(draft: Draft) -> Json:
    config = {"maxOutputTokens": draft.max_tokens}
    config |= draft.take(temperature="temperature", top_p="topP", seed="seed")
    config |= draft.take_stops("stopSequences")
    body: Json = {"contents": _contents(draft), "generationConfig": config}
    if system := draft.system:
        body["systemInstruction"] = {"parts": [{"text": system}]}
    if functions := draft.take_functions():
        body["tools"] = [{"functionDeclarations": [_declaration(function) for function in functions]}]
    mode, name = draft.take_tool_choice()
    if mode in TOOL_MODES:
        calling: Json = {"mode": TOOL_MODES[mode]}
        if name:
            calling["allowedFunctionNames"] = [name]
        body["toolConfig"] = {"functionCallingConfig": calling}
    return body


def _contents(draft: Draft) -> list[Json]:
    """Roles must alternate, so turns in a row by one side become one."""
    contents: list[Json] = []
    for turn in draft.turns:
        parts = _parts(turn, draft)
        role = "model" if turn.get("role") == "assistant" else "user"
        if contents and contents[-1]["role"] == role:
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": role, "parts": parts})
    return contents


def _parts(turn: Json, draft: Draft) -> list[Json]:
    parts: list[Json] = []
    if turn.get("role") == "tool":
        parts.append({"functionResponse": {"name": draft.tool_name(turn), "response": {"output": text_of(turn)}}})
        parts += [_part(image) for image in draft.images(turn)]
    else:
        parts += [_part(piece) for piece in draft.pieces(turn)]
    for call in calls_of(turn):
        parts.append({"functionCall": {"name": call.name, "args": call.arguments}})
    return parts


def _part(piece: str | Image) -> Json:
    if isinstance(piece, str):
        return {"text": piece}
    if piece.data:
        return {"inlineData": {"mimeType": piece.media_type, "data": piece.data}}
    return {"fileData": {"mimeType": piece.media_type, "fileUri": piece.url}}


def _declaration(function: Json) -> Json:
    return {new: function[old] for old, new in FUNCTION_FIELDS.items() if old in function}
