"""Runs that fall short, with real processes and sockets."""

import json
import os
import signal
import threading
from pathlib import Path

import pytest

import ttft_tui
from tests.endpoint import delta, usage
from tests.helpers import alive, children, until

# So lax that no request misses it on a busy machine.
CHECK = ("--check", "--budget", "1m")


def quickly(call):
    call.say(gap=0)


def summary(exported, *columns):
    return [tuple(row[name] for name in columns) for row in exported("summary")]


def exits_after(count):
    def script(call):
        if call.number == count:
            call.server.shutdown()
            call.server.socket.close()
            call.close_connection = True
        quickly(call)

    return script


def thinks_unseen(call):
    call.head()
    details = {"reasoning_tokens": 50}
    call.events(delta("length"), usage(len(call.seen.text) // 4, 50, completion_tokens_details=details), "[DONE]")
    call.end()


def test_a_server_that_exits_fails_the_check(race, exported):
    result = race(exits_after(200), *CHECK, n=1000)
    ((sent, planned, verdict),) = summary(exported, "n", "planned", "verdict")
    assert (result.code, planned, verdict) == (3, 1000, "inconclusive")
    told = f"The run fell short for m: it stopped after failing, so {1000 - sent} of 1,000 planned requests were never"
    assert sent in (203, 204)  # the first failure may be that of the connection that was left open
    assert told in result.out and f"Check failed. {told}" in result.err


def test_measure_warns(serve):
    with pytest.warns(UserWarning, match="it stopped after failing, so . of 10 planned requests were never sent"):
        ttft_tui.measure(f"m@{serve(exits_after(2)).url}", n=10)


@pytest.mark.parametrize(
    ("load", "words"), [(1, "it skipped 49 rounds while resting"), (2, "left behind while resting")]
)
def test_an_hour_s_rest_is_said_and_not_waited_for(cli, serve, exported, load, words):
    def limited(call):
        return quickly(call) if call.number <= 100 else call.whole(429, {}, retry_after="3600")

    result = cli(f"a=m@{serve(limited).url}", f"b=m@{serve(quickly).url}", "-n", 150, "--concurrency", load, *CHECK)
    assert result.code == 3 and words in result.out
    assert summary(exported, "target", "planned", "verdict") == [("a", 150, "inconclusive"), ("b", 150, "pass")]


def test_a_rate_that_one_stream_cannot_hold(race):
    result = race(lambda call: call.say(wait=0.05), "--rate", 200, "--concurrency", 1, *CHECK, n=60)
    assert result.code == 3 and "the load was not held" in result.err and "keeps the budget" not in result.out


@pytest.mark.parametrize(
    ("number", "words"),
    [
        (signal.SIGINT, "the run was interrupted, so 29 of 100 planned requests were never sent and 1 open request"),
        (signal.SIGKILL, "the run crashed, with 70 of 100 planned requests done"),
    ],
)
def test_a_run_that_is_ended_from_outside(launch, serve, cli, number, words):
    reached = threading.Event()

    def script(call):
        if call.number <= 70:
            quickly(call)
        else:
            reached.set()
            call.hang()

    run = launch(f"m@{serve(script).url}", "-n", 100, "--name", "cut", *CHECK)
    until(reached.is_set, seconds=120)
    assert "the run is not over, with 70 of 100" in cli("report", "cut", "--check").err
    helpers = children(run.pid)
    for pid in helpers if number == signal.SIGKILL else []:
        os.kill(pid, number)
    run.send_signal(number)
    run.communicate()
    until(lambda: not any(alive(pid) for pid in helpers))
    result = cli("report", "cut", "--check")
    assert result.code == 3 and words in result.err and "It cannot be judged" in result.out


def test_a_stop_at_the_cost_cap(cli, serve, exported):
    url = serve(lambda call: call.say(gap=0, counts=(1_000_000, 2))).url
    Path("priced.toml").write_text(f'[targets.m]\nmodel = "m"\nurl = "{url}"\nprice = {{ input = 1, output = 0 }}\n')
    result = cli("m", "--config", "priced.toml", "-n", 100, "--max-cost", 70, *CHECK)
    assert result.code == 3 and "the run reached its cost cap, so 30 of 100 planned" in result.err
    assert summary(exported, "n", "planned", "verdict") == [(70, 100, "inconclusive")]


def test_an_audit_of_a_model_that_thinks_unseen_stops_early(cli, serve, exported):
    result = cli("audit", f"m@{serve(thinks_unseen).url}")
    assert (result.code, len(exported())) == (1, 3)
    assert "3 of 3 requests used up the output cap on unseen thinking" in result.out
    assert "Raise --max-tokens" in result.out
    assert summary(exported, "failed", "planned", "verdict") == [(0, 20, "inconclusive")] * 3


def test_a_watch_that_sees_nothing_says_so_and_blames_no_target(launch, serve):
    status = Path("status.json")
    mended = threading.Event()
    url = serve(lambda call: quickly(call) if mended.is_set() else thinks_unseen(call)).url
    watch = launch("watch", f"m@{url}", "--every", "100ms", "--no-ui", "--status-file", status)
    until(lambda: status.exists() and not json.loads(status.read_text())["ok"], seconds=120)
    mended.set()
    until(lambda: json.loads(status.read_text())["ok"])
    watch.terminate()
    log, _ = watch.communicate()
    assert log.count("PAUSED m is not being watched") == log.count("RESUMED m is being watched again") == 1
    assert "Raise --max-tokens" in log and "ALERT" not in log


@pytest.mark.parametrize(("counted", "warns"), [(2050, True), (9000, False)])
def test_an_own_prompt_that_the_server_cut(race, counted, warns):
    result = race(lambda call: call.say(counts=(counted, None)), "-p", "word " * 9000, "--cache", "reuse", "--no-text")
    assert (f"m reported {counted:,} prompt tokens for a prompt of 45,000 characters" in result.out) == warns
