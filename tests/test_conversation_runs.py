"""Conversations from end to end, with real processes and sockets."""

import os
import signal
from pathlib import Path

import pytest

import ttft_tui
from tests.endpoint import delta, usage
from tests.helpers import alive, children, until
from tests.wire.history import HISTORY_FIELDS, framed
from tests.wire.test_said import WHOLE
from ttft_tui.recording import store
from ttft_tui.replay.blind import BlindTest
from ttft_tui.replay.player import Player

QUICK = "ttft=1ms,tps=10000"
TALK = '{"messages": [{"role": "user", "content": "Rain?"}], "tools": [{"name": "weather", "parameters": {}}]}'


@pytest.mark.parametrize("protocol", WHOLE)
def test_each_protocol_gets_its_own_call_back_with_the_result(race, protocol):
    frames, _ = WHOLE[protocol]

    def script(call):
        if call.number > 1:
            return call.whole(400, {"error": {"message": "Enough"}})
        call.head()
        call.chunk(b"".join(framed(protocol, frames)))
        return call.end()

    Path("talk.jsonl").write_text(TALK)
    result = race(script, "--conversations", "talk.jsonl", "--warmup", 0, provider=protocol)
    assert [(row["step"], row["unusable"]) for row in result.requests] == [(1, None), (2, None)]
    _, *said, answered = result.server.seen[1].body[HISTORY_FIELDS.get(protocol, "messages")]
    assert "Oslo" in str(said) and "status" in str(answered)


def test_measure_and_the_turns_table():
    run = ttft_tui.measure(f"a=sim:{QUICK}", conversations="voice", turns=2, n=1, pause="1ms..5ms")
    assert run.requests().select("conversation", "turn", "step").rows() == [(1, 1, 1), (1, 2, 1), (1, 2, 2)]
    _, with_a_tool = run.turns().rows(named=True)
    assert with_a_tool["steps"] == 2 and 300 <= with_a_tool["between_ms"] < with_a_tool["total_ms"]
    assert run.summary().select("n", "planned", "unreached").row(0) == (2, 2, 0)


def test_outgrowing_a_context_ends_it_in_the_servers_words_and_the_others_go_on(cli, exported):
    targets = [f"small=sim:{QUICK},context=750", f"large=sim:{QUICK}"]
    result = cli(*targets, "--conversations", "support", "-n", 2, "--budget", "1m", "--check")
    small, large = exported("summary")
    assert (large["n"], small["failed"], small["n"] + small["unreached"], result.code) == (24, 2, 24, 3)
    report = " ".join(result.out.split())
    assert "over the context length of 750" in report and "planned turns were never reached" in report
    assert "; small (2 of 2 conversations broken off) is ruled out." in report


def test_the_cap_on_cost_stops_a_turn_between_its_steps(race, home):
    def script(call):
        call.head()
        calls = [{"index": 0, "id": "c", "function": {"name": "weather", "arguments": "{}"}}]
        call.events(delta("tool_calls", tool_calls=calls), usage(1_000_000, 1), "[DONE]")
        call.end()

    Path("talk.jsonl").write_text(TALK)
    server = race(script).server
    price = "price = { input = 1, output = 1 }"
    (home / "config.toml").write_text(f'[targets.paid]\nmodel = "m"\nurl = "{server.url}"\n{price}')
    with pytest.warns(UserWarning, match="max-cost"):
        run = ttft_tui.measure("paid", conversations="talk.jsonl", turns=1, max_cost=2.5, warmup=0)
    assert run.turns().select("steps", "status").rows() == [(3, "cancelled")]


def test_after_a_kill_every_finished_step_replays(serve, launch, exported):
    def script(call):
        if call.number == 1:
            return call.say()
        if call.number == 3:
            return call.hang()
        call.head()
        calls = [{"index": 0, "id": "c", "function": {"name": "transfer_call", "arguments": '{"team": "events"}'}}]
        call.events(delta("tool_calls", tool_calls=calls), "[DONE]")
        return call.end()

    server = serve(script)
    process = launch(f"m@{server.url}", "--conversations", "voice", "--warmup", 0, "-o", "run.parquet")
    until(lambda: len(server.seen) == 3)
    [engine] = children(process.pid)
    process.send_signal(signal.SIGSTOP)
    os.kill(engine, signal.SIGKILL)
    process.kill()
    until(lambda: not alive(engine))

    assert [row["status"] for row in exported("turns", "run.parquet")] == ["ok", "cancelled"]
    player = Player.of([store.open_path(Path("run.parquet"))])
    player.seek(player.timeline.duration_ns)
    assert [turn.latest.chunks[0].text[:5] for turn in player.board.lanes["m"].turns] == ["Hello", "trans"]


def test_a_recording_holds_each_word_once():
    def stored_chars(turns):
        run = ttft_tui.measure(f"sim:{QUICK}", conversations="support", turns=turns, n=1)
        return run.requests(text=True)["prompt"].str.len_chars().sum()

    assert stored_chars(48) == 4 * stored_chars(12)


def test_replay_and_the_blind_test_step_through_turns_and_keep_a_tools_delay():
    run = ttft_tui.measure([f"a=sim:{QUICK}", f"b=sim:{QUICK}"], conversations="coding", turns=2, n=1, serial=True)
    parts = [store.open_path(run.path)]
    player = Player.of(parts)
    player.next_round()
    first, second = player.board.lanes["b"].turns
    assert (len(first.steps), second.number) == (2, 2)
    assert first.record.end_ns == next(turn.end_ns for turn in parts[0].turns if turn.target == "b")

    test = BlindTest(parts)
    dealt = []
    while not test.done:
        turn = test.deal()
        turn.seek(turn.timeline.duration_ns)
        dealt.append([(one.number, len(one.steps)) for one in turn.board.lanes["A"].turns])
        test.pick(0)
    assert dealt == [[(1, 2)], [(2, 3)]]


def test_simulated_models_have_words_of_their_own():
    run = ttft_tui.measure([f"sim:{QUICK}", "sim:ttft=2ms,tps=10000"], conversations="support", n=1)
    answers = run.requests(text=True).group_by("turn").agg("answer")["answer"]
    assert sum(first != second for first, second in answers.to_list()) >= 9
