"""Gemini's streamGenerateContent."""

from ttft_tui.core.jsontext import Json, add_up, as_count, as_object, as_objects, as_text
from ttft_tui.wire.messages import Draft, calls_of
from ttft_tui.wire.reading import Reading

TOOL_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
FUNCTION_FIELDS = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
CAPPED = ("MAX_TOKENS",)
REFUSED = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE")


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
    text = draft.text(turn)
    parts: list[Json] = []
    if turn.get("role") == "tool":
        parts.append({"functionResponse": {"name": draft.tool_name(turn), "response": {"output": text}}})
    elif text:
        parts.append({"text": text})
    for call in calls_of(turn):
        parts.append({"functionCall": {"name": call.name, "args": call.arguments}})
    return parts


def _declaration(function: Json) -> Json:
    return {new: function[old] for old, new in FUNCTION_FIELDS.items() if old in function}


def read(frame: Json, out: Reading) -> None:
    if not out.response_id:
        out.identify(frame.get("responseId"))
    if candidates := as_objects(frame.get("candidates")):
        _read_candidate(candidates[0], out)
    if feedback := frame.get("promptFeedback"):
        blocked = as_text(as_object(feedback).get("blockReason"))
        out.finish(blocked, capped=(), refused=(blocked,))
    if usage := frame.get("usageMetadata"):
        read_usage(as_object(usage), out)
    if frame.get("error"):
        out.fail(frame)


def _read_candidate(candidate: Json, out: Reading) -> None:
    content = as_object(candidate.get("content"))
    for part in as_objects(content.get("parts")):
        out.say("reasoning" if part.get("thought") else "answer", part.get("text"))
        if call := as_object(part.get("functionCall")):
            out.call(call.get("name"), call.get("args"))
    if reason := candidate.get("finishReason"):
        out.finish(reason, CAPPED, REFUSED)


def read_usage(usage: Json, out: Reading) -> None:
    answer = as_count(usage.get("candidatesTokenCount"))
    thoughts = as_count(usage.get("thoughtsTokenCount"))
    out.count(
        input_tokens=as_count(usage.get("promptTokenCount")),
        output_tokens=add_up(answer, thoughts),
        reasoning_tokens=thoughts,
        cached_tokens=as_count(usage.get("cachedContentTokenCount")),
    )
