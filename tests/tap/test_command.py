"""`tap -- COMMAND` and `tap UPSTREAM`, as processes of their own."""

import json
import os
import resource
import signal
import socket
import sys
from pathlib import Path

import httpx
import pytest

from tests.helpers import alive, children, until
from tests.tap.harness import HELLO

ASKING = """
import json, os, sys, time, urllib.request
def ask(text="Hello"):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    return urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).read()
"""


def program(code):
    return ["--", sys.executable, "-c", ASKING + code]


@pytest.fixture
def server(serve, monkeypatch):
    started = serve()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{started.url}/own/v1")
    return started


def test_the_command_keeps_its_streams_and_its_exit_code(server, launch, exported):
    code = "ask(input()); time.sleep(0.3); ask('Again'); print('its own'); sys.exit(7)"
    process = launch("tap", "--name", "mine", *program(code), stdin=-1)
    out, err = process.communicate("Typed\n", timeout=60)
    assert (process.returncode, out) == (7, "its own\n")
    assert "2 calls took" in err and "between calls" in err and "ttft-tui rerun last" in err
    assert [seen.path for seen in server.seen] == ["/own/v1/chat/completions"] * 2
    assert [row["prompt"] for row in exported("requests", "mine")] == ["Typed", "Again"]


def test_each_sdks_variable_leads_to_the_tap_and_nothing_connects_unasked(launch, raw, monkeypatch):
    server = raw(lambda sock: None)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/claude")
    process = launch("tap", *program("print(json.dumps(dict(os.environ)))"))
    out, err = process.communicate(timeout=60)
    given = json.loads(out)
    changed = {
        name: httpx.URL(value) for name, value in given.items() if os.environ.get(name) != value and "://" in value
    }
    assert {name: (url.host, url.path) for name, url in changed.items()} == {
        "OPENAI_BASE_URL": ("127.0.0.1", "/v1"),
        "OPENAI_API_BASE": ("127.0.0.1", "/v1"),
        "ANTHROPIC_BASE_URL": ("127.0.0.1", "/claude"),
        "GOOGLE_GEMINI_BASE_URL": ("127.0.0.1", "/"),
        "OLLAMA_HOST": ("127.0.0.1", "/"),
    }
    assert len({url.port for url in changed.values()}) == 4 and server.connections == 0
    assert process.returncode == 0 and "No call came through" in err and "OPENAI_BASE_URL" in err


def test_ctrl_c_is_the_commands_to_handle(server, launch, exported):
    code = """
try:
    print("ready", flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    ask("Goodbye")
"""
    process = launch("tap", *program(code), start_new_session=True)
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    _, err = process.communicate(timeout=60)
    assert (process.returncode, exported()[0]["prompt"]) == (0, "Goodbye"), err


def test_sigterm_reaches_the_command_and_nothing_is_left(server, launch, exported):
    process = launch("tap", *program("ask(); print('ready', flush=True); time.sleep(60)"))
    process.stdout.readline()
    family = [*children(process.pid)]
    family += [pid for parent in family for pid in children(parent)]
    process.terminate()
    process.communicate(timeout=60)
    assert (process.returncode, len(family), len(exported())) == (143, 3, 1)
    until(lambda: not any(map(alive, family)))


def test_on_a_full_disk_the_traffic_goes_on(server, launch, exported):
    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    process = launch("tap", *program("print(sum(b'there' in ask() for _ in range(30)))"), preexec_fn=nearly_full)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out, "Cannot write" in err, "Traceback" in err) == (0, "30\n", True, False)
    assert 0 < len(exported()) < 30


def test_without_a_command_it_says_what_to_point_at_it(serve, launch):
    process = launch("tap", serve().url, "--port", 0)
    url = process.stderr.readline().split()[1]
    httpx.post(f"{url}/v1/chat/completions", json={"model": "m", "messages": HELLO}, trust_env=False)
    process.stderr.readline()
    assert process.stderr.readline().startswith("Call 1 to m: first token")
    process.send_signal(signal.SIGINT)
    out, _ = process.communicate(timeout=60)
    assert (process.returncode, "1 call took" in out) == (130, True)


def test_what_passed_untimed_is_named_when_nothing_else_came(server, launch):
    process = launch(
        "tap", *program("urllib.request.urlopen(os.environ['OPENAI_BASE_URL'] + '/embeddings', b'{}').read()")
    )
    assert "1 request passed through (POST /own/v1/embeddings)" in process.communicate(timeout=60)[1]


def test_bad_usage_gets_one_line_and_leaves_nothing(cli, home):
    cli("tap").refused(2, "Say what to tap")
    cli("tap", "--").refused(2, "Say what to tap")
    cli("tap", "sh").refused(2, "comes after --")
    cli("tap", "localhost:8000").refused(2, "http://localhost:8000")
    cli("tap", "opnai").refused(2, "openai")
    cli("tap", "http://127.0.0.1:8400").refused(2, "would go round")
    cli("tap", "--", "no-such-program").refused(127, "no-such-program")
    Path("agent.py").write_text("")
    cli("tap", "--", "./agent.py").refused(126, "interpreter")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cli("tap", "openai", "--port", taken.getsockname()[1]).refused(2, "Choose another --port")
    assert list((home / "library").iterdir()) == []
