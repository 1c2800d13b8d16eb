"""What a simulated model has to say to a request: its words, and perhaps a call to a tool."""

import json
import random
from typing import Any, NamedTuple

from ttft_tui.core.jsontext import Json, as_object, as_text
from ttft_tui.core.plan import Prompt
from ttft_tui.sim.conversations import turns_by_question
from ttft_tui.sim.profile import Profile
from ttft_tui.sim.questions import QUESTIONS
from ttft_tui.sim.rewording import reworded
from ttft_tui.wire.messages import question, text_of, tools_by_name

NO_ANSWER = (
    "I am a simulated model, so I cannot answer that, but I keep you waiting just as a real one might. "
    "To hear from real models, name them on the command line or add them in the app."
)
# A built-in question is looked for only this near the end, after any marker or filler.
QUESTION_WITHIN_CHARS = 400
EXAMPLES = {"string": "example", "integer": 1, "number": 1, "boolean": True, "array": [], "null": None}


class Answer(NamedTuple):
    text: str
    tool: str = ""
    arguments: str = ""


def _results_in_turn(messages: list[Json]) -> list[str]:
    """Those since the user last spoke."""
    results: list[str] = []
    for message in messages:
        if message.get("role") == "user":
            results = []
        elif message.get("role") == "tool":
            results.append(text_of(message))
    return results


def _built_in(request: Prompt, tools: dict[str, Json]) -> Answer | None:
    ending = question(request)[-QUESTION_WITHIN_CHARS:]
    for asked, answer in QUESTIONS.items():
        if asked in ending:
            return Answer(answer)
    for asked, turn in turns_by_question().items():
        if asked in ending:
            # A call that was answered with an error is made again.
            done = sum(not result.startswith('{"error"') for result in _results_in_turn(request.messages))
            due = [call for call in turn.calls[done:] if call.tool in tools]
            if not due:
                return Answer(turn.reply)
            return Answer(text=due[0].say, tool=due[0].tool, arguments=due[0].arguments)
    return None


def _example(schema: Json) -> Any:
    """A value that keeps the commonest rules of a schema."""
    choices = schema.get("enum")
    if isinstance(choices, list) and choices:
        return choices[0]
    kind = as_text(schema.get("type"))
    if kind in EXAMPLES:
        return EXAMPLES[kind]
    return {name: _example(as_object(inner)) for name, inner in as_object(schema.get("properties")).items()}


def _improvised(request: Prompt, tools: dict[str, Json], profile: Profile, chance: random.Random) -> Answer:
    may_call = tools and not _results_in_turn(request.messages)
    if not may_call or chance.random() >= profile.calls:
        return Answer(NO_ANSWER)
    name = chance.choice(list(tools))
    schema = as_object(tools[name].get("parameters"))
    return Answer(text="", tool=name, arguments=json.dumps(_example(schema)))


def answer_to(request: Prompt, model: str, profile: Profile, chance: random.Random) -> Answer:
    tools = tools_by_name(request.fields.get("tools"))
    answer = _built_in(request, tools) or _improvised(request, tools, profile, chance)
    if answer.tool and chance.random() < profile.fumble:
        answer = answer._replace(arguments=answer.arguments.removesuffix("}"))
    return answer._replace(text=reworded(answer.text, model))
