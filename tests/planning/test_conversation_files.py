"""Conversations as people write them, and what is refused before anything is sent."""

import json
import re
from pathlib import Path

import pytest

from tests.helpers import shared
from ttft_tui.config import load
from ttft_tui.core.conversation import Expect
from ttft_tui.core.errors import UsageError
from ttft_tui.core.options import Options
from ttft_tui.core.units import MS
from ttft_tui.planning.setup import prepare
from ttft_tui.wire.blocks import first_prompt
from ttft_tui.wire.messages import estimated_tokens

CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": "{}"}}


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def setup_for(text=None, name="talk.jsonl", target="sim:wren", check=False, **options):
    if text is not None:
        Path(name).write_text(text if isinstance(text, str) else json.dumps(text))
        options["conversations"] = name
    return prepare([target], Options(**options), load.load(), check=check, strict=False)


def read(*arguments, **options):
    return setup_for(*arguments, **options).cases[0].conversations


def asked(conversations):
    return [[turn.asked[-1]["content"] for turn in one.turns] for one in conversations]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "One\nTwo\n\n\nThree\n"),
        ("a.txt", "User: One\nAgent: Hm,\nlet me see.\nuser:Two\n\nAgent: Hello\nCaller: Three\n"),
        ("a.csv", "conversation_id,role,content\n7,user,One\n,assistant,Hm\n,user,Two\n8,user,Three\n"),
        ("a.csv", "Call ID,Speaker,Text\n1,Customer,One\n1,Agent,Hm\n1,Customer,Two\n2,Customer,Three\n"),
        ("a.csv", "conversation_id,turn,prompt\n1,1,One\n1,2,Two\n2,1,Three\n"),
        ("a.jsonl", '{"turns": ["One", "Two"]}\n{"turns": ["Three"]}'),
        ("a.csv", "conversation_id,role,content\n7,user,One\n8,user,Three\n7,assistant,Hm\n7,user,Two\n"),
        (
            "a.json",
            [{"messages": [say("user", "One"), say("assistant", "Hm"), say("user", "Two")]}, {"prompt": "Three"}],
        ),
        (
            "a.json",
            [
                {
                    "conversations": [
                        {"from": "human", "value": "One"},
                        {"from": "gpt", "value": "Hm"},
                        {"from": "human", "value": "Two"},
                    ]
                },
                {"conversations": [{"from": "human", "value": "Three"}, {"from": "gpt", "value": "Hm"}]},
            ],
        ),
    ],
)
def test_each_shape(name, text):
    assert asked(read(text, name)) == [["One", "Two"], ["Three"]]
    assert asked(read(text, name, turns=1)) == [["One"], ["Three"]]


def test_tools_delays_and_expectations_are_kept_apart_from_what_is_sent():
    messages = [
        say("user", "One", expect={"tool": "f"}),
        say("assistant", None, tool_calls=[CALL]),
        say("tool", "Done", tool_call_id="1", delay="300ms"),
        say("assistant", "Hm"),
        say("user", "Two"),
    ]
    tools = [{"type": "function", "function": {"name": "f"}}]
    [one] = read({"messages": messages, "tools": tools, "expect": {"text": "yes"}}, system="Be.")
    assert [turn.expect for turn in one.turns] == [Expect(tool="f"), Expect(text="yes")]
    assert one.turns[0].steps[0].results[0].delay_ns == 300 * MS
    assert (one.fields, one.opening) == ({"tools": tools}, [say("system", "Be.")])
    assert not re.search("expect|delay", json.dumps(one.messages))


@pytest.mark.parametrize(
    ("messages", "flags", "words"),
    [
        ([say("user", "One"), say("tool", "Done")], [], ["line 2, message 2", "answers no call"]),
        (
            [say("user", "One"), say("assistant", None, tool_calls=[CALL]), say("tool", "", delay="soon")],
            [],
            ["line 2, message 3", "delay"],
        ),
        ([say("user", "One", expect="(")], [], ["line 2, message 1", "not a regular expression"]),
        (
            [say("user", "One"), say("user", "Two")],
            ["--history", "recorded"],
            ["has no replies", "leave out --history"],
        ),
        (
            [say("user", "One"), say("assistant", None, tool_calls=[CALL]), say("user", "Two")],
            ["--history", "recorded"],
            ["line 2", "the call to f has no result"],
        ),
    ],
)
def test_a_fault_is_told_with_its_place_and_nothing_is_sent(cli, serve, messages, flags, words):
    server = serve()
    Path("talk.jsonl").write_text('{"prompt": "Fine"}\n' + json.dumps({"messages": messages}))
    cli(f"m@{server.url}", "--conversations", "talk.jsonl", *flags).refused(2, "talk.jsonl", *words)
    assert not server.seen


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--turns", 0], "--turns"),
        (["--history", "recorded"], "--history is for conversations"),
        (["--turns", 2, "-p", "Hi"], "Leave out -p"),
        (["--turns", 2, "--pause", "8s..2s"], "ends before it starts"),
    ],
)
def test_flags_that_do_not_fit(cli, flags, words):
    cli("sim:wren", *flags).refused(2, words)


def test_a_prompt_on_the_command_line_overrules_a_configs_conversations(cli, home):
    (home / "config.toml").write_text('[defaults]\nconversations = "voice"\nturns = 3\nhistory = "recorded"')
    assert "5 conversations per target, with 15 turns in all and recorded" in cli("sim:wren", "--dry-run").out
    assert "20 requests" in cli("sim:wren", "--dry-run", "-p", "Hi").out


def test_the_built_in_ones():
    setup = setup_for(turns=30)
    assert [len(one.turns) for one in setup.cases[0].conversations] == [30, 30, 30]
    voice = setup_for(conversations="voice").cases[0]
    assert len(voice.conversations[0].fields["tools"]) == 6
    assert 2400 < estimated_tokens(first_prompt(voice, "", 0)) < 3200


def test_a_check_gets_enough_turns_to_pass():
    assert [setup_for(turns=turns, check=True).settings.n for turns in (2, 7, 30)] == [30, 9, 5]


def test_the_forecast_allows_for_the_history_and_is_what_is_sent(race, cli):
    Path("talk.txt").write_text("\n".join(["word " * 200] * 10))
    flags = ["--conversations", "talk.txt", "--max-tokens", 100]
    plan = cli("m@http://127.0.0.1:9", "-n", 1, "--dry-run", *flags).out
    forecast = int(re.search(r"about ([\d,]+) in, at most 1,000 out", plan)[1].replace(",", ""))
    server = race(lambda call: call.say("word " * 80), *flags).server
    sent = sum(len(message["content"]) / 4 for seen in server.seen for message in seen.body["messages"])
    assert forecast == pytest.approx(sent, rel=0.03)


def test_a_cost_is_a_bound_only_where_the_steps_are_known():
    def line(**options):
        return setup_for(target="openai:gpt-5", **options).cost_line()

    assert "at most" in line(conversations="support") and "at most" in line(conversations="voice", history="recorded")
    assert "more if models call more tools" in line(conversations="voice")


@pytest.mark.parametrize("name", ["agentic-coding.jsonl", "mt-bench.jsonl", "sharegpt.json"])
def test_public_files_run_as_they_are(cli, exported, name):
    path = shared(f"public/{name}")
    assert cli("sim:ttft=1ms,tps=10000,calls=100%", "--conversations", path, "-n", 3, "--turns", 3).code == 0
    requests = exported()
    assert {(row["status"], row["unusable"]) for row in requests} == {("ok", None)}
    assert {row["conversation"] for row in requests} == {1, 2, 3} and len(requests) > 3


def test_an_expectation_that_no_model_could_meet_is_caught_before_the_run():
    item = {"messages": [say("user", "One", expect={"tool": "findorder"})]}
    with pytest.raises(UsageError, match=r"names the tool findorder, which is not offered\. Name one of: find_order"):
        read([item | {"tools": [{"type": "function", "function": {"name": "find_order"}}]}])
    assert any("the item offers none" in notice for notice in setup_for([item]).notices)


def test_a_system_prompt_that_is_not_used_is_told_of():
    notices = setup_for([{"messages": [say("system", "Own"), say("user", "One")]}], system="Mine").notices
    assert "talk.jsonl: --system is left out of 1 item with a system prompt." in notices


def test_a_role_is_known_however_it_is_spelt_and_an_unknown_one_is_refused():
    assert asked(read([{"messages": [say(" User", "One"), say("AI", "Hm"), say("user", "Two")]}])) == [["One", "Two"]]
    with pytest.raises(UsageError, match="message 1: the role 'usr' is not one that we know"):
        read([{"messages": [say("usr", "One"), say("assistant", "Hm"), say("user", "Two")]}])
