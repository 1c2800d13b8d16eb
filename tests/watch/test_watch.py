"""The command, with real processes and sockets."""

import json
import os
import re
import shutil
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.helpers import ROOT, alive, children, until
from tests.real.servers import free_port
from ttft_tui.core.units import SECOND
from ttft_tui.drift import memory
from ttft_tui.drift.alert import Alert
from ttft_tui.ui.widgets.history_plot import Span
from ttft_tui.watch import webhook

HOOK_SECRET = "/services/T0/B0/xoxb-very-secret"


def status():
    return (
        json.loads(Path("status.json").read_text())
        if Path("status.json").exists()
        else {"targets": {"m": {"state": ""}}}
    )


def state():
    return status()["targets"]["m"]["state"]


@pytest.fixture
def provider(serve):
    def script(call):
        if server.mood == "down":
            call.whole(503, {"error": {"message": 'no "room"\nat all'}})
        else:
            call.say("ready", wait=0.3 if server.mood == "slow" else 0, gap=0)

    server = serve(script)
    server.mood = "fine"
    return server


def test_one_alert_each_way_over_a_kill_and_a_restart(provider, serve, launch, exported, cli):
    hook = serve(lambda call: call.whole(200, {}))
    flags = "--every", "10ms", "--notify", hook.url + HOOK_SECRET, "--status-file", "status.json", "--tag", "site=lab"

    def start():
        return launch("watch", f"m@{provider.url}", *flags)

    first = start()
    until(lambda: state() == "normal", 90)
    cli("watch", f"m@{provider.url}", *flags).refused(1, "Another watch")
    assert "m " in cli("report", "last").out
    assert HOOK_SECRET not in str(children(os.getpid()))
    provider.mood = "slow"
    until(lambda: hook.seen and not memory.read(next(Path("../home").glob("library/*/state.json"))).unsent)
    helpers = children(first.pid)
    first.kill()
    until(lambda: not any(map(alive, helpers)))

    probes, second = len(provider.seen), start()
    until(lambda: len(provider.seen) > probes + 10)
    assert (state(), len(hook.seen)) == ("slow", 1)
    provider.mood = "fine"
    until(lambda: len(hook.seen) == 2)
    second.terminate()
    out, err = second.communicate(timeout=30)

    began, ended = (seen.body for seen in hook.seen)
    assert (began["event"], ended["event"], began["id"], began["tags"]) == (
        "start",
        "end",
        ended["id"],
        {"site": "lab"},
    )
    assert (second.returncode, "m (slow)" in out, out.count("END"), "ALERT" in out) == (143, True, 1, False)
    name = err.split()[-1]
    assert re.search(r"m was slow for .+ UTC: first token in [\d.]+ m?s, against a normal", cli("report", name).out)
    rows = exported()
    assert len({row["request"] for row in rows}) == len(rows) > 200 and rows[0]["answer"] is None
    stored = [path.read_bytes() for path in Path("..").rglob("*") if path.is_file()]
    assert not any(HOOK_SECRET.encode() in data for data in [*stored, (out + err).encode()])


def test_a_webhook_that_hangs_delays_no_probe(provider, serve, launch):
    provider.mood = "down"
    hook = serve(lambda call: call.hang())
    port = free_port()
    launch(
        "watch", f"m@{provider.url}", "--every", "20ms", "--notify", hook.url, "--prometheus", port, "--tag", 'job=a"b'
    )
    until(lambda: hook.seen)
    probes = len(provider.seen)
    until(lambda: len(provider.seen) > probes + 20)
    assert len(hook.seen) == 1
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    samples = {
        (s.name, *s.labels.values()): s.value for family in text_string_to_metric_families(text) for s in family.samples
    }
    assert samples["ttft_tui_episode", "failing", "m", 'a"b', "m"] == 1
    assert samples["ttft_tui_probes_total", "m", "error", 'a"b', "m"] >= 3 and "room" not in text


@pytest.mark.parametrize(("code", "tries"), [(500, 5), (404, 1)])
def test_a_webhook_is_retried_a_bounded_number_of_times(serve, monkeypatch, code, tries):
    monkeypatch.setattr(webhook, "WAITS_S", (0, 0, 0, 0))
    server = serve(lambda call: call.whole(code, {}))
    hook = webhook.Webhook(server.url)
    hook.send(Alert(text="x", event="start"))
    assert (until(lambda: hook.done)[0][1], len(server.seen)) == (f"HTTP {code}", tries)
    hook.close(1)


def test_the_cost_cap_pauses_probes_and_holds_over_a_restart(provider, cli, home):
    (home / "config.toml").write_text(f"[targets.m]\nmodel='m'\nurl='{provider.url}'\nprice={{input=1e5, output=0}}")
    command = "watch", "m", "--every", "200ms", "--for", "2s", "--max-cost", 2, "--status-file", "status.json"
    result = cli(*command)
    assert (result.code, "PAUSED" in result.out, status()["paused"]) == (0, True, True)
    spent = len(provider.seen)
    assert 2 <= spent <= 4
    assert (cli(*command).code, len(provider.seen)) == (0, spent)


def test_the_recording_rolls_over_and_opens_as_one(provider, cli, exported, monkeypatch, tmp_path):
    # The engine is a process of its own, so its limit is lowered as it starts.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif 'ttft_tui.engine' in sys.orig_argv:\n    import ttft_tui.engine.scribe as scribe\n"
        "    scribe.PART_REQUESTS = 5"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert cli("watch", f"m@{provider.url}", "--every", "50ms", "--for", "2s", "-o", "long").code == 0
    rows = exported("requests", "long")
    assert len(list(Path("long").glob("part-*"))) >= 2
    assert [row["request"] for row in rows] == list(range(1, len(rows) + 1)) and len(rows) >= len(provider.seen)
    assert [row["recording"] for row in exported("summary", "long")] == ["long"]


def test_the_sample_of_state_format_1_opens_whole():
    sample = ROOT / "tests/samples/watch-state-1.json"
    shutil.copy(sample, "state.json")
    kept = memory.read(Path("state.json"))
    assert (kept.targets["m"].state, kept.targets["m"].detector.learned, len(kept.unsent)) == ("slow", 220, 1)
    memory.write(Path("state.json"), kept)

    def holds(new, old):
        return all(holds(new[key], value) for key, value in old.items()) if isinstance(old, dict) else new == old

    assert holds(json.loads(Path("state.json").read_text()), json.loads(sample.read_text()))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--every", "0"], "--every"),
        (["--notify", "hooks.example/secret"], "--notify"),
        (["--prometheus", "x"], "[HOST:]PORT"),
    ],
)
def test_bad_flags(cli, flags, words):
    result = cli("watch", "sim:wren", *flags)
    result.refused(2, words)
    assert "secret" not in result.err


def test_an_outage_is_reported_as_one_episode_and_not_as_stalls(provider, launch, cli):
    watch = launch("watch", f"m@{provider.url}", "--every", "20ms", "--status-file", "status.json", "--name", "mine")
    until(lambda: len(provider.seen) > 20)
    provider.mood = "down"
    until(lambda: state() == "failing")
    assert "m has been failing since" in cli("report", "mine").out
    provider.mood = "fine"
    until(lambda: state() != "failing")
    watch.terminate()
    lost = re.search(r"in which (\d+) probes failed", watch.communicate(timeout=30)[0])[1]
    assert re.search(rf"m was failing for .+: {lost} of \d+ probes failed", cli("report", "mine").out)
    assert cli("watch", f"m@{provider.url}", "--for", "1s", "--name", "mine").code == 0
    assert "was failing" in cli("report", *sorted(Path("../home/library/mine").glob("part-*"))).out


def test_charts_share_a_span_that_only_a_long_break_cuts():
    def watched(seconds):
        return memory.Watched("", history=[memory.Point(at * SECOND, 1) for at in seconds])

    assert Span.of([watched(range(0, 7000, 5)), watched([7100])], SECOND, False)[:2] == (0, 7100 * SECOND)
    assert Span.of([watched([0, 60, 90_000, 90_060])], 60 * SECOND, False).first_at == 90_000 * SECOND


def test_an_alert_that_was_not_delivered_is_owned_up_to(cli, closed_port):
    result = cli("watch", "sim:fail=1", "--every", "50ms", "--for", "2s", "--notify", f"http://127.0.0.1:{closed_port}")
    assert "The webhook failed (ConnectError); trying again." in result.out
    assert "1 alert did not reach the webhook" in result.err
