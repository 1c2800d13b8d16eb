"""What the tap adds to a call beside other proxies, how exact its clock is, and what a long tap takes.

python -m benchmarks.tap [added] [clock] [size]
"""

import contextlib
import json
import random
import re
import secrets
import signal
import socket
import statistics
import sys
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import ttft_tui
from benchmarks import peers
from benchmarks.common import OURS, ROOT, Referee, Running, memory_mb, percentile, referee, table
from tests.real import servers
from ttft_tui.recording.store import open_path

MODEL = "t10-j30-n5-i2"
PROMPTS = {"short": "Why is the sky blue?", "200 kB": "word " * 40_000}
CALLS_EACH = 200
WARM_UPS = 10
# LiteLLM would otherwise fetch these tables from the internet as it starts.
LITELLM_LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES", "AUTOROUTER_PRESETS")
CHARS_PER_TOKEN = 4
# LiteLLM starts only with a key of its own. Every route is sent it, so that the requests are alike.
KEY = f"sk-{secrets.token_hex(32)}"


class Caller:
    """One connection, kept open, with nothing between the socket and the clock."""

    def __init__(self, url: str) -> None:
        self._port = urlsplit(url).port
        self._sock = socket.create_connection(("127.0.0.1", self._port))
        self._sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def call(self, messages: list[dict], model: str = MODEL) -> tuple[str, float]:
        """The referee's id for the reply, and the milliseconds until its first token."""
        body = json.dumps({"model": model, "messages": messages, "stream": True}).encode()
        head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\nContent-Length: {len(body)}\r\n"
        request = f"{head}Authorization: Bearer {KEY}\r\nContent-Type: application/json\r\n\r\n".encode() + body
        data, first = b"", None
        began_ns = time.perf_counter_ns()
        self._sock.sendall(request)
        while not data.endswith(b"0\r\n\r\n"):
            more = self._sock.recv(1 << 16)
            arrived_ns = time.perf_counter_ns()
            assert more, data
            data += more
            if first is None and (found := re.search(rb'"content": ?"(ref-\d+)', data)):
                first = found[1].decode(), (arrived_ns - began_ns) / 1e6
        assert first, data
        return first


@contextlib.contextmanager
def tapping(judge: Referee, name: str) -> Iterator[tuple[str, Running]]:
    port = servers.free_port()
    with Running([*OURS, "tap", judge.url, "--port", port, "-o", f"{name}.parquet"], judge) as run:
        run.until(lambda: b"Ctrl-C" in run.output)
        run.wait(1)  # until the process that records has started too
        yield f"http://127.0.0.1:{port}", run
        run.process.send_signal(signal.SIGINT)
        run.finish()


def _mitmproxy(judge: Referee) -> contextlib.AbstractContextManager[str]:
    port = servers.free_port()
    command = f"""{peers.environment("mitmproxy")}/mitmdump -q --mode reverse:{judge.url.removesuffix("/v1")}
        --listen-host 127.0.0.1 --listen-port {port} --set stream_large_bodies=0 --set confdir={judge.folder}"""
    return servers.running(command.split(), port)


def _litellm(judge: Referee) -> contextlib.AbstractContextManager[str]:
    port = servers.free_port()
    model = {"model_name": MODEL, "litellm_params": {"model": f"openai/{MODEL}", "api_base": judge.url, "api_key": "-"}}
    (judge.folder / "litellm.yaml").write_text(json.dumps({"model_list": [model]}))
    command = f"""{peers.environment("litellm")}/litellm --host 127.0.0.1 --port {port}
        --config {judge.folder}/litellm.yaml"""
    env = {f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_LOCAL} | {"LITELLM_MASTER_KEY": KEY}
    return servers.running(command.split(), port, "/health/liveliness", env)


def added() -> None:
    """The routes take turns, so that a slow moment falls on all alike."""
    with referee() as judge, contextlib.ExitStack() as stack:
        direct = judge.url.removesuffix("/v1")
        unbuffered = "proxy_buffering off; proxy_request_buffering off; client_max_body_size 0;"
        urls = {
            "direct": direct,
            "nginx, unbuffered": stack.enter_context(servers.nginx(direct, judge.folder, unbuffered)),
            "mitmproxy, streaming": stack.enter_context(_mitmproxy(judge)),
            "LiteLLM": stack.enter_context(_litellm(judge)),
        }
        urls["ttft-tui tap"], run = stack.enter_context(tapping(judge, "added"))
        callers = {name: Caller(url) for name, url in urls.items()}
        seen: dict[tuple[str, str], list[tuple[str, float]]] = {}
        for size, prompt in PROMPTS.items():
            for number in range(WARM_UPS + CALLS_EACH):
                for name in random.Random(number).sample(list(callers), len(callers)):
                    call = callers[name].call([{"role": "user", "content": f"{number} {prompt}"}])
                    seen.setdefault((name, size), []).append(call)
                run.wait(0.001)
        true_ms = {reply["id"]: reply["ttft_ms"] for reply in judge.replies}

    beyond = {key: statistics.median(ms - true_ms[id_] for id_, ms in calls[WARM_UPS:]) for key, calls in seen.items()}
    rows = [
        [name, *(f"{beyond[name, size] - beyond['direct', size]:.2f}" for size in PROMPTS)] for name in list(urls)[1:]
    ]
    table(["Added to the first token, median ms", *(f"A {size} prompt" for size in PROMPTS)], rows)


def _error_at(streams: int) -> list[object]:
    with referee() as judge:
        with tapping(judge, "clock") as (url, run):
            requests = max(200, 10 * streams)
            script = [sys.executable, "-P", ROOT / "benchmarks/script.py", "httpx", f"{url}/v1"]
            with Running([*script, "t100-j50-n20", streams, requests], judge) as app:
                run.until(lambda: app.process.poll() is not None)
        true_ms = {reply["id"]: reply["ttft_ms"] for reply in judge.replies}
        recorded = ttft_tui.load(judge.folder / "clock.parquet").requests().select("response_id", "ttft_ms").rows()
    errors = [abs(ms - true_ms[id_]) for id_, ms in recorded]
    return [streams, f"{len(errors):,}", f"{percentile(errors):.3f}", f"{max(errors):.3f}"]


def clock() -> None:
    table(["Streams", "Calls", "p95 error in the first token, ms", "Largest, ms"], map(_error_at, (1, 64)))


def _growing_history() -> None:
    """Random letters compress less than any real text does."""
    chance = random.Random(1)
    calls, tokens = 200, 100_000
    history = []
    with referee() as judge:
        with tapping(judge, "long") as (url, run):
            caller = Caller(url)
            for _ in range(calls):
                for role in ("assistant", "user"):
                    letters = chance.choices("abcdefghijklmnopqrstuvwxyz    ", k=tokens * CHARS_PER_TOKEN // calls // 2)
                    history.append({"role": role, "content": "".join(letters)})
                caller.call(history)
                run.wait(0.001)
        path = judge.folder / "long.parquet"
        assert len(open_path(path).records) == calls
        distinct, stored = sum(len(message["content"]) for message in history), path.stat().st_size
    sizes = [f"{size / 1000:,.0f}" for size in (distinct * calls / 2, distinct, stored)]
    table(["Calls", "Text sent, kB", "Distinct text, kB", "Recording, kB"], [[calls, *sizes]])


def _many_calls() -> None:
    marks = (1000, 5000, 10_000, 20_000)
    weights = []
    with referee() as judge, tapping(judge, "many") as (url, run):
        caller = Caller(url)
        for number in range(1, marks[-1] + 1):
            caller.call([{"role": "user", "content": f"{number} " + "word " * 400}], model="t1-n5-i0")
            if number % 200 == 0:
                run.wait(0.05)
            if number in marks:
                run.wait(1)
                weights.append(f"{memory_mb(run.process.pid):.0f}")
    table(["After so many calls", *(f"{mark:,}" for mark in marks)], [["Memory of all three processes, MB", *weights]])


def size() -> None:
    _growing_history()
    _many_calls()


PARTS = {"added": added, "clock": clock, "size": size}


def main(parts: list[str]) -> None:
    for name in parts:
        PARTS[name]()


if __name__ == "__main__":
    main(sys.argv[1:] or list(PARTS))
