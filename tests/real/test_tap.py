"""Programs on the vendors' own SDKs, unchanged, under the tap."""

import re
import sys
from pathlib import Path

import httpx
import pytest

from tests.helpers import COMMAND, until
from tests.real import servers
from tests.real.terminal import Terminal
from tests.wire.test_protocols import spoken

pytestmark = pytest.mark.real
SMALL = "smollm2-135m"
PROGRAMS = Path(__file__).parent / "programs"
KEY = "sk-test-4f9a1c7be2d0-secret"


@pytest.fixture
def tapped(launch, monkeypatch):
    """Runs a program under the tap, with every SDK's variable leading to this server."""

    def run(url, *program):
        for name in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST"):
            monkeypatch.setenv(name, url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
            monkeypatch.setenv(name, KEY)
        process = launch("tap", "--name", "app", "--", *program)
        out, err = process.communicate(timeout=600)
        assert process.returncode == 0 and KEY not in err, err
        return out.splitlines(), " ".join(err.split())

    return run


def check_both_calls(printed, rows):
    assert printed == [repr(row["answer"].strip()) for row in rows] and all(row["answer"] for row in rows)
    assert [(row["status"], "not_streamed" in row["flags"]) for row in rows] == [("ok", False), ("ok", True)]
    assert {row["prompt"] for row in rows} == {"Name one colour."}


@pytest.mark.parametrize("sdk", ["chat", "responses", "anthropic", "ollama"])
def test_each_sdk_on_ollama(tapped, exported, ollama, sdk):
    printed, _ = tapped(ollama, servers.python_with_sdks(), PROGRAMS / "sdk_call.py", sdk, SMALL)
    check_both_calls(printed, exported())


def test_google_genai_on_a_mock(tapped, exported, serve):
    def script(call):
        if "stream" in call.seen.path:
            return call.whole(200, spoken("gemini", [], ["Bl", "ue"]), content_type="text/event-stream")
        return call.whole(200, {"candidates": [{"content": {"parts": [{"text": "Red"}]}, "finishReason": "STOP"}]})

    printed, _ = tapped(serve(script).url, servers.python_with_sdks(), PROGRAMS / "sdk_call.py", "gemini", "m")
    check_both_calls(printed, exported())


def test_the_node_sdk_on_a_mock(tapped, exported, serve, monkeypatch):
    def script(call):
        if call.seen.body.get("stream"):
            return call.say("Bl", "ue")
        return call.whole(200, {"choices": [{"message": {"content": "Red"}, "finish_reason": "stop"}]})

    monkeypatch.setenv("NODE_PATH", str(servers.node_modules()))
    printed, _ = tapped(serve(script).url, servers.program("node"), PROGRAMS / "sdk_call.cjs")
    check_both_calls(printed, exported())


def test_planted_faults_are_recovered_and_the_loop_is_rerun_on_llamacpp(tapped, cli, exported, serve, ollama, llamacpp):
    def busy_once(call):
        if call.number == 3:
            return call.whole(429, {"error": {"message": "Slow down"}}, retry_after="1")
        with httpx.stream("POST", ollama + call.seen.path, json=call.seen.body, timeout=300, trust_env=False) as reply:
            call.head()
            for data in reply.iter_raw():
                call.chunk(data)
        return call.end()

    _, report = tapped(serve(busy_once).url, servers.python_with_sdks(), PROGRAMS / "agent.py", SMALL)
    assert float(re.search(r"([\d.]+) s between calls", report)[1]) >= 1.8
    assert float(re.search(r"([\d.]+) s on retries", report)[1]) >= 1
    assert re.search(r"as the system prompt changes at character \d+, where it has a date or a time", report)

    result = cli("rerun", "app", f"new=llamacpp:{SMALL}@{llamacpp}")
    assert result.code == 0 and f"and {SMALL} (original) took" in result.out, result
    turns = [row for row in exported("turns") if row["target"] == "new"]
    assert [(row["steps"], row["status"], row["between_ms"] > 899) for row in turns] == [(2, "ok", True)] * 2


def test_in_a_terminal_the_command_has_the_keyboard(serve):
    code = "import getpass, sys; getpass.getpass('Secret: '); print('A tty:', sys.stdout.isatty()); input('Waiting')"
    with Terminal([*COMMAND, "tap", serve().url, "--", sys.executable, "-c", code]) as terminal:
        terminal.shows("Secret:")
        terminal.press("unseen", "Enter")
        terminal.shows("A tty: True", "Waiting")
        terminal.press("C-c")
        terminal.shows("KeyboardInterrupt", "No call came through")
        assert "unseen" not in terminal.screen()


def test_the_app_shows_a_tap_and_another_terminal_follows_it(serve):
    port = servers.free_port()

    def ask(text):
        body = {"model": "parrot", "messages": [{"role": "user", "content": text}]}
        httpx.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=body, trust_env=False)

    with Terminal([*COMMAND, "tap", serve().url, "--port", port, "-o", "app.parquet"]) as app:
        app.shows("Waiting for a call", f"http://127.0.0.1:{port}")
        until(lambda: Path("app.parquet.journal").exists() and Path("app.parquet.journal").stat().st_size)
        with Terminal([*COMMAND, "replay", "app.parquet", "--follow"]) as follower:
            follower.shows("Waiting for its first request")
            for text in ("First words", "Second words"):
                ask(text)
                app.shows(text)
                follower.shows(text, "following")
            app.press("q")
            app.shows("2 calls took")
            follower.shows("▶ replay")
        assert app.exit_code() == 0
