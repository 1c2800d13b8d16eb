"""A reply that never ends, from a server that ignores the output cap."""

import asyncio

import pytest

from tests.endpoint import delta
from tests.engine.virtual_time import run
from ttft_tui.core.units import SECOND

SHORT = {"max_tokens": 10, "timeout_ns": 2 * SECOND}


def talking(words=None, gap_s=0.1, **fields):
    """Target a sends this many words, or never stops. Any other answers at once."""

    async def script(call):
        if call.label != "a":
            await call.say()
            return
        call.head()
        sent = 0
        while sent != words:
            await asyncio.sleep(gap_s)
            call.events(delta(**fields or {"content": " so"}))
            sent += 1
        call.events(delta("stop"), "[DONE]")
        call.end()

    return script


@pytest.mark.parametrize(
    ("fields", "ended_s"),
    [
        ({"content": "x"}, 8.1),
        ({"content": "\n"}, 8.1),
        ({"reasoning": " hm"}, 8.1),
        ({"content": " so", "finish": "stop"}, 8.1),
        ({"content": "word " * 20}, 2.3),
    ],
)
def test_it_is_ended_a_timeout_after_it_is_far_past_its_cap(fields, ended_s):
    [record] = run(talking(**fields), n=1, **SHORT).records
    assert (record.status, round(record.end_ns / SECOND, 3)) == ("error", ended_s)
    assert "far past its cap of 10 tokens" in record.error


@pytest.mark.parametrize(("words", "gap_s"), [(50, 1.5), (1000, 0.001)])
def test_a_reply_that_is_slow_or_that_ends_soon_enough_is_ok(words, gap_s):
    [record] = run(talking(words, gap_s), n=1, **SHORT).records
    assert (record.status, len(record.chunks)) == ("ok", words)


@pytest.mark.parametrize("pace", [{}, {"serial": True}, {"concurrency": [2]}])
def test_the_target_stops_and_the_others_go_on(pace):
    result = run(talking(), "ab", n=10, **SHORT, **pace)
    assert [record.status for record in result.of("b")] == ["ok"] * 10
    assert [record.status for record in result.of("a")][:3] == ["error"] * 3
    assert result.of("a")[2].stopped


def test_a_round_does_not_wait_out_a_long_timeout():
    result = run(talking(), "ab", n=3, max_tokens=10)
    assert 16 < result.starts("b")[1] < 17


def test_a_watch_goes_on_probing():
    result = run(talking(), for_s=95, every_ns=10 * SECOND, **SHORT)
    assert [record.status for record in result.records][:9] == ["error"] * 9


def endless(call):
    call.head()
    while not call.server.closing.wait(0.002):
        call.events(delta(content=" and"))


@pytest.mark.parametrize("flags", [("--max-tokens", 10), ("--body", '{"max_tokens": 10}')])
def test_a_race_against_a_real_socket(cli, serve, exported, flags):
    cli(f"a=m@{serve(endless).url}", f"b=m@{serve().url}", "-n", 1, "--timeout", "3s", *flags)
    rows = {row["target"]: row for row in exported()}
    assert (rows["a"]["status"], rows["b"]["status"]) == ("error", "ok")
    assert "cap of 10 tokens" in rows["a"]["error"]
