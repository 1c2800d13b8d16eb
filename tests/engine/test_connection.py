"""The connection and the clock, against real sockets."""

import os
import select
import signal
import socket
import sys
import threading
import time

import pytest

from tests.endpoint import Call, delta, usage
from tests.helpers import children, until
from ttft_tui.net.proxy import proxy_for

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="kernel stamps are Linux's")


def done_before_the_end(call):
    call.head()
    call.events(delta(content="hi"), delta("stop"), "[DONE]")
    time.sleep(0.02)
    call.end()


def test_ten_requests_share_one_connection(race):
    result = race(done_before_the_end, n=10)
    assert len({seen.port for seen in result.server.seen}) == 1
    assert [row["connect_ms"] is not None for row in result.requests] == [True] + [False] * 9
    assert result.first["dns_ms"] is result.first["tls_ms"] is None


def test_new_connections_are_timed_with_the_request(race):
    result = race(Call.say, "--connection", "new", n=3)
    assert len({seen.port for seen in result.server.seen}) == 3
    assert all(row["headers_ms"] > row["connect_ms"] > 0 for row in result.requests)


def test_a_connection_closed_while_idle_is_replaced(race):
    def then_close(call):
        call.say()
        call.close_connection = True

    result = race(then_close, "--pause", "300ms", n=3)
    assert [row["status"] for row in result.requests] == ["ok"] * 3
    assert len({seen.port for seen in result.server.seen}) == 3


def test_a_server_that_hangs_up_just_after_each_reply_fails_no_request(race):
    def then_close(call):
        call.say()
        time.sleep(0.01)
        call.close_connection = True

    assert [row["status"] for row in race(then_close, n=5).requests] == ["ok"] * 5


def test_a_body_that_never_ends_after_done_is_still_ok(race):
    def linger(call):
        call.head()
        call.events(delta(content="hi"), "[DONE]")
        call.hang()

    assert [row["status"] for row in race(linger, n=2).requests] == ["ok", "ok"]


def test_150_streams_are_open_at_once(race):
    everyone = threading.Barrier(150, timeout=30)

    def together(call):
        everyone.wait()
        call.say()

    result = race(together, "--concurrency", 150, n=150)
    assert [row["status"] for row in result.requests] == ["ok"] * 150


def test_a_large_prompt_arrives_whole(race, tmp_path):
    (tmp_path / "system.txt").write_text("word " * 1_000_000)
    result = race(Call.say, "--system", f"@{tmp_path / 'system.txt'}")
    assert result.server.seen[0].text.count("word") == 1_000_000


def frozen_run(serve, launch, victim, words, tls=None):
    """Stops a process for 600 ms while the words are sent. Returns the first one's true time."""
    truth = []

    def script(call):
        call.head()
        time.sleep(0.1)
        pid = process.pid if victim == "viewer" else next(iter(children(process.pid)))
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.05)
        for word in words:
            truth.append((time.perf_counter() - call.seen.at) * 1000)
            call.events(delta(content=word))
            time.sleep(0.6 / len(words))
        os.kill(pid, signal.SIGCONT)
        time.sleep(0.3)
        call.events(delta("stop"), usage(1, 1), "[DONE]")
        call.end()

    process = launch(f"m@{serve(script, tls).url}", "-n", 1)
    assert process.wait(60) == 0, process.stderr.read()
    return truth[0]


def test_a_frozen_viewer_moves_no_timing(serve, launch, exported):
    truth = frozen_run(serve, launch, "viewer", ["a", "b"])
    assert exported()[0]["ttft_ms"] == pytest.approx(truth, abs=200)


@linux_only
@pytest.mark.parametrize("secure", [False, True])
def test_kernel_stamps_outlast_a_frozen_engine(serve, launch, exported, authority, monkeypatch, secure):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    truth = frozen_run(serve, launch, "engine", ["a"], authority.context("127.0.0.1") if secure else None)
    row = exported()[0]
    assert (row["ttft_ms"], row["flags"]) == (pytest.approx(truth, abs=200), "")


@pytest.mark.parametrize(("clock", "words"), [("kernel", ["a", "b"]), ("portable", ["a"])])
def test_a_timing_that_we_may_have_moved_is_flagged(serve, launch, exported, monkeypatch, clock, words):
    monkeypatch.setenv("TTFT_TUI_CLOCK", clock)
    frozen_run(serve, launch, "engine", words)
    assert "client_lag" in exported()[0]["flags"]


def test_a_reply_that_is_parsed_late_leaves_its_connection_usable(serve, launch, exported):
    def script(call):
        engine = next(iter(children(process.pid)))
        call.head()
        os.kill(engine, signal.SIGSTOP)
        call.events(delta(content="hi"), "[DONE]")
        call.end()
        time.sleep(0.7)
        os.kill(engine, signal.SIGCONT)

    server = serve(script)
    process = launch(f"m@{server.url}", "-n", 3, "--timeout", "10s")
    assert process.wait(60) == 0
    assert ([row["status"] for row in exported()], len({seen.port for seen in server.seen})) == (["ok"] * 3, 1)


def test_a_private_ca_is_named_at_once_and_mended_two_ways(cli, serve, exported, authority, home, monkeypatch):
    server = serve(tls=authority.context("localhost"))
    url = f"https://localhost:{server.port}"
    refused = cli(f"m@{url}")
    assert (refused.code, len(exported()), server.seen) == (1, 1, [])
    assert "not trusted" in refused.err and "SSL_CERT_FILE" in refused.err

    (home / "config.toml").write_text(f"[targets.ours]\nmodel = 'm'\nurl = '{url}'\nca_file = '{authority.file}'")
    assert cli("ours", "-n", 2).code == 0
    first, second = exported()
    assert min(first["dns_ms"], first["connect_ms"], first["tls_ms"]) > 0
    assert (second["status"], second["tls_ms"]) == ("ok", None)

    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    assert cli(f"m@{url}", "-n", 1).code == 0


def test_a_certificate_for_another_host_is_refused(cli, serve, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    server = serve(tls=authority.context("other.example"))
    result = cli(f"m@{server.url}")
    assert (result.code, server.seen, "mismatch" in result.err) == (1, [], True)


def test_https_to_a_plain_port_says_so(cli, serve):
    class Plain(Call):
        def handle(self):
            self.request.recv(4096)
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    assert "use http://" in cli(f"m@https://127.0.0.1:{serve(handler=Plain).port}").err


class Tunnel(Call):
    """A proxy that takes every name to be this machine."""

    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers.get("proxy-authorization")))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            ends = {self.connection: far, far: self.connection}
            while ready := select.select(list(ends), [], [], 10)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    break
                ends[ready[0]].sendall(data)
        self.close_connection = True


@pytest.mark.parametrize("secure_proxy", [False, True])
def test_a_proxy_is_followed_and_recorded(cli, serve, exported, authority, monkeypatch, home, secure_proxy):
    server = serve(tls=authority.context("model.test"))
    proxy = serve(handler=Tunnel, tls=authority.context("127.0.0.1") if secure_proxy else None)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:hunter22@"))
    assert cli(f"m@https://model.test:{server.port}", "-n", 3, "-o", "run.parquet").code == 0
    assert proxy.seen == [(f"model.test:{server.port}", "Basic bWU6aHVudGVyMjI=")]
    assert "proxy-authorization" not in server.seen[0].headers

    import polars as pl

    stored = pl.read_parquet_metadata("run.parquet")["ttft_tui"]
    assert f'"proxy":"{proxy.url}"' in stored and "hunter22" not in stored


def test_which_addresses_go_direct(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", ".inside.test,192.0.2.0/24")
    hosts = ["a.test", "gpu.inside.test", "192.0.2.7", "localhost", "127.0.0.9", "[::1]"]
    assert [proxy_for(f"https://{host}/v1") for host in hosts] == ["http://proxy.test:3128"] + [None] * 5
    assert proxy_for("http://a.test") is None


def test_the_simulator_serves_on_its_own_and_says_what_it_is(launch, cli, exported):
    url = until(launch("demo", "--serve", 0).stdout.readline).strip()
    assert cli(f"x=chat:ttft=10ms,tps=2000@{url}", "-n", 1).code == 0
    assert "simulated" in exported()[0]["flags"]
    assert f"chat:wren@{url}" in cli("models", url).out
