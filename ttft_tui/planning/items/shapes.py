"""The shapes in which one row holds a whole item: a prompt, an instruction, a request or a conversation."""

from dataclasses import replace
from typing import Any

from ttft_tui.core.jsontext import as_object
from ttft_tui.planning.items import request_fields, turns
from ttft_tui.planning.items.columns import CONTEXT_NAMES, CONVERSATION_NAMES, QUESTION_NAMES, Columns
from ttft_tui.planning.items.expects import expect_in
from ttft_tui.planning.items.item import Item, Message
from ttft_tui.planning.items.row import Row, structure_in
from ttft_tui.wire.messages import SYSTEM_ROLES

YES = ("true", "yes", "1")
# How Mistral and DeepSeek, and how Moonshot, mark a message as the start of the reply.
PREFILL_MARKS = ("prefix", "partial")


def item_of(row: Row, columns: Columns) -> Item | None:
    """None, with the row left as it was, if it has no column that holds a prompt."""
    name = _prompt_column(row, columns)
    if name is None:
        return None
    label = columns.take_label(row)
    system = row.take_text(columns.system or "system")
    expect = expect_in(row.take("expect"), str(row.place))
    value = row.take(name)
    if name == "messages" or _holds_turns(name, value):
        item = _from_turns(_list_of_turns(value, name, row), name, row)
    else:
        item = Item(place=row.place, messages=_from_text(value, name, row, columns))
    # In a table, nobody expects the other columns to be sent.
    extras = {} if row.in_table else row.cells
    if system and _starts_with_system(item.messages):
        extras["system"] = system
    return replace(item, messages=with_system(item.messages, system), label=label, extras=extras, expect=expect)


def with_system(messages: list[Message], system: str) -> list[Message]:
    if not system or _starts_with_system(messages):
        return messages
    return [turns.plain("system", system), *messages]


def _starts_with_system(messages: list[Message]) -> bool:
    return bool(messages) and messages[0].sent["role"] in SYSTEM_ROLES


def _prompt_column(row: Row, columns: Columns) -> str | None:
    if columns.prompt:
        return columns.prompt if columns.prompt in row else None
    if row.get("messages") not in (None, ""):
        return "messages"
    if "prompt" in row:
        return "prompt"
    for name in CONVERSATION_NAMES:
        if _holds_turns(name, row.get(name)):  # and not a count of turns, or a conversation's id
            return name
    return next((name for name in (*QUESTION_NAMES, "messages") if name in row), None)


def _holds_turns(name: str, value: Any) -> bool:
    """Under any other name, text is the prompt itself, even if it is JSON."""
    is_list_as_text = isinstance(value, str) and value.lstrip().startswith("[")
    return isinstance(value, list) or (name in CONVERSATION_NAMES and is_list_as_text)


def _from_text(text: Any, name: str, row: Row, columns: Columns) -> list[Message]:
    if not isinstance(text, str) or not text.strip():
        raise row.error("the prompt is empty or is not text. Fill it in, or delete the row.")
    is_question = name in QUESTION_NAMES
    usual_names = CONTEXT_NAMES if is_question else ()
    context_names = [columns.context] if columns.context else usual_names
    contexts = [row.take_text(context_name) for context_name in context_names]
    whole = "\n\n".join([text, *(context for context in contexts if context.strip())])
    history = _take_history(row) if is_question else []
    return [*history, turns.plain("user", whole)]


def _take_history(row: Row) -> list[Message]:
    """An Alpaca item may list earlier pairs of an instruction and its reply."""
    pairs = structure_in(row.get("history"))
    if not isinstance(pairs, list) or not all(map(_is_pair_of_texts, pairs)):
        return []
    row.take("history")
    messages = []
    for asked, answered in pairs:
        messages += [turns.plain("user", asked), turns.plain("assistant", answered)]
    return messages


def _is_pair_of_texts(pair: Any) -> bool:
    return isinstance(pair, list) and [type(text) for text in pair] == [str, str]


def _list_of_turns(value: Any, name: str, row: Row) -> list[Any]:
    listed = structure_in(value)
    if not isinstance(listed, list):
        raise row.error(f"'{name}' must be a list of objects, each with a role and content, written as JSON.")
    return listed


def _take_prefill(listed: list[Any], row: Row) -> bool:
    """Whether the item says that it ends with the start of the reply. A batch file holds nothing but requests."""
    is_asked_for = str(row.take("prefill")).lower() in YES
    last = as_object(listed[-1]) if listed else {}
    is_marked = any(last.get(mark) is True for mark in PREFILL_MARKS) or row.get("continue_final_message") is True
    return is_asked_for or is_marked or row.in_batch


def _from_turns(listed: list[Any], name: str, row: Row) -> Item:
    """A request's body goes out as it was written. Of a data set's item, only what a server would know does."""
    is_openai_shaped = name == "messages" and bool(listed) and all("role" in as_object(turn) for turn in listed)
    answers_nobody = is_openai_shaped and all(turns.role_of(turn) != "user" for turn in listed)
    is_prefill = _take_prefill(listed, row) or answers_nobody
    is_request = is_openai_shaped and (is_prefill or turns.role_of(listed[-1]) != "assistant")
    if is_request and not row.in_table:
        messages = [Message(sent=turn, extras={}) for turn in listed]
        fields = request_fields.take_all(row)
    else:
        messages = turns.messages_of(listed, row)
        fields = request_fields.take_known(row) if is_openai_shaped else request_fields.take_tools(row)
    is_script = all(map(turns.is_users_turn, listed))
    return Item(place=row.place, messages=messages, fields=fields, is_prefill=is_prefill, is_script=is_script)
