"""Causes planted in a server, measured over real HTTP, and recovered by one command each.

A busy machine adds to any wait, and never takes from one. So each test shows that no wait was shorter
than the one planted, and judges the report against the waits that were recorded.
"""

import random
import re
import statistics
import threading
from itertools import combinations, product
from pathlib import Path

import pytest

from ttft_tui.core.units import MS
from ttft_tui.recording import store
from ttft_tui.sim import profile

QUICK = "--max-tokens", 4
# Reports round to the millisecond, and a timer may fire as much too soon.
ROUNDING_MS = 1


def figure(pattern, text):
    found = re.search(pattern, text)
    assert found, text
    return float(found[1].replace(",", ""))


def waits(rows, **wanted):
    """In the order of their rounds, without warm-ups."""
    chosen = [row for row in rows if row["round"] and wanted.items() <= row.items()]
    return [row["ttft_ms"] for row in sorted(chosen, key=lambda row: row["round"])]


def test_the_simulator_plants_what_it_is_asked_to():
    chance = random.Random(1)
    assert profile.parse("ttft=50ms,prefill=60ms").draw_wait(chance, 10_000) == 650 * MS
    assert profile.parse("ttft=50ms,stall=1").draw_wait(chance, 0) == 1500 * MS
    spread = profile.parse("ttft=100ms,p90=250ms")
    deciles = statistics.quantiles([spread.draw_wait(chance, 0) / MS for _ in range(20_000)], n=10)
    assert (deciles[4], deciles[8]) == pytest.approx((100, 250), rel=0.02)


def test_the_prefill_slope(cli, exported):
    out = cli("audit", "s=sim:ttft=50ms,prefill=60ms", "-n", 5, "--budget", "3s", *QUICK).out
    rows = exported()
    assert len(rows) == 15
    for row in rows:
        assert row["input_tokens"] == pytest.approx(row["length"], rel=0.02, abs=1)
        assert row["ttft_ms"] >= 50 + 60 * row["input_tokens"] / 1000 - ROUNDING_MS

    points = [(row["input_tokens"] / 1000, row["ttft_ms"]) for row in rows]
    slopes = [(y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(points, 2) if x1 != x2]
    slope = statistics.median(slopes)
    assert figure(r"takes (\d+) ms longer to start for every 1,000", out) == pytest.approx(slope, abs=ROUNDING_MS)

    # Each request, carried on at that slope, meets the budget somewhere. The report gives two digits.
    crossings = [1000 * (size + (3000 - wait) / slope) for size, wait in points]
    assert 0.97 * min(crossings) <= figure(r"would break at about ([\d,]+) tokens", out) <= 1.03 * max(crossings)


def test_the_cost_of_a_hop(cli, exported):
    targets = "direct=sim:ttft=10ms", "via=sim:ttft=310ms"
    result = cli(*targets, "--baseline", "direct", "--max-overhead", "30ms", "-n", 10, *QUICK)
    rows = exported()
    assert [row["target"] for row in rows][:4] == ["direct", "via", "via", "direct"]
    direct = waits(rows, target="direct")
    via = waits(rows, target="via")
    assert min(via) >= 310 - ROUNDING_MS

    added = sorted(slow - quick for quick, slow in zip(direct, via, strict=True))
    middle = added[2:-2]
    assert min(middle) - ROUNDING_MS <= figure(r"via adds (\d+) ms", result.out) <= max(middle) + ROUNDING_MS
    assert result.code == 3
    assert cli("report", "last", "--max-overhead", f"{max(added) + ROUNDING_MS:.0f}ms").code == 0


def test_the_gain_from_the_cache(cli, exported):
    target = "s=sim:ttft=10ms,prefill=150ms,cache=90%"
    out = cli(target, "--lengths", "2k", "--cache", "bust,prefix", "-n", 8, *QUICK).out
    rows = [row for row in exported() if row["round"]]
    for row in rows:
        uncached_tokens = row["input_tokens"] - 0.9 * row["cached_tokens"]
        assert row["ttft_ms"] >= 10 + 150 * uncached_tokens / 1000 - ROUNDING_MS
    assert {(row["cache"], row["cached_tokens"] > 1900) for row in rows} == {("bust", False), ("prefix", True)}

    pairs = product(waits(rows, cache="bust"), waits(rows, cache="prefix"))
    saved = statistics.median(fresh - cached for fresh, cached in pairs)
    assert figure(r"A cached prefix saves s (\d+) ms", out) == pytest.approx(saved, abs=ROUNDING_MS)


def test_capacity(cli, serve):
    """The server has four slots, and turns away a request that finds none free."""
    slots = threading.Semaphore(4)
    last_level = threading.Barrier(16, timeout=60)

    def script(call):
        admitted = slots.acquire(blocking=False)
        if call.number > 32:
            last_level.wait()  # so that all sixteen are in flight together
        if admitted:
            slots.release()
            call.say()
        else:
            call.whole(503, {"error": {"message": "No free slot"}})

    out = cli(f"s=m@{serve(script).url}", "--concurrency", "2,4,16", "-n", 16, "--budget", "1m").out
    assert "with 4 requests at once, and misses it at 16." in out


def test_requests_queue_for_the_simulator_s_slots(cli):
    cli("s=sim:ttft=100ms,slots=2", "--concurrency", 6, "-n", 6, "-o", "run.parquet", *QUICK)
    records = store.open_path(Path("run.parquet")).records
    began_ns = min(record.start_ns for record in records)
    first_tokens = sorted((record.start_ns + record.first_token_ns - began_ns) / MS for record in records)
    for first_token, earliest in zip(first_tokens, [100, 100, 200, 200, 300, 300], strict=True):
        assert first_token >= earliest - ROUNDING_MS


def test_arrivals_that_cannot_leave_on_time_are_counted(cli, exported):
    out = cli("s=sim:ttft=200ms", "--rate", 50, "--concurrency", 1, "-n", 8, "--seed", 1, *QUICK).out
    assert figure(r"(\d+) of 8 requests to s started late", out) >= 7
    assert exported()[-1]["late_ms"] > 1000


def test_arrivals_do_not_wait_for_replies(cli, serve, exported):
    everyone = threading.Barrier(12, timeout=60)

    def script(call):
        everyone.wait()
        call.say()

    assert cli(f"m@{serve(script).url}", "--rate", 100, "-n", 12).code == 0
    assert [row["status"] for row in exported()] == ["ok"] * 12
