"""Each schedule, and a request's deadlines, on an injected clock and with no socket. Times are exact."""

import asyncio
import statistics
from itertools import pairwise

import pytest

from tests.endpoint import delta
from tests.engine.virtual_time import Call, case, endpoint, run
from ttft_tui.core import events
from ttft_tui.core.plan import Add, Again, Ask, Pause, Remove
from ttft_tui.core.units import MS, SECOND


def taking(**seconds):
    return lambda call: call.say(seconds[call.label])


def test_a_round_leaves_together_and_waits_for_its_slowest():
    result = run(taking(a=1, b=3), "ab", n=3, pause_ns=2 * SECOND)
    assert result.starts("a") == result.starts("b") == [0, 5.1, 10.1]
    assert [(r.round, r.prompt, r.first_token_ns) for r in result.of("b")] == [
        (1, "One?", 3 * SECOND),
        (2, "Two?", 3 * SECOND),
        (3, "Three?", 3 * SECOND),
    ]


def test_against_a_baseline_each_side_goes_first_in_turn():
    result = run(Call.say, "ab", n=4, serial=True, baseline="a")
    assert "".join(record.target for record in result.records) == "abbaabba"
    assert all(later.start_ns >= first.start_ns + first.end_ns for first, later in pairwise(result.records))


def test_a_silent_target_is_left_behind_after_ten_seconds_and_makes_up_its_rounds():
    result = run(lambda call: call.say(60 if (call.label, call.number) == ("b", 1) else 1), "ab", n=3)
    assert 10 < result.starts("a")[1] <= 10.1
    assert (result.starts("b"), [record.round for record in result.of("b")]) == ([0, 60.1, 61.1], [1, 2, 3])


def test_warm_ups_come_first_and_use_other_prompts():
    result = run(n=1, warmup=2)
    assert [(r.round, r.prompt, r.flags.count("warmup")) for r in result.records] == [
        (0, "Three?", 1),
        (0, "Two?", 1),
        (1, "One?", 0),
    ]


def test_a_target_rests_as_long_as_it_asks():
    result = run(lambda call: call.refuse(429, retry_after="30") if call.number == 1 else call.say(), n=2)
    assert result.starts() == [0, pytest.approx(30, abs=0.051)]


def test_streams_refill_at_once_and_no_target_waits_for_another():
    result = run(taking(a=1, b=5), "ab", n=6, concurrency=[2])
    assert (result.starts("a"), result.starts("b")) == ([0, 0, 1.1, 1.1, 2.1, 2.1], [0, 0, 5.1, 5.1, 10.1, 10.1])
    assert {(record.slot, record.concurrency) for record in result.records} == {(0, 2), (1, 2)}


def test_each_level_of_load_ends_before_the_next():
    result = run(n=4, concurrency=[2, 4])
    assert result.starts() == [0, 0, 1.1, 1.1, 2.1, 2.1, 2.1, 2.1]


def test_arrivals_are_random_at_their_rate_however_slow_the_replies():
    result = run(lambda call: call.say(30), n=1000, rate=10, concurrency=[])
    gaps = [later - first for first, later in pairwise(result.starts())]
    assert (statistics.mean(gaps), statistics.stdev(gaps)) == pytest.approx((0.1, 0.1), rel=0.1)
    assert max(record.late_ns for record in result.records) < MS


def test_an_arrival_with_no_free_stream_is_late_and_its_due_time_does_not_slip():
    free, limited = (run(n=20, rate=10, concurrency=most) for most in ([], [1]))
    due = [round((record.start_ns - record.late_ns) / SECOND, 3) for record in limited.of("a")]
    assert due == free.starts() and limited.of("a")[-1].late_ns > 15 * SECOND


def test_a_pause_makes_no_arrival_late():
    result = run(n=50, rate=1, concurrency=[], commands=[(5, Pause(True)), (100, Pause(False))])
    assert [start for start in result.starts() if 5 < start < 100] == []
    assert (len(result.records), max(record.late_ns for record in result.records) < MS) == (50, True)


def test_probes_keep_their_interval_and_skip_a_target_that_is_still_busy():
    result = run(taking(a=1, b=90), "ab", every_ns=60 * SECOND, for_s=250)
    assert (result.starts("a"), result.starts("b")) == ([0, 60, 120, 180, 240], [0, 120, 240])


def test_serial_probes_are_spread_over_the_interval():
    result = run(Call.say, "abc", every_ns=60 * SECOND, serial=True, for_s=110)
    assert [result.starts(label) for label in "abc"] == [[0, 60], [20, 80], [40, 100]]


def test_probes_missed_in_a_pause_are_not_made_up():
    result = run(every_ns=60 * SECOND, commands=[(10, Pause(True)), (600, Pause(False))], for_s=720)
    assert result.starts() == [0, 600, 654, 714]


def test_a_race_gives_up_on_a_bad_key_and_a_watch_does_not():
    assert [record.stopped for record in run(lambda call: call.refuse(401), n=5).records] == [True]
    watched = run(lambda call: call.refuse(401), every_ns=SECOND, for_s=4.5)
    assert [record.stopped for record in watched.records] == [False] * 5


def test_commands_add_rounds_and_targets_to_an_interactive_run():
    commands = [(10, Ask(case("Mine?"))), (20, Add(endpoint("b"))), (30, Remove("a")), (40, Again())]
    result = run(n=1, interactive=True, commands=commands, for_s=50)
    assert [(r.round, r.prompt) for r in result.of("a")] == [(1, "One?"), (2, "Mine?"), (3, "Two?")]
    assert [(r.round, r.prompt) for r in result.of("b")] == [(3, "Two?"), (4, "Three?")]
    assert result.events[-1] == events.Progress(rounds=4, idle=True)


def test_a_question_is_sent_during_a_pause():
    result = run(n=2, interactive=True, commands=[(0.5, Pause(True)), (10, Ask(case("Mine?")))], for_s=50)
    assert (result.starts(), result.records[-1].prompt) == ([0, 10], "Mine?")


def test_a_connection_that_closes_just_after_its_reply_is_not_written_to():
    async def closes_unannounced(call):
        if getattr(call.channel, "closing", False):
            raise ConnectionResetError
        await call.say()
        call.channel.closing = True
        asyncio.get_running_loop().call_later(0.05, vars(call.channel).update, {"connected": False, "closing": False})

    result = run(closes_unannounced, n=3)
    assert [record.status for record in result.records] == ["ok"] * 3
    assert result.starts() == pytest.approx([0, 1.05, 2.1], abs=0.011)


def test_the_timeout_counts_from_the_last_token():
    async def trickles(call):
        call.head()
        for _ in range(5):
            await asyncio.sleep(9)
            call.events(delta(content="so"))
        await asyncio.sleep(100)

    (record,) = run(trickles, n=1, timeout_ns=10 * SECOND).records
    assert (record.status, len(record.chunks), record.end_ns) == ("timeout", 5, 55 * SECOND)


def test_a_token_that_came_in_time_is_no_timeout_however_late_it_is_parsed():
    async def parsed_late(call):
        call.head()
        call.channel.unparsed_since = call.packet().at_ns + 9 * SECOND
        await asyncio.sleep(12)
        call.events(delta("stop", content="Hi"), "[DONE]", age_s=3)
        call.channel.unparsed_since = None
        await asyncio.sleep(0.4)
        call.end()

    first, second = run(parsed_late, n=2, timeout_ns=10 * SECOND).records
    assert (first.status, first.first_token_ns, first.end_ns) == ("ok", 9 * SECOND, 9 * SECOND)
    assert second.connect_ns is None


def test_a_body_that_lingers_after_its_last_word_costs_half_a_second_and_its_connection():
    async def lingers(call):
        call.head()
        call.events(delta(content="Hi"), "[DONE]")
        await asyncio.sleep(100)

    result = run(lingers, n=2)
    assert result.starts() == [0, 0.5]
    assert [(record.status, record.end_ns, record.connect_ns) for record in result.records] == [("ok", 0, 1)] * 2
