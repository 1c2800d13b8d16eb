"""The connection, against real sockets."""

import select
import socket
import threading

import pytest

from tests.endpoint import Call, delta
from tests.helpers import until
from ttft_tui.net.proxy import proxy_for


def done_before_the_end(call):
    call.head()
    call.events(delta(content="hi"), delta("stop"), "[DONE]")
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


def test_a_refusal_in_the_middle_of_an_upload_is_the_answer(cli, serve, exported, tmp_path):
    class StopsReading(Call):
        def do_POST(self):
            self.whole(413, {"error": {"message": "Too large"}})
            self.hang()

    (tmp_path / "system.txt").write_text("word " * 1_500_000)
    server = serve(handler=StopsReading)
    assert cli(f"m@{server.url}", "-n", 1, "--system", f"@{tmp_path / 'system.txt'}").code == 1
    assert [(row["status"], row["http_status"]) for row in exported()] == [("error", 413)]


def test_a_plain_request_goes_to_its_proxy_with_the_whole_address(cli, serve, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("HTTP_PROXY", proxy.url.replace("//", "//me:hunter22@"))
    assert cli("m@http://model.test:8000", "-n", 1).code == 0
    seen = proxy.seen[0]
    assert (seen.path, seen.headers["host"]) == ("http://model.test:8000/v1/chat/completions", "model.test:8000")
    assert seen.headers["proxy-authorization"] == "Basic bWU6aHVudGVyMjI="


def test_a_proxy_that_refuses_a_tunnel_is_named(cli, serve, monkeypatch):
    class Refuses(Call):
        def do_CONNECT(self):
            self.send_error(403, "Not on the list")

    monkeypatch.setenv("HTTPS_PROXY", serve(handler=Refuses).url)
    assert "refused: 403 Not on the list." in cli("m@https://model.test").err


def test_the_timeout_holds_while_a_server_does_not_read(cli, serve, exported, tmp_path):
    class NeverReads(Call):
        def do_POST(self):
            self.hang()

    (tmp_path / "system.txt").write_text("word " * 1_500_000)
    cli(f"m@{serve(handler=NeverReads).url}", "-n", 1, "--timeout", "300ms", "--system", f"@{tmp_path / 'system.txt'}")
    assert [row["status"] for row in exported()] == ["timeout"]


def test_a_redirect_to_the_address_as_typed_is_one_failed_row(race):
    result = race(lambda call: call.whole(302, b"", location="http://127.0.0.1:PORT/v1"), n=3)
    assert [(row["status"], row["http_status"]) for row in result.requests] == [("error", 302)]
    assert "redirects to http://127.0.0.1:PORT/v1" in result.first["error"]
