"""Keys pass through a tap and stay nowhere, and the way upstream is as safe as a race's."""

import stat
from pathlib import Path

import httpx
import polars as pl
import pytest

from tests.endpoint import Call
from tests.helpers import until
from tests.tap.harness import HELLO
from ttft_tui.recording import journal

KEY = "sk-test-4f9a1c7be2d0-secret"


@pytest.mark.parametrize(
    "place", ["authorization", "x-api-key", "x-goog-api-key", "x-own-gateway", "query", "variable"]
)
def test_no_key_is_stored_or_shown_wherever_it_turns_up(tap, serve, monkeypatch, place):
    def script(call):
        if call.number == 1:
            return call.say("It is ", KEY[:9], KEY[9:])
        return call.whole(401, {"error": {"message": f"Wrong key {KEY}"}})

    if place == "variable":
        monkeypatch.setenv("SOME_TOKEN", KEY)
    server = serve(script)
    one = tap(server.url)
    url = f"{one.url}/v1/chat/completions" + (f"?key={KEY}" if place == "query" else "")
    headers = {} if place in ("query", "variable") else {place: f"Bearer {KEY}"}
    body = {"model": "m", "messages": [{"role": "user", "content": f"Is {KEY} mine?"}]}
    for _ in range(2):
        assert KEY[9:] in httpx.post(url, headers=headers, json=body, trust_env=False).text
    assert KEY in server.seen[0].text and all(server.seen[0].headers[name] == value for name, value in headers.items())

    shown = []
    until(lambda: shown.extend(one.run.drain()) or one.run.finished_requests == 2)
    written = journal.beside(one.run.path).read_text()
    assert stat.S_IMODE(journal.beside(one.run.path).stat().st_mode) == 0o600
    part = one.finish()
    for text in (written, repr(shown), repr(part.info), repr(pl.read_parquet(part.path).to_dicts())):
        assert KEY[9:] not in text
    assert "Is [hidden] mine?" in written and stat.S_IMODE(part.path.stat().st_mode) == 0o600


def test_it_adds_no_key_of_its_own(tap, serve, home, monkeypatch):
    server = serve()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    (home / "config.toml").write_text(f'[providers.openai]\nurl = "{server.url}/v1"')
    tap("openai").ask()
    assert "authorization" not in server.seen[0].headers


def test_without_text_only_sizes_and_digests_remain(tap, serve):
    one = tap(serve(lambda call: call.say("Zebra")).url, keep_text=False)
    one.ask([{"role": "system", "content": "Giraffe"}, *HELLO])
    part = one.finish()
    stored = repr(pl.read_parquet(part.path).to_dicts())
    assert not any(word in stored for word in ("Zebra", "Giraffe", "Hello"))
    assert [(block.kind, block.chars) for block in part.requests.blocks_of(1)][1:] == [("system", 7), ("user", 5)]


def test_upstream_tls_is_verified_and_a_private_ca_works(tap, serve, authority, monkeypatch, home):
    server = serve(tls=authority.context("127.0.0.1"))
    refused = tap(server.url).ask()
    assert refused.status_code == 502 and "is not trusted" in refused.text and not server.seen

    (home / "config.toml").write_text(f'[providers.ours]\nurl = "{server.url}"\nca_file = "{authority.file}"')
    assert tap("ours").ask().status_code == 200
    (home / "config.toml").unlink()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.file))
    one = tap(server.url)
    assert one.ask().status_code == 200 and one.records()[0].tls_ns > 0


def test_a_proxy_is_used_as_in_a_race(tap, serve, monkeypatch):
    proxy = serve(Call.say)
    monkeypatch.setenv("HTTP_PROXY", f"http://me:{KEY}@127.0.0.1:{proxy.port}")
    one = tap("http://models.invalid:8000")
    assert one.ask().status_code == 200
    [seen] = proxy.seen
    assert seen.path == "http://models.invalid:8000/v1/chat/completions" and "proxy-authorization" in seen.headers
    assert KEY not in repr(one.finish().info) and KEY.encode() not in Path(one.run.path).read_bytes()
