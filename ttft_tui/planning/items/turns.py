"""The turns of a conversation as data sets write them, turned into OpenAI's messages."""

import json
from typing import Any

from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.planning.items.item import Message
from ttft_tui.planning.items.row import Row, structure_in
from ttft_tui.wire.messages import SYSTEM_ROLES

ROLES = {
    **dict.fromkeys(("user", "human", "prompter", "caller", "customer"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bard", "bing", "model", "bot", "ai", "agent"), "assistant"),
    **dict.fromkeys(("tool", "observation", "function_response"), "tool"),
    **{role: role for role in SYSTEM_ROLES},
}
# The speaker of a ShareGPT turn whose text is the JSON of one tool call, or of several.
CALLER = "function_call"
MESSAGE_FIELDS = (
    *("role", "content", "name", "tool_calls", "tool_call_id", "function_call", "cache_control"),
    *("reasoning_content", "reasoning", "reasoning_details", "prefix", "partial"),
)


def plain(role: str, content: Any) -> Message:
    return Message(sent={"role": role, "content": content}, extras={})


def role_of(turn: Json) -> Any:
    """A role that we do not know stays as it is, for a server that does."""
    role = turn.get("role")
    return ROLES.get(normal(as_text(role)), role)


def is_users_turn(turn: Any) -> bool:
    """Whether it names no speaker: text, or an object with only `content`."""
    names = {normal(name) for name in as_object(turn)}
    return isinstance(turn, str) or ("content" in names and names.isdisjoint(("role", "from")))


def messages_of(turns: list[Any], row: Row) -> list[Message]:
    messages: list[Message] = []
    for turn in turns:
        messages += _messages_of_turn(turn, messages, row)
    return messages


def _messages_of_turn(turn: Any, earlier: list[Message], row: Row) -> list[Message]:
    if isinstance(turn, str):
        return [plain("user", turn)]
    fields = {normal(name): value for name, value in as_object(turn).items()}
    if "role" in fields:
        return with_role(fields)
    if "from" in fields:
        return [_from_sharegpt(fields, earlier, row)]
    if "content" in fields:
        return with_role(fields | {"role": "user"})
    raise row.error("each turn must be text, or an object with 'role' and 'content', or with 'from' and 'value'.")


def with_role(fields: Json) -> list[Message]:
    """One message, or one for each of a turn's `tool_results`."""
    filled = {name: value for name, value in fields.items() if value not in (None, "", []) or name == "content"}
    sent = {name: value for name, value in filled.items() if name in MESSAGE_FIELDS}
    extras = {name: value for name, value in filled.items() if name not in MESSAGE_FIELDS}
    sent["role"] = role_of(fields)
    if "tool_calls" in sent:
        sent["tool_calls"] = structure_in(sent["tool_calls"])
    results = as_objects(structure_in(extras.pop("tool_results", None)))
    if not results:
        return [Message(sent, extras)]
    return [Message(_tool_result(result.get("tool_call_id"), result.get("content")), extras) for result in results]


def _tool_result(call_id: Any, content: Any) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def _from_sharegpt(fields: Json, earlier: list[Message], row: Row) -> Message:
    speaker = normal(as_text(fields.pop("from")))
    content = fields.pop("value" if "value" in fields else "content", None)
    if speaker == CALLER:
        return Message(_calling(structure_in(content), len(earlier), row), fields)
    if speaker not in ROLES:
        raise row.error(f"a turn is from '{speaker}', which is no speaker that we know. Write human, gpt or system.")
    if not isinstance(content, str | list):
        raise row.error("a turn has no text under 'value'. Fill it in, or delete the turn.")
    if ROLES[speaker] != "tool":
        return Message({"role": ROLES[speaker], "content": content}, fields)
    if call_id := _unanswered_call(earlier):
        return Message(_tool_result(call_id, content), fields)
    # The call was only text, and servers refuse a result that answers no call.
    return Message({"role": "user", "content": content}, fields)


def made_up_id(position: int, number: int) -> str:
    """For a message's nth tool call. Some of Mistral's models take only nine letters or digits."""
    return f"c{position:05}{number:03}"


def _calling(calls: Any, position: int, row: Row) -> Json:
    functions = as_objects(calls if isinstance(calls, list) else [calls])
    if not functions or not all(as_text(function.get("name")) for function in functions):
        raise row.error(f"a '{CALLER}' turn must hold JSON with the tool's 'name' and 'arguments'.")
    written = []
    for number, function in enumerate(functions):
        arguments = function.get("arguments", {})
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        call_id = made_up_id(position, number)
        written.append({"id": call_id, "type": "function", "function": {"name": function["name"], "arguments": text}})
    return {"role": "assistant", "content": None, "tool_calls": written}


def _unanswered_call(earlier: list[Message]) -> Any:
    answered = []
    for message in reversed(earlier):
        if message.sent["role"] != "tool":
            calls = [call.get("id") for call in as_objects(message.sent.get("tool_calls"))]
            return next((call_id for call_id in calls if call_id not in answered), None)
        answered.append(message.sent.get("tool_call_id"))
    return None
