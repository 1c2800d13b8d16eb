"""Signals, kills, a full disk and keys, with real processes."""

import json
import os
import resource
import signal
from pathlib import Path

import polars as pl
import pytest

from tests.helpers import alive, children, until

KEY = "sk-test-4f9a1c/7be2d0+secret"


@pytest.fixture
def midway(serve, launch, cli):
    """A run with three requests done and the fourth open, and a simulator beside it."""
    server = serve(lambda call: call.say() if call.number <= 3 else call.hang())
    process = launch(f"m@{server.url}", "s=sim:ttft=1ms,tps=5000", "-o", "run.parquet")
    until(lambda: len(server.seen) == 4)
    process.helpers = children(process.pid)
    assert len(process.helpers) == 2
    yield process
    until(lambda: not any(map(alive, process.helpers)), 10)


def statuses(exported):
    return [row["status"] for row in exported("requests", "run.parquet") if row["target"] == "m"]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 130)])
def test_a_signal_saves_the_run(midway, exported, number, code):
    midway.send_signal(number)
    assert midway.wait(20) == code
    assert "Traceback" not in midway.stderr.read()
    assert sorted(path.name for path in Path().iterdir()) == ["run.parquet"]
    assert statuses(exported) == ["ok", "ok", "ok", "cancelled"]


def test_killing_the_viewer_ends_the_engine(midway, exported):
    midway.kill()
    until(lambda: not any(map(alive, midway.helpers)), 10)
    assert statuses(exported) == ["ok", "ok", "ok", "cancelled"]
    assert not Path("run.parquet.journal").exists()


def test_killing_the_engine_ends_the_viewer_with_a_message(midway, exported):
    os.kill(next(pid for pid, command in midway.helpers.items() if "engine" in command), signal.SIGKILL)
    assert midway.wait(20) == 1
    assert "measuring process died" in midway.stderr.read()
    assert statuses(exported) == ["ok"] * 3


def test_a_live_journal_is_read_and_left_alone(midway, exported, cli):
    assert statuses(exported) == ["ok"] * 3
    cli("sim:ttft=1ms", "-o", "run.parquet", "--force").refused(1, "another run")
    assert Path("run.parquet.journal").exists() and not Path("run.parquet").exists()
    midway.terminate()
    midway.wait(20)
    assert len(statuses(exported)) == 4


def test_a_full_disk_keeps_what_was_written(serve, launch, exported):
    server = serve()

    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    process = launch(f"m@{server.url}", "-n", 500, "-o", "run.parquet", preexec_fn=nearly_full)
    _, err = process.communicate(timeout=60)
    assert (process.returncode, "Cannot write" in err, "Traceback" in err) == (1, True, False)
    assert len(server.seen) - 2 <= len(statuses(exported)) < 20


def test_a_watch_that_dies_of_a_full_disk_says_so_everywhere(serve, launch):
    def nearly_full(size=3000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    outlets = "--status-file", "status.json", "--name", "doomed"
    watch = launch("watch", f"m@{serve().url}", "--every", "100ms", "--no-ui", *outlets, preexec_fn=nearly_full)
    log, _ = watch.communicate(timeout=120)
    status = json.loads(Path("status.json").read_text())
    assert (watch.returncode, status["ok"], status["running"]) == (1, False, False)
    assert "PAUSED The watch has stopped. Cannot write" in log
    listed, _ = launch("list", preexec_fn=nearly_full).communicate(timeout=120)
    [line] = [line for line in listed.splitlines() if "doomed" in line]
    assert "recovered" in line and "recording" not in line


def test_an_old_recording_survives_a_forced_run_that_fails_to_start(cli, serve, exported):
    assert cli(f"m@{serve().url}", "-n", 2, "-o", "run.parquet").code == 0
    cli(f"m@{serve().url}", "-o", "run.parquet").refused(1, "--force")
    cli(f"m@{serve().url}", "-o", "run.parquet", "--force", "--prompts", "absent.txt").refused(1, "absent.txt")
    assert len(statuses(exported)) == 2


def test_two_runs_in_one_second_get_names_of_their_own(serve, launch, home):
    server = serve()
    assert [process.wait(60) for process in [launch(f"m@{server.url}", "-n", 1) for _ in range(3)]] == [0, 0, 0]
    assert [path.suffix for path in (home / "library").iterdir()] == [".parquet"] * 3


@pytest.mark.parametrize("way", ["variable", "header", "query", "password", "body"])
def test_a_key_shows_nowhere(serve, launch, cli, monkeypatch, way):
    from urllib.parse import quote

    seen_on_the_way = []

    def echo(call):
        said = f"{call.seen.path} {call.seen.headers} {call.seen.body} {KEY}"
        if call.number == 1:
            call.say(f"Your key is {KEY}.")
            return
        pids = [process.pid, *children(process.pid)]
        seen_on_the_way.extend(
            [Path("run.parquet.journal").read_text(), str(children(os.getpid())), str(children(pids[0]))]
        )
        call.whole(500, {"error": {"message": said[-380:]}})

    url, flags = serve(echo).url, []
    if way == "variable":
        monkeypatch.setenv("MY_KEY", KEY)
        flags = ["--key-env", "MY_KEY"]
    url = {
        "query": f"{url}/v1?key={quote(KEY, safe='')}",
        "password": url.replace("//", f"//me:{quote(KEY, safe='')}@"),
    }.get(way, url)
    flags += {"header": ["--header", f"X-Gate: {KEY}"], "body": ["--body", f'{{"api_key": "{KEY}"}}']}.get(way, [])
    process = launch(f"m@{url}", "-n", 2, "-o", "run.parquet", *flags)
    shown = [*process.communicate(timeout=60), *seen_on_the_way, cli(f"m@{url}", *flags, "--dry-run").out]
    shown += [str(pl.read_parquet("run.parquet").to_dicts()), str(pl.read_parquet_metadata("run.parquet"))]
    assert len(seen_on_the_way) == 3 and "[hidden]" in shown[1]
    assert [text for text in shown if "4f9a1c" in text] == []


def test_a_providers_key_does_not_follow_a_url(race, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert KEY not in str(race(lambda call: call.say(), provider="openai").server.seen)


def test_files_in_the_working_directory_are_not_imported(race):
    Path("msgspec.py").write_text("raise SystemExit('imported')")
    assert race(lambda call: call.say()).code == 0
