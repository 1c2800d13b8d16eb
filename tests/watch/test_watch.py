"""The command, with real processes and sockets.

A watch sends a target its next probe only when the last has ended. So a server that answers only when
it is told to decides exactly how far the watch gets, however fast the machine is.
"""

import json
import os
import re
import shutil
import threading
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.endpoint import Endpoint
from tests.helpers import ROOT, alive, children, until
from tests.real.servers import free_port
from ttft_tui.core.errors import UsageError
from ttft_tui.core.units import MS, SECOND
from ttft_tui.drift import memory, thresholds
from ttft_tui.drift.alert import Alert
from ttft_tui.drift.detector import Probe
from ttft_tui.ui.widgets.history_plot import Span
from ttft_tui.watch import webhook
from ttft_tui.watch.exporter import listen_address

HOOK_SECRET = "/services/T0/B0/xoxb-very-secret"
TERMINATED = 143
STATE = Path("kept/state.json")


class Provider(Endpoint):
    """It holds each probe until the test has given it a reply."""

    def __init__(self):
        self._replies = []
        self._given = threading.Condition()
        super().__init__(self._hold)

    def _hold(self, call):
        with self._given:
            self._given.wait_for(lambda: len(self._replies) >= call.number or self.closing.is_set())
        if not self.closing.is_set():
            self._replies[call.number - 1](call)

    def give(self, count, reply):
        with self._given:
            self._replies += [reply] * count
            self._given.notify_all()

    def await_next_probe(self):
        """When it comes, all those before it are recorded."""
        until(lambda: len(self.seen) > len(self._replies))

    def answer(self, count, wait=0):
        self.give(count, lambda call: call.say("ready", wait=wait, gap=0))
        self.await_next_probe()

    def fail(self, count):
        self.give(count, lambda call: call.whole(503, {"error": {"message": 'no "room"\nat all'}}))
        self.await_next_probe()

    def drop_held_probe(self):
        """For when the watch that sent it has ended."""
        self.give(1, lambda call: call.reset())

    def close(self):
        with self._given:
            self.closing.set()
            self._given.notify_all()
        super().close()


@pytest.fixture
def provider():
    server = Provider()
    yield server
    server.close()


@pytest.fixture
def watch(provider, launch):
    """Starts a watch of the provider, in which a probe that is held neither times out nor misses the budget."""

    def start(*flags, target=f"m@{provider.url}"):
        process = launch("watch", target, "--every", "10ms", "--timeout", "10m", "--budget", "10m", *flags)
        provider.await_next_probe()
        return process

    return start


def stop(process):
    """What it wrote to stdout and stderr."""
    process.terminate()
    written = process.communicate(timeout=60)
    assert process.returncode == TERMINATED, written
    return written


def answered(rows):
    """Without the probes that were still held when a watch ended."""
    return [row for row in rows if row["status"] != "cancelled"]


def status():
    return json.loads(Path("status.json").read_text())


def state():
    return status()["targets"]["m"]["state"]


def test_one_alert_each_way_over_a_kill_and_a_restart(provider, watch, serve, exported, cli, home):
    hook = serve(lambda call: call.whole(200, {}))
    flags = "--notify", hook.url + HOOK_SECRET, "--status-file", "status.json", "--tag", "site=lab"
    first = watch(*flags)
    provider.answer(20)
    cli("watch", f"m@{provider.url}", *flags).refused(1, "Another watch")
    assert [(row["target"], row["status"]) for row in exported()] == [("m", "ok")] * 20
    assert HOOK_SECRET not in str(children(os.getpid()))

    provider.fail(3)
    [saved] = home.glob("library/*/state.json")
    until(lambda: hook.seen and not memory.read(saved).unsent)
    helpers = children(first.pid)
    first.kill()
    until(lambda: not any(map(alive, helpers)))
    provider.drop_held_probe()

    second = watch(*flags)
    provider.fail(4)
    assert (state(), len(hook.seen)) == ("failing", 1)
    provider.answer(5)
    until(lambda: len(hook.seen) == 2)
    out, err = stop(second)

    began, ended = (seen.body for seen in hook.seen)
    assert (began["event"], ended["event"]) == ("start", "end")
    assert (began["id"], began["tags"]) == (ended["id"], {"site": "lab"})
    greeting, recovery = out.splitlines()
    assert "Watching m (failing) every" in greeting
    assert re.search(r"END \[site=lab\] m has recovered after .+, in which 7 probes failed", recovery)
    name = err.split()[-1]
    assert re.search(r"m was failing for .+: 7 of 7 probes failed", cli("report", name).out)

    rows = answered(exported())
    assert [row["status"] for row in rows] == ["ok"] * 20 + ["error"] * 7 + ["ok"] * 5
    assert len({row["request"] for row in rows}) == len(rows)
    assert {row["answer"] for row in rows} == {None}
    stored = [path.read_bytes() for path in Path("..").rglob("*") if path.is_file()]
    assert not any(HOOK_SECRET.encode() in data for data in [*stored, (out + err).encode()])


def test_a_slowdown_is_judged_by_the_normal_of_an_earlier_start(provider, watch, cli):
    stop(watch("-o", "kept"))
    provider.drop_held_probe()
    kept = memory.read(STATE)
    for at in range(thresholds.LEARN):
        kept.targets["m"].detector.observe(Probe(at, 2 * MS))
    memory.write(STATE, kept)

    process = watch("-o", "kept")
    provider.answer(6, wait=0.05)  # a busy machine can only make these slower
    out, _ = stop(process)
    greeting, alert = out.splitlines()
    assert "Watching m (normal) every" in greeting
    assert re.search(r"ALERT m is slow since \S+: first token in [\d.]+ m?s, normally 2.0 ms\.$", alert)
    report = cli("report", "kept").out
    assert re.search(r"m has been slow since .+ UTC: first token in [\d.]+ m?s, against a normal 2.0 ms", report)


def scrape(port):
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_a_webhook_that_hangs_delays_no_probe(provider, watch, serve):
    hook = serve(lambda call: call.hang())
    port = free_port()
    watch("--notify", hook.url, "--prometheus", port, "--tag", 'job=a"b')
    provider.fail(3)
    until(lambda: hook.seen)
    provider.fail(2)
    until(lambda: scrape(port)["ttft_tui_probes_total", "m", "error", 'a"b', "m"] == 5)
    assert len(hook.seen) == 1
    samples = scrape(port)
    assert samples["ttft_tui_episode", "failing", "m", 'a"b', "m"] == 1
    assert "room" not in str(samples)


@pytest.mark.parametrize(("code", "tries"), [(500, 5), (429, 5), (404, 1)])
def test_a_webhook_is_retried_a_bounded_number_of_times(serve, monkeypatch, code, tries):
    monkeypatch.setattr(webhook, "WAITS_S", (0, 0, 0, 0))
    server = serve(lambda call: call.whole(code, {}))
    hook = webhook.Webhook(server.url)
    hook.send(Alert(text="x", event="start"))
    [(_, problem)] = until(lambda: hook.done)
    assert (problem, len(server.seen)) == (f"HTTP {code}", tries)
    hook.close(1)


def test_the_cost_cap_pauses_probes_and_holds_over_a_restart(provider, watch, serve, cli, home):
    def charge_a_dollar_a_probe(url):
        (home / "config.toml").write_text(f"[targets.m]\nmodel='m'\nurl='{url}'\nprice={{input=1e5, output=0}}")

    flags = "--max-cost", 2, "--status-file", "status.json", "-o", "kept"
    charge_a_dollar_a_probe(provider.url)
    process = watch(*flags, target="m")
    provider.give(2, lambda call: call.say())
    until(lambda: status()["paused"])
    out, _ = stop(process)
    assert "PAUSED Probes are paused until midnight UTC: $2.00 is spent" in out

    untouched = serve()
    charge_a_dollar_a_probe(untouched.url)
    result = cli("watch", "m", "--every", "1ms", "--for", "100ms", *flags)
    assert (result.code, untouched.seen) == (0, [])
    assert (status()["paused"], status()["spent_today_usd"]) == (True, 2)


def test_the_recording_rolls_over_and_opens_as_one(provider, watch, exported, monkeypatch, tmp_path):
    # The engine is a process of its own, so its limit is lowered as it starts.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif 'ttft_tui.engine' in sys.orig_argv:\n    import ttft_tui.engine.scribe as scribe\n"
        "    scribe.PART_REQUESTS = 5"
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT)]))
    process = watch("-o", "long")
    provider.answer(12)
    stop(process)
    assert [row["request"] for row in answered(exported("requests", "long"))] == list(range(1, 13))
    assert len(list(Path("long").glob("part-*.parquet"))) == 3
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
        (["--every", "0"], "--every must be 1ms or more"),
        (["--notify", "hooks.example/secret"], "--notify is not an http(s) URL"),
        (["--prometheus", "x"], "'x' is not [HOST:]PORT"),
    ],
)
def test_bad_flags(cli, flags, words):
    result = cli("watch", "sim:wren", *flags)
    result.refused(2, words)
    assert "secret" not in result.err


def test_zeros_before_a_port_do_not_hide_its_size():
    assert listen_address("0009464") == ("127.0.0.1", 9464)
    with pytest.raises(UsageError, match="PORT"):
        listen_address("000080999")


def test_an_outage_is_reported_as_one_episode_also_from_single_parts(provider, watch, cli, home):
    process = watch("--status-file", "status.json", "--name", "mine")
    provider.answer(20)
    provider.fail(6)
    until(lambda: state() == "failing")
    assert re.search(r"m has been failing since .+: 6 of 6 probes failed", cli("report", "mine").out)
    provider.answer(5)
    out, _ = stop(process)
    assert "in which 6 probes failed" in out
    provider.drop_held_probe()

    process = watch("--name", "mine")
    provider.answer(1)
    stop(process)
    told = r"✗ (.+) was failing for .+: 6 of 6 probes failed"
    assert re.findall(told, cli("report", "mine").out) == ["m"]
    first_part, second_part = sorted(home.glob("library/mine/part-*.parquet"))
    assert re.findall(told, cli("report", first_part, second_part).out) == ["m (part-000001)"]


def test_charts_share_a_span_that_only_a_long_break_cuts():
    def watched(seconds):
        return memory.Watched("", history=[memory.Point(at * SECOND, 1) for at in seconds])

    assert Span.of([watched(range(0, 7000, 5)), watched([7100])], SECOND, False)[:2] == (0, 7100 * SECOND)
    assert Span.of([watched([0, 60, 90_000, 90_060])], 60 * SECOND, False).first_at == 90_000 * SECOND


def test_an_alert_that_was_not_delivered_is_owned_up_to(provider, watch, closed_port):
    # `--for` ends the log if the line never comes.
    process = watch("--notify", f"http://127.0.0.1:{closed_port}", "--for", "2m")
    provider.fail(3)
    assert any("The webhook failed (ConnectError); trying again." in line for line in process.stdout)
    _, err = stop(process)
    assert "1 alert did not reach the webhook" in err
