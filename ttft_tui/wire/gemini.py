"""Gemini's streamGenerateContent."""

from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.wire.messages import Draft, calls_of
from ttft_tui.wire.reading import Reading

TOOL_MODES = {"auto": "AUTO", "none": "NONE", "required": "ANY"}
REFUSALS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE")


def write(draft: Draft) -> Json:
    contents: list[Json] = []
    for turn in draft.turns:
        text = draft.text(turn)
        parts: list[Json] = [{"text": text}] if text else []
        if turn.get("role") == "tool":
            parts = [{"functionResponse": {"name": draft.tool_name(turn), "response": {"output": text}}}]
        parts += [{"functionCall": {"name": name, "args": args}} for _, name, args in calls_of(turn)]
        role = "model" if turn.get("role") == "assistant" else "user"
        if contents and contents[-1]["role"] == role:
            contents[-1]["parts"] += parts
        else:
            contents.append({"role": role, "parts": parts})
    config = draft.take(temperature="temperature", top_p="topP", seed="seed") | draft.take_stops("stopSequences")
    body: Json = {"contents": contents, "generationConfig": {"maxOutputTokens": draft.max_tokens, **config}}
    if system := draft.system:
        body["systemInstruction"] = {"parts": [{"text": system}]}
    if functions := draft.take_functions():
        names = {"name": "name", "description": "description", "parameters": "parametersJsonSchema"}
        declared = [{new: function[old] for old, new in names.items() if old in function} for function in functions]
        body["tools"] = [{"functionDeclarations": declared}]
    mode, name = draft.take_tool_choice()
    if mode in TOOL_MODES:
        only = {"allowedFunctionNames": [name]} if name else {}
        body["toolConfig"] = {"functionCallingConfig": {"mode": TOOL_MODES[mode], **only}}
    return body


def read(frame: Json, out: Reading) -> None:
    out.identify(frame.get("responseId"))
    for candidate in as_objects(frame.get("candidates"))[:1]:
        for part in as_objects(as_object(candidate.get("content")).get("parts")):
            out.say("reasoning" if part.get("thought") else "answer", part.get("text"))
            if call := as_object(part.get("functionCall")):
                out.call(call.get("name"), call.get("args"))
        out.finish(candidate.get("finishReason"), capped=("MAX_TOKENS",), refused=REFUSALS)
    if blocked := as_text(as_object(frame.get("promptFeedback")).get("blockReason")):
        out.finish(blocked, capped=(), refused=(blocked,))
    usage = as_object(frame.get("usageMetadata"))
    answer, thoughts = as_count(usage.get("candidatesTokenCount")), as_count(usage.get("thoughtsTokenCount"))
    out.count(
        input_tokens=as_count(usage.get("promptTokenCount")),
        output_tokens=None if answer is None and thoughts is None else (answer or 0) + (thoughts or 0),
        reasoning_tokens=thoughts,
        cached_tokens=as_count(usage.get("cachedContentTokenCount")),
    )
    if frame.get("error"):
        out.fail(frame)
