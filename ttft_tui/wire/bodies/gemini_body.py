"""A request to Gemini's streamGenerateContent."""

from ttft_tui.core.jsontext import Json, as_object
from ttft_tui.wire.call_ids import with_fitting_ids
from ttft_tui.wire.images import Image
from ttft_tui.wire.messages import NO_ANSWER, Draft, calls_of, own_form, text_of, with_tool_names

TOOL_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
FUNCTION_FIELDS = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
# From Gemini 3 on, a reply's first call needs a signature. This one stands for a call that was made elsewhere.
NO_SIGNATURE = "skip_thought_signature_validator"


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
    given_ids: list[object] = []
    for turn in with_tool_names(with_fitting_ids(draft.turns)):
        if turn.get("role") == "tool":
            parts = _result_parts(turn, draft, given_ids)
        else:
            parts = _parts(turn, draft)
            given_ids = [as_object(part.get("functionCall")).get("id") for part in parts]
        role = "model" if turn.get("role") == "assistant" else "user"
        if contents and contents[-1]["role"] == role:
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": role, "parts": parts})
    return contents


def _parts(turn: Json, draft: Draft) -> list[Json]:
    if draft.is_silent(turn):
        return [_part(NO_ANSWER)]
    if own := own_form(turn, "gemini"):
        return own
    calls: list[Json] = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in calls_of(turn)]
    if calls:
        calls[0]["thoughtSignature"] = NO_SIGNATURE
    return [_part(piece) for piece in draft.pieces(turn)] + calls


def _result_parts(result: Json, draft: Draft, given_ids: list[object]) -> list[Json]:
    """It names its call only by an id that Gemini gave."""
    response = {"name": result["name"], "response": {"output": text_of(result)}}
    call_id = result.get("tool_call_id")
    if call_id and call_id in given_ids:
        response["id"] = call_id
    return [{"functionResponse": response}, *[_part(image) for image in draft.images(result)]]


def _part(piece: str | Image) -> Json:
    if isinstance(piece, str):
        return {"text": piece}
    if piece.data:
        return {"inlineData": {"mimeType": piece.media_type, "data": piece.data}}
    return {"fileData": {"mimeType": piece.media_type, "fileUri": piece.url}}


def _declaration(function: Json) -> Json:
    return {new: function[old] for old, new in FUNCTION_FIELDS.items() if old in function}
