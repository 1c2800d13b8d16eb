"""Several engines, the server's metrics and a search, with real processes and sockets."""

import os
import signal
import threading
import time
from collections import Counter
from itertools import pairwise

import pytest

import ttft_tui
from tests.helpers import alive, children, until
from tests.tap.made_up import helpdesk
from ttft_tui.core.limits import MIB
from ttft_tui.fleet.scraping import read_page
from ttft_tui.recording import store

QUICK = "sim:ttft=1ms,tps=10000"


def gathering(count):
    """A script that answers only once so many requests are open."""
    barrier = threading.Barrier(count, timeout=60)

    def script(call):
        barrier.wait()
        call.say()

    return script


def engines_of(process):
    [coordinator] = children(process.pid)
    return coordinator, list(children(coordinator))


def test_a_load_is_shared_and_makes_one_recording(cli, serve, exported):
    server = serve(gathering(5))
    result = cli(f"m@{server.url}", "--concurrency", 5, "-n", 20, "--workers", 2)
    rows = exported()
    assert result.code == 0 and "with 2 workers" in result.out
    assert Counter(row["worker"] for row in rows) == {"1": 12, "2": 8}
    assert sorted(row["request"] for row in rows) == sorted(row["round"] for row in rows) == list(range(1, 21))
    [summary] = exported("summary")
    assert (summary["n"], summary["planned"], summary["shortfall"]) == (20, 20, None)


def test_levels_never_overlap_and_one_at_a_time_stays_so():
    run = ttft_tui.measure(QUICK, concurrency="1,4,2", n=8, workers=2, warmup=1, turns=2)
    records = [record for record in store.open_path(run.path).turns if record.round]
    by_level = [[record for record in records if record.concurrency == level] for level in (1, 4, 2)]
    assert [len(level) for level in by_level] == [16] * 3 and {record.worker for record in by_level[0]} == {"1"}
    for earlier, later in pairwise(by_level):
        assert max(one.start_ns + one.end_ns for one in earlier) <= min(one.began_ns for one in later)
    assert len({record.conversation for record in records}) == 24


def test_a_list_of_rates_is_a_level_each(cli, exported):
    assert cli(QUICK, "--rate", "50,200", "-n", 30, "--workers", 2).code == 0
    rows = exported("summary")
    assert [(row["rate"], row["n"], row["planned"]) for row in rows] == [(50, 30, 30), (200, 30, 30)]
    assert "unreached,rate,requests_per_s,output_tokens_per_s,goodput_per_s" in ",".join(rows[0])


def test_a_race_runs_whole_from_every_worker(cli, exported):
    assert cli(f"a={QUICK}", f"b={QUICK}", "-n", 3, "--workers", 2).code == 0
    rows = exported("summary", "last", "--by", "worker")
    assert [(row["target"], row["worker"], row["n"]) for row in rows] == [(t, w, 3) for t in "ab" for w in "12"]
    assert [(row["n"], row["planned"]) for row in exported("summary")] == [(6, 6), (6, 6)]
    assert len({(row["round"], row["worker"]) for row in exported()}) == 6


def test_the_cap_on_cost_is_for_all_workers_together(cli, serve, home, exported):
    server = serve(lambda call: call.say(wait=0.2, counts=(1_000_000, 2)))
    (home / "config.toml").write_text(f'[targets.paid]\nmodel="m"\nurl="{server.url}"\nprice={{input=1, output=0}}')
    result = cli("paid", "--concurrency", 2, "-n", 100, "--workers", 2, "--max-cost", 10)
    assert "Stopped after spending $10" in result.err and 10 <= len(server.seen) < 20


def test_a_lost_worker_loses_nothing_delivered_and_the_level_is_not_held(serve, launch, exported):
    release = threading.Event()

    def script(call):
        if call.number > 8:
            release.wait(60)
        call.say()

    server = serve(script)
    process = launch(f"m@{server.url}", "--concurrency", "2,4", "-n", 20, "--workers", 2, "--budget", "2m")
    until(lambda: len(server.seen) == 10 and len(exported()) == 8 if server.seen[9:] else False)
    _, [_, second] = engines_of(process)
    os.kill(second, signal.SIGKILL)
    until(lambda: not alive(second))
    release.set()
    out, err = process.communicate(timeout=120)
    assert "was lost. The others go on." in err and "1 of 2 workers went missing" in out
    first, later = exported("summary")
    assert first["verdict"] == "inconclusive" and "a worker was lost" in first["shortfall"] and first["n"] >= 10
    assert (later["n"], later["shortfall"]) == (20, None)


@pytest.mark.parametrize("victim", ["parent", "coordinator"])
def test_no_engine_outlives_us(serve, launch, victim):
    server = serve(lambda call: call.hang())
    process = launch(f"m@{server.url}", "--concurrency", 2, "--workers", 2)
    until(lambda: len(server.seen) == 2)
    coordinator, engines = engines_of(process)
    os.kill(process.pid if victim == "parent" else coordinator, signal.SIGKILL)
    until(lambda: not any(map(alive, [coordinator, *engines])))
    assert len(engines) == 2


def test_a_search_from_end_to_end(cli, exported):
    result = cli("capacity", "sim:ttft=20ms,tps=2000", "--budget", "1m", "--up-to", 3, "--workers", 2)
    assert result.code == 0 and result.err.startswith("This may hold up to 3 requests open at once on a server")
    if "this client fell behind" in result.out:  # as it may on a busy machine
        assert "No capacity can be given" in result.out
    else:
        assert [row["concurrency"] for row in exported("summary")] == [1, 2, 3]
        assert "serves at least 3 requests at once" in result.out


def test_a_search_takes_a_taps_requests_and_stops_at_the_cap_on_cost(cli, serve, home):
    server = serve(lambda call: call.say(counts=(1_000_000, 2)))
    (home / "config.toml").write_text(f'[targets.paid]\nmodel="m"\nurl="{server.url}"\nprice={{input=1, output=0}}')
    helpdesk()
    result = cli("capacity", "paid", "--recording", "app.parquet", "--max-cost", 2)
    assert f"open at once on 127.0.0.1:{server.port}. It stops at $2.00." in result.err
    assert "days of leave" in server.seen[0].body["messages"][1]["content"] and len(server.seen) <= 3
    assert "serves" not in result.out


def test_bad_usage(cli, monkeypatch):
    cli("capacity", QUICK, "--budget", "batch").refused(2, "no limit")
    cli("capacity", QUICK, "--lengths", "30,500").refused(2, "one length")
    cli("capacity", QUICK, "--up-to", 2000, "--workers", 1).refused(2, "Raise --workers, or lower --up-to")
    cli(QUICK, "--rate", "5,fast").refused(2, "--rate cannot be fast")
    cli(QUICK, "--server-metrics", "localhost:8000").refused(2, "not a valid URL")
    cli(QUICK, "--cluster", "tcp://127.0.0.1:9", "--workers", 2).refused(2, "one of them")
    assert "from 2 workers" in cli("capacity", QUICK, "--up-to", 2000, "--workers", 2, "--dry-run").out
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    cli(QUICK, "--cluster", "tcp://127.0.0.1:9").refused(2, "pip install '.[cluster]'")


def test_a_key_that_is_written_into_a_target_never_goes_to_a_cluster(cli, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: True)
    flags = "--cluster", "tcp://127.0.0.1:9", "--header", "X-Key: sk-0123456789abcdef"
    cli("m@http://127.0.0.1:9", *flags).refused(2, "keys never go to a cluster")


PAGES = {
    "vllm": (
        'vllm:num_requests_waiting{engine="0",model_name="m"} 3.0\n'
        'vllm:num_requests_waiting{engine="1",model_name="m"} 2\n'
        'vllm:num_requests_waiting{model_name="other"} 50\nvllm:kv_cache_usage_perc{model_name="m"} 5e-1\n'
        'vllm:num_preemptions_total{model_name="m"} 7\nvllm:num_requests_running{model_name="m"} NaN\n',
        {"waiting": 5, "memory_used": 0.5, "preemptions": 7},
    ),
    "sglang": ('sglang:num_queue_reqs{model_name="x"} 4\nsglang:token_usage 0.9\n', {"waiting": 4, "memory_used": 0.9}),
    "llamacpp": (
        "# HELP llamacpp:requests_deferred 9\nllamacpp:requests_deferred 1\n"
        "llamacpp:requests_processing 2 1700000000\n",
        {"waiting": 1, "running": 2},
    ),
}


@pytest.mark.parametrize("server", PAGES)
def test_each_servers_page_is_read(server):
    page, expected = PAGES[server]
    assert read_page(page, "m") == expected


def test_a_server_of_a_known_kind_has_its_metrics_stored_and_drawn(cli, serve, home):
    read = threading.Semaphore(0)

    def script(call):
        if call.command == "GET":
            call.whole(200, PAGES["llamacpp"][0].encode())
            return read.release()
        read.acquire(timeout=60)
        return call.say()

    server = serve(script)
    assert cli(f"llamacpp:m@{server.url}", "--concurrency", 2, "-n", 6, "--warmup", 0, "-o", "run.parquet").code == 0
    states = store.open_path(home.parent / "work/run.parquet").info.server_states
    assert len(states) >= 5 and {(state.target, state.waiting, state.running) for state in states} == {("m", 1, 2)}
    assert "Requests waiting, by the server's metrics" in cli("report", "run.parquet").out


TROUBLES = {
    "HTTP 404": lambda call: call.whole(404, b""),
    "over 8 MiB": lambda call: call.whole(200, b"x" * 9 * MIB),
    "none of the metrics": lambda call: call.whole(200, b"<html>"),
    None: lambda call: call.hang(),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_a_page_that_is_missing_slow_or_huge_never_disturbs_the_run(cli, serve, exported, monkeypatch, trouble):
    page = serve(TROUBLES[trouble])

    def script(call):
        until(lambda: len(page.seen) >= (3 if trouble else 1))
        time.sleep(0.5)
        call.say()

    monkeypatch.setenv("OUR_KEY", "sk-0123456789abcdef")
    result = cli(f"m@{serve(script).url}", "-n", 4, "--key-env", "OUR_KEY", "--server-metrics", f"{page.url}/metrics")
    assert (result.code, [row["status"] for row in exported()]) == (0, ["ok"] * 4)
    assert trouble is None or trouble in result.err
    assert "authorization" not in page.seen[0].headers
