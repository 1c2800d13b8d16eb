"""Turns, tool steps and histories, on the virtual clock."""

import asyncio
import json
from itertools import pairwise

import pytest

from tests.endpoint import delta
from tests.engine.virtual_time import Call, endpoint, run
from ttft_tui.core import events
from ttft_tui.core.conversation import Conversation, Expect, Step, ToolResult, Turn
from ttft_tui.core.plan import Add, Case, Pause
from ttft_tui.core.units import MS, SECOND
from ttft_tui.engine.tool_results import STAND_IN
from ttft_tui.figures.turns import between_ns, whole_turns

TOOLS = [{"type": "function", "function": {"name": name, "parameters": {"type": "object"}}} for name in "fgh"]


def turn(text, *steps, **fields):
    return Turn(asked=[{"role": "user", "content": text}], steps=list(steps), **fields)


def reply(text):
    return Step(reply={"role": "assistant", "content": text})


def calling(**delays_ms):
    calls = [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}} for name in delays_ms]
    results = [
        ToolResult(name=name, message={"role": "tool", "tool_call_id": name, "content": f"{name}!"}, delay_ns=ms * MS)
        for name, ms in delays_ms.items()
    ]
    return Step(reply={"role": "assistant", "content": None, "tool_calls": calls}, results=results)


def talk(script=Call.say, turns=None, cache="bust", n=1, history="live", connection="new", **options):
    """The run, with the bodies that each target was sent."""
    turns = turns or [turn("One?"), turn("Two?"), turn("Three?")]
    conversation = Conversation(turns=turns, opening=[{"role": "system", "content": "Be."}], fields={"tools": TOOLS})
    bodies = {}

    async def noted(call):
        bodies.setdefault(call.label, []).append(call.body)
        await script(call)

    cases = [Case(conversations=[conversation], cache=cache)]
    result = run(noted, cases=cases, n=n, history=history, connection=connection, **options)
    result.bodies = bodies
    return result


def places(result, label="a"):
    return [(one.conversation, one.turn, one.step) for one in result.of(label)]


def contents(body):
    return [message["content"] for message in body["messages"][1:]]


async def call_tools(call, *names, arguments="{}", finish="tool_calls"):
    call.head()
    await asyncio.sleep(1)
    calls = [
        {"index": index, "id": f"c{call.number}{name}", "function": {"name": name, "arguments": arguments}}
        for index, name in enumerate(names)
    ]
    call.events(delta(finish, tool_calls=calls), "[DONE]")
    call.end()


def calls_once(*names, **how):
    async def script(call):
        is_answered = call.body["messages"][-1]["role"] == "tool"
        await (call.say() if is_answered else call_tools(call, *names, **how))

    return script


def test_all_targets_get_a_turn_together_and_each_its_own_replies():
    async def script(call):
        call.head()
        await asyncio.sleep({"a": 1, "b": 3}[call.label])
        call.events(delta("stop", content=f"{call.label}{call.number}"), "[DONE]")
        call.end()

    result = talk(script, targets="ab", n=2)
    assert result.starts("a") == result.starts("b") == [0, 3, 6, 9, 12, 15]
    assert places(result) == [(c, t, 1) for c in (1, 2) for t in (1, 2, 3)]
    assert [one.round for one in result.of("b")] == [1, 2, 3, 4, 5, 6]
    assert contents(result.bodies["b"][2]) == ["One?", "b1", "Two?", "b2", "Three?"]
    assert contents(result.bodies["b"][3]) == ["One?"]
    assert [one.prompt for one in result.of("a")[:3]] == ["One?", "Two?", "Three?"]


@pytest.mark.parametrize(("cache", "marked_message"), [("bust", 0), ("prefix", 1)])
def test_a_conversation_has_one_marker_of_its_own(cache, marked_message):
    bodies = talk(n=2, cache=cache).bodies["a"]
    starts = [json.dumps([body["tools"], body["messages"][:2]]) for body in bodies]
    assert len(set(starts[:3])) == len(set(starts[3:])) == 1 and starts[0] != starts[3]
    assert [message["content"][0] == "[" for message in bodies[2]["messages"][:2]] == [
        place == marked_message for place in (0, 1)
    ]


def test_tools_run_side_by_side_and_one_that_the_file_lacks_gets_a_stand_in():
    result = talk(calls_once("f", "g", "h"), [turn("One?", calling(f=200, g=700), reply("Done"))])
    assert (places(result), result.starts()) == ([(1, 1, 1), (1, 1, 2)], [0, 1.7])
    assert contents(result.bodies["a"][1])[2:] == ["f!", "g!", STAND_IN]
    assert result.of("a")[1].prompt == f"f: f!\ng: g!\nh: {STAND_IN}"
    [whole] = whole_turns(result.records)
    assert (whole.first_token_ns, whole.first_sentence_ns, whole.last_token_ns) == (SECOND, 2700 * MS, 2700 * MS)
    assert between_ns(result.records) == 700 * MS


def test_a_broken_call_is_told_so_and_runs_no_tool():
    result = talk(calls_once("f", arguments="{"), [turn("One?", calling(f=500), reply("Done"))])
    assert result.starts() == [0, 1]
    assert "not JSON" in json.loads(contents(result.bodies["a"][1])[-1])["error"]
    assert whole_turns(result.records)[0].unusable == "its arguments for f are not JSON"


@pytest.mark.parametrize(("recorded_steps", "most"), [(0, 16), (20, 21)])
def test_a_model_that_never_stops_calling_is_ended_and_the_conversation_goes_on(recorded_steps, most):
    steps = [*[calling(f=0)] * recorded_steps, reply("Done")]
    result = talk(lambda call: call_tools(call, "f"), [turn("One?", *steps), turn("Two?")])
    first, _ = whole_turns(result.records)
    assert (first.step, first.status, "step_limit" in first.flags) == (most, "ok", True)
    assert first.unusable == f"it was still calling tools after {most} steps"
    roles = [message["role"] for message in result.bodies["a"][most]["messages"]]
    assert roles[-3:] == ["assistant", "tool", "user"]


def test_a_call_that_our_cap_cut_ends_the_turn_unblamed():
    result = talk(calls_once("f", arguments='{"a', finish="length"), [turn("One?", expect=Expect(text="never"))])
    assert [(one.ends_turn, one.unusable) for one in result.records] == [(True, None)]


def test_an_expectation_is_of_the_whole_turn():
    turns = [turn("One?", expect=Expect(tool="f", text="^Hi$")), turn("Two?", expect=Expect(tool="g"))]
    assert [one.unusable for one in talk(calls_once("f"), turns).records] == [None, None, None, "it did not call g"]


def test_recorded_history_sends_the_files_replies_and_follows_its_steps():
    result = talk(turns=[turn("One?", calling(f=500), reply("First")), turn("Two?")], history="recorded")
    assert (places(result), result.starts()) == ([(1, 1, 1), (1, 1, 2), (1, 2, 1)], [0, 1.5, 2.5])
    assert contents(result.bodies["a"][2]) == ["One?", None, "f!", "First", "Two?"]


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_conversation_that_grows_too_long_ends_for_that_target_alone(concurrency):
    async def script(call):
        is_too_long = call.label == "a" and len(call.body["messages"]) > 2
        await (call.refuse(400) if is_too_long else call.say())

    result = talk(script, targets="ab", n=4, concurrency=[concurrency])
    assert sorted(places(result)) == [(c, t, 1) for c in range(1, 5) for t in (1, 2)]
    assert [one.turns_unreached for one in result.of("a") if one.error] == [1] * 4
    assert not any(one.stopped for one in result.records)
    assert len(result.of("b")) == 12


def test_turns_that_nobody_is_left_for_take_no_time():
    result = talk(lambda call: call.refuse(500), n=2, pause_ns=10 * SECOND)
    assert (result.starts(), [one.round for one in result.records]) == ([0, 10], [1, 4])


def test_a_stalled_target_is_left_behind_and_makes_up_its_turns_in_order():
    result = talk(lambda call: call.say(30 if (call.label, call.number) == ("a", 1) else 1), targets="ab", n=2)
    assert places(result, "a") == places(result, "b")
    assert result.starts("b")[-1] < 30 <= result.starts("a")[1]


def test_under_load_each_slot_is_one_user_who_keeps_it_while_thinking():
    result = talk(n=4, concurrency=[2], pause_ns=SECOND)
    assert {(one.conversation, one.slot) for one in result.records} == {(1, 0), (2, 1), (3, 0), (4, 1)}
    assert result.starts()[::2] == [0, 2, 4, 6, 8, 10]
    assert sorted(one.round for one in result.records) == list(range(1, 13))


def test_a_rate_is_of_conversations_and_only_their_start_can_be_late():
    result = talk(calls_once("f"), n=5, rate=2.0, concurrency=[])
    assert len(result.records) == 30
    assert [(one.turn, one.step) for one in result.records if one.late_ns is not None] == [(1, 1)] * 5


@pytest.mark.parametrize("concurrency", [1, 2])
def test_time_to_think_is_drawn_from_its_range_alike_for_all(concurrency):
    result = talk(targets="ab", n=4, concurrency=[concurrency], pause_ns=2 * SECOND, pause_max_ns=8 * SECOND)
    turns = sorted(result.of("a"), key=lambda one: one.round)
    pauses = [later.start_ns - earlier.start_ns - SECOND for earlier, later in pairwise(turns) if later.turn > 1]
    assert all(2 * SECOND <= pause <= 8 * SECOND for pause in pauses) and max(pauses) - min(pauses) > SECOND
    assert result.starts("a") == result.starts("b")


def test_a_pause_holds_back_the_next_turn_and_not_the_next_step():
    commands = [(0.5, Pause(True)), (50, Pause(False))]
    assert talk(calls_once("f"), [turn("One?"), turn("Two?")], commands=commands).starts() == [0, 1, 50, 51]


def test_a_target_that_joins_starts_with_the_next_conversation():
    result = talk(n=2, commands=[(1.5, Add(endpoint("b")))])
    assert places(result, "b") == [(2, 1, 1), (2, 2, 1), (2, 3, 1)]
    allotted = [event.allotments[0] for event in result.events if isinstance(event, events.Allotted)]
    assert [(one.targets, one.requests) for one in allotted] == [(["a"], 6), (["b"], 3)]


def test_a_warm_up_is_a_first_request_and_in_no_conversation():
    assert places(talk(warmup=1))[:2] == [(None, None, None), (1, 1, 1)]


def test_waiting_to_see_if_a_connection_lasts_costs_one_turn_little_and_the_rest_nothing():
    turns = whole_turns(talk(calls_once("f"), connection="reuse").records)
    assert [one.end_ns for one in turns] == [2020 * MS, 2 * SECOND, 2 * SECOND]
