"""Our times against the server's own. No test here needs anything to happen quickly."""

import os
import signal
import subprocess
import sys
import time

import polars as pl
import pytest

from tests.endpoint import delta, sse, usage
from tests.helpers import children, until
from ttft_tui.core.packet import DOUBT_NS
from ttft_tui.core.units import MS
from ttft_tui.net.sweeper import CROWD
from ttft_tui.wire.protocols import PROTOCOLS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="kernel stamps are Linux's")
# What a freeze would add to a time that it moved. A longer one only makes the tests stricter.
FREEZE_NS = 10 * DOUBT_NS


def errors_ms(cli, protocol, secure, monkeypatch, streams):
    """Each first-token time less the referee's, which the kernel stamps at both ends."""
    from benchmarks.common import referee

    with referee(secure) as judge:
        monkeypatch.setenv("SSL_CERT_FILE", judge.env.get("SSL_CERT_FILE", ""))
        target = f"{protocol}:t60-j100-i200-n2@{judge.url}"
        assert cli(target, "--concurrency", streams, "-n", 2 * streams, "--warmup", 0, "-o", "run.parquet").code == 0
        until(lambda: judge.count == 2 * streams)
        truths = {reply["id"]: reply["ttft_ms"] for reply in judge.replies}
    rows = pl.read_parquet("run.parquet").filter(~pl.col("flags").list.contains("client_lag"))
    first_tokens = [chunks[0] for chunks in rows["chunks"]]
    return sorted(abs(token["at_ns"] / MS - truths[token["text"]]) for token in first_tokens)


@pytest.mark.parametrize(
    ("protocol", "secure", "streams"),
    [*((protocol, False, 4) for protocol in PROTOCOLS), ("chat", True, 4), ("chat", False, 2 * CROWD)],
)
def test_the_first_token_is_timed_to_within_a_millisecond(cli, monkeypatch, protocol, secure, streams):
    errors = errors_ms(cli, protocol, secure, monkeypatch, streams)
    assert len(errors) > streams and errors[len(errors) * 3 // 4] < 1


def is_stopped(pid):
    return subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.startswith("T")


def frozen_run(serve, launch, victim, first_words=(), tls=None):
    """Sends a whole reply while a process is stopped. Returns its record, and when its last word's write was."""
    written = []

    def script(call):
        pid = process.pid if victim == "viewer" else next(iter(children(process.pid)))
        os.kill(pid, signal.SIGSTOP)
        until(lambda: is_stopped(pid))
        call.head()
        for word in first_words:
            call.events(delta(content=word))
        time.sleep(FREEZE_NS / 1e9)
        last = sse(usage(1, 1) | delta("stop", content="last"))
        written.append(time.time_ns())
        call.wfile.write(b"%x\r\n%s\r\n0\r\n\r\n" % (len(last), last))
        written.append(time.time_ns())
        time.sleep(FREEZE_NS / 1e9)
        os.kill(pid, signal.SIGCONT)

    process = launch(f"m@{serve(script, tls).url}", "-n", 1, "-o", "run.parquet")
    assert process.wait(60) == 0, process.stderr.read()
    return pl.read_parquet("run.parquet").with_columns(pl.col("started_at").dt.epoch("ns")).row(0, named=True), written


@pytest.mark.parametrize(("victim", "secure"), [("viewer", False), ("engine", False), ("engine", True)])
def test_a_freeze_moves_no_time(serve, launch, authority, monkeypatch, victim, secure):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    row, (before, after) = frozen_run(serve, launch, victim, tls=authority.context("127.0.0.1") if secure else None)
    assert before - DOUBT_NS < row["started_at"] + row["first_token_ns"] < after + DOUBT_NS
    assert row["flags"] == []


@pytest.mark.parametrize(("clock", "first_words"), [("kernel", ["first"]), ("portable", [])])
def test_a_time_that_we_may_have_moved_is_flagged(serve, launch, monkeypatch, clock, first_words):
    monkeypatch.setenv("TTFT_TUI_CLOCK", clock)
    row, _ = frozen_run(serve, launch, "engine", first_words)
    assert "client_lag" in row["flags"]
