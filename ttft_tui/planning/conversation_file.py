"""A file's items as whole conversations, and the notices that say what was left out of them."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from ttft_tui.core.conversation import Conversation, Expect, Step, ToolResult, Turn
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json, as_object, as_objects, as_text
from ttft_tui.core.plan import Prompt
from ttft_tui.core.units import MS, SECOND, UNITS, parse_duration
from ttft_tui.planning.items import Item
from ttft_tui.planning.items.expects import expect_in
from ttft_tui.planning.items.item import Message
from ttft_tui.planning.items.turns import ROLES, made_up_id, role_of
from ttft_tui.planning.omissions import Omissions
from ttft_tui.planning.prompt_file import is_question
from ttft_tui.wire.messages import SYSTEM_ROLES, ToolCall, calls_of

# The fields that say how long a tool took as a bare number, each with its unit. `delay` spells its own.
DELAY_UNITS = {"delay_seconds": SECOND, "delay_s": SECOND, "delay_ms": MS}
LONGEST_DELAY_NS = UNITS["h"]
# What a message may say to us. It never goes to a server.
OWN_FIELDS = (*DELAY_UNITS, "delay", "expect")
# A row's place in its conversation is its place in the file, so leaving these out needs no notice.
NUMBERING_FIELDS = ("turn", "turn_id", "index")


@dataclass
class _Builder:
    """Gathers one item's messages into turns."""

    has_replies: bool
    opening: list[Json] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    _for_next_turn: list[Json] = field(default_factory=list)

    def add(self, sent: Json, notes: Json, where: str) -> None:
        role = as_text(sent.get("role"))
        if role == "user":
            self._add_question(sent, expect_in(notes.get("expect"), where))
        elif role not in ROLES:
            raise UsageError(f"{where}: the role '{role}' is not one that we know. Write user, assistant or tool.")
        elif not self.turns:
            self.opening.append(sent)
        elif role == "assistant":
            self.turns[-1].steps.append(Step(reply=sent, results=[]))
        elif role in SYSTEM_ROLES:
            self._for_next_turn.append(sent)
        else:
            self._add_result(sent, _delay_ns(notes, where), where)

    def _add_question(self, sent: Json, expect: Expect | None) -> None:
        """Where the file has replies, what a user says with none between is one turn."""
        asked = [*self._for_next_turn, sent]
        self._for_next_turn = []
        goes_on_talking = self.has_replies and self.turns and not self.turns[-1].steps
        if goes_on_talking:
            begun = self.turns.pop()
            asked = [*begun.asked, *asked]
            expect = expect or begun.expect
        self.turns.append(Turn(asked=asked, steps=[], expect=expect))

    def _add_result(self, sent: Json, delay_ns: int, where: str) -> None:
        """A result that names no call answers the first that is still open."""
        steps = self.turns[-1].steps
        open_calls = unanswered_calls(steps[-1]) if steps else []
        call_id = as_text(sent.get("tool_call_id"))
        matching = [call for call in open_calls if call.id == call_id or not call_id]
        if not matching:
            raise UsageError(f"{where}: this tool result answers no call. Put it after the reply that calls the tool.")
        call = matching[0]
        message = sent | {"tool_call_id": call.id}
        steps[-1].results.append(ToolResult(name=call.name, message=message, delay_ns=delay_ns))


def unanswered_calls(step: Step) -> list[ToolCall]:
    """Some data sets give every call of a reply the same id, so each result answers one call only."""
    calls = calls_of(step.reply)
    for result in step.results:
        calls.remove(next(call for call in calls if call.id == result.message["tool_call_id"]))
    return calls


def _delay_ns(notes: Json, where: str) -> int:
    delay_ns = 0.0
    if "delay" in notes:
        delay_ns = parse_duration(str(notes["delay"]), f"{where}: delay")
    for name, unit_ns in DELAY_UNITS.items():
        if name in notes:
            delay_ns = _number(notes[name]) * unit_ns
            if math.isnan(delay_ns):
                raise UsageError(f"{where}: {name} is '{notes[name]}', which is no number. Write it like 1.5.")
    if not 0 <= delay_ns <= LONGEST_DELAY_NS:
        raise UsageError(f"{where}: a tool's delay must be from 0 to an hour. Check its unit.")
    return round(delay_ns)


def _number(value: object) -> float:
    """A table has it as text, perhaps with a decimal comma. NaN if it is no number."""
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan


def _check_tools(item: Item) -> None:
    tools = item.fields.get("tools")
    if tools is None:
        return
    functions = [as_object(tool["function"]) for tool in as_objects(tools) if "function" in tool]
    is_list_of_objects = as_objects(tools) == tools
    all_are_named = all(as_text(function.get("name")) for function in functions)
    if not (is_list_of_objects and all_are_named):
        raise UsageError(
            f"{item.place}: 'tools' must be a list of functions, each with a name, as OpenAI's API has them."
        )


def _with_call_ids(sent: Json, position: int) -> Json:
    """Ollama's logs have calls with no id, and other protocols need one to pair a call with its result."""
    calls = as_objects(sent.get("tool_calls"))
    if all(call.get("id") for call in calls):
        return sent
    numbered = [call | {"id": call.get("id") or made_up_id(position, number)} for number, call in enumerate(calls)]
    return sent | {"tool_calls": numbered}


class ConversationMaker:
    """Makes a conversation of each item of one file."""

    def __init__(self, path: Path) -> None:
        self.omissions = Omissions(path)

    def conversation_of(self, item: Item) -> Conversation | None:
        """None for an item that asks nothing, as large data sets have a few."""
        item = replace(item, messages=[_with_usual_role(message) for message in item.messages])
        if not any(is_question(message.sent) for message in item.messages):
            self.omissions.skip(item.place)
            return None
        _check_tools(item)
        builder = _Builder(has_replies=_has_replies(item.messages))
        for position, message in enumerate(item.messages):
            sent, notes = self._apart(message)
            where = str(message.place or f"{item.place}, message {position + 1}")
            builder.add(_with_call_ids(sent, position), notes, where)
        turns = builder.turns
        if item.expect and not turns[-1].expect:
            turns[-1] = structs.replace(turns[-1], expect=item.expect)
        for turn in turns:
            self.omissions.check_expect(turn.expect, item)
        self.omissions.check_images(Prompt([message.sent for message in item.messages]), item.place)
        return Conversation(turns=turns, opening=builder.opening, fields=self.omissions.fields_of(item))

    def _apart(self, message: Message) -> tuple[Json, Json]:
        """What is sent of a message, and what it says to us."""
        everything = {normal(name): value for name, value in (message.extras | message.sent).items()}
        notes = {name: everything[name] for name in OWN_FIELDS if everything.get(name) not in (None, "")}
        self.omissions.leave_out(name for name in message.extras if name not in (*OWN_FIELDS, *NUMBERING_FIELDS))
        sent = {name: value for name, value in message.sent.items() if normal(name) not in OWN_FIELDS}
        return sent, notes


def _with_usual_role(message: Message) -> Message:
    return message._replace(sent=message.sent | {"role": role_of(message.sent)})


def _has_replies(messages: list[Message]) -> bool:
    """A greeting that comes before the user speaks is no reply."""
    roles = [message.sent.get("role") for message in messages]
    return "assistant" in roles[roles.index("user") :]
