"""Causes planted in the simulator, measured over real HTTP, and recovered by one command each."""

import re

import pytest

QUICK = "--max-tokens", 4


def figure(pattern, text):
    found = re.search(pattern, text)
    assert found, text
    return float(found[1].replace(",", ""))


def test_the_prefill_slope(cli, exported):
    out = cli("audit", "s=sim:ttft=50ms,prefill=60ms", "-n", 5, "--budget", "500ms", *QUICK).out
    assert figure(r"takes (\d+) ms longer to start for every 1,000", out) == pytest.approx(60, rel=0.15)
    assert figure(r"breaks at about ([\d,]+) tokens", out) == pytest.approx(7500, rel=0.3)
    assert all(row["input_tokens"] == pytest.approx(row["length"], rel=0.02, abs=1) for row in exported())
    assert len(exported()) == 15


@pytest.mark.parametrize(("limit", "code"), [("30ms", 3), ("250ms", 0)])
def test_the_cost_of_a_hop(cli, exported, limit, code):
    result = cli(
        "direct=sim:ttft=30ms", "via=sim:ttft=130ms", "--baseline", "direct", "--max-overhead", limit, "-n", 10, *QUICK
    )
    assert (result.code, figure(r"via adds (\d+) ms", result.out)) == (code, pytest.approx(100, rel=0.15))
    assert [row["target"] for row in exported()][:4] == ["direct", "via", "via", "direct"]


def test_the_gain_from_the_cache(cli):
    out = cli(
        "s=sim:ttft=30ms,prefill=100ms,cache=90%", "--lengths", "2k", "--cache", "bust,prefix", "-n", 8, *QUICK
    ).out
    assert figure(r"A cached prefix saves s (\d+) ms", out) == pytest.approx(175, rel=0.15)


def test_capacity(cli):
    out = cli("s=sim:ttft=100ms,total=700ms,slots=4", "--concurrency", "2,4,16", "-n", 16, "--budget", "600ms").out
    assert "s has capacity for 4 streams in flight: it misses the budget at 16." in out


def test_arrivals_that_cannot_leave_on_time_are_counted(cli, exported):
    out = cli("s=sim:ttft=200ms", "--rate", 50, "--concurrency", 1, "-n", 8, "--seed", 1, *QUICK).out
    assert figure(r"(\d+) of 8 requests to s started late", out) >= 6
    assert exported()[-1]["late_ms"] > 1000


def test_arrivals_do_not_wait_for_replies(cli, serve):
    import threading

    everyone = threading.Barrier(12, timeout=20)
    server = serve(lambda call: (everyone.wait(), call.say()))
    assert cli(f"m@{server.url}", "--rate", 100, "-n", 12).code == 0
