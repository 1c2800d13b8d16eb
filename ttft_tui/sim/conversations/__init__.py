"""The built-in conversations, each with the replies that simulated models give. Every name in them is made up."""

import itertools
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ttft_tui.core.conversation import Conversation, Message, Step, ToolResult, Turn
from ttft_tui.core.units import MS

NAMES = ("support", "voice", "coding")


class Call(Struct, frozen=True, kw_only=True):
    """A step that calls a tool, after the words in `say`. `arguments` and `result` are as they are sent."""

    say: str = ""
    tool: str
    arguments: str
    result: str
    delay_ms: int


class ScriptedTurn(Struct, frozen=True, kw_only=True):
    user: str
    calls: list[Call] = []
    reply: str


class _Script(Struct, frozen=True, kw_only=True):
    system: str
    tools: list[dict[str, Any]] = []
    turns: list[ScriptedTurn]


@cache
def _script(name: str) -> _Script:
    text = Path(__file__).with_name(f"{name}.toml").read_text("utf-8")
    return msgspec.convert(tomllib.loads(text), _Script)


@cache
def turns_by_question() -> dict[str, ScriptedTurn]:
    return {turn.user: turn for name in NAMES for turn in _script(name).turns}


def _step(call: Call, call_id: str) -> Step:
    function = {"name": call.tool, "arguments": call.arguments}
    reply: Message = {
        "role": "assistant",
        "content": call.say or None,
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }
    message = {"role": "tool", "tool_call_id": call_id, "content": call.result}
    return Step(reply=reply, results=[ToolResult(name=call.tool, message=message, delay_ns=call.delay_ms * MS)])


def _turn(scripted: ScriptedTurn, number: int) -> Turn:
    steps = [_step(call, f"call_{number}_{place}") for place, call in enumerate(scripted.calls, 1)]
    steps.append(Step(reply={"role": "assistant", "content": scripted.reply}))
    return Turn(asked=[{"role": "user", "content": scripted.user}], steps=steps)


def built_in(name: str, turns: int | None = None) -> Conversation:
    """If more turns are wanted than it has, the user starts over, and the history goes on growing."""
    script = _script(name)
    scripted = itertools.islice(itertools.cycle(script.turns), turns or len(script.turns))
    tools = [{"type": "function", "function": tool} for tool in script.tools]
    return Conversation(
        turns=[_turn(turn, number) for number, turn in enumerate(scripted, 1)],
        opening=[{"role": "system", "content": script.system.strip()}],
        fields={"tools": tools} if tools else {},
    )
