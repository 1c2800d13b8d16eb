"""Each way that a request can go wrong, against real sockets."""

import gzip
import resource
import time
from email.utils import formatdate

import pytest

from tests.endpoint import Call, delta, sse, usage
from tests.wire.test_protocols import spoken
from ttft_tui.core.limits import MIB
from ttft_tui.core.units import MS, SECOND
from ttft_tui.net.refusals import retry_after


def stream(*payloads, then=Call.end):
    def script(call):
        call.head()
        for payload in payloads:
            call.chunk(payload) if isinstance(payload, bytes) else call.events(payload)
            time.sleep(0.01)
        then(call)

    return script


@pytest.mark.parametrize(
    ("provider", "path"),
    [
        ("chat", "/v1/chat/completions"),
        ("responses", "/v1/responses"),
        ("anthropic", "/v1/messages"),
        ("gemini", "/v1beta/models/m:streamGenerateContent?alt=sse"),
        ("ollama", "/api/chat"),
    ],
)
def test_each_protocol_from_end_to_end(race, provider, path):
    result = race(stream(spoken(provider, ["hm"], ["你好", " 🌍"])), "--warmup", 0, provider=provider)
    row = result.first
    assert (result.code, result.server.seen[0].path) == (0, path)
    assert (row["status"], row["reasoning"], row["answer"], row["output_tokens"]) == ("ok", "hm", "你好 🌍", 9)


@pytest.mark.parametrize(
    ("script", "status", "answer", "flag", "words"),
    [
        (stream(delta(content="So"), {"error": {"message": "overloaded"}}), "error", "So", "", "overloaded"),
        (stream(delta(role="assistant"), delta("stop"), "[DONE]"), "empty", "", "", "no token"),
        (stream(delta("length"), usage(5, 16), "[DONE]"), "empty", "", "capped", "--max-tokens"),
        (stream(delta("content_filter"), "[DONE]"), "empty", "", "", "refused"),
        (stream(delta(content="So"), then=Call.reset), "truncated", "So", "", "broke"),
        (stream(delta(content="So"), b'data: {"cho'), "truncated", "So", "", "broke off"),
        (stream(delta(content="So")), "ok", "So", "unterminated", None),
        (stream(delta(content="So"), then=Call.hang), "timeout", "So", "", "No next token"),
        (stream(delta(reasoning="hm"), delta("length"), "[DONE]"), "ok", "", "capped", None),
        (Call.hang, "timeout", "", "", "No token"),
        (Call.reset, "error", "", "", "broke"),
        (
            lambda c: c.whole(200, {"choices": [{"message": {"content": "So"}, "finish_reason": "stop"}]}),
            "ok",
            "So",
            "not_streamed",
            None,
        ),
        (lambda c: c.whole(200, b"<html>Sign in</html>", content_type="text/html"), "empty", "", "", "web page"),
        (
            lambda c: c.whole(502, b"<html><title>Bad Gateway</title>...</html>"),
            "error",
            "",
            "",
            "HTTP 502: Bad Gateway.",
        ),
        (
            lambda c: c.whole(500, gzip.compress(b'{"detail": "oops"}'), content_encoding="gzip"),
            "error",
            "",
            "",
            "oops",
        ),
    ],
)
def test_outcomes(race, script, status, answer, flag, words):
    result = race(script, "--timeout", "1s")
    row = result.first
    assert (row["status"], row["answer"]) == (status, answer)
    assert not flag or flag in row["flags"].split()
    assert row["error"] is None if words is None else words in row["error"]
    assert result.code == (row["ttft_ms"] is None)


def test_keep_alives_do_not_extend_the_wait(race, exported):
    result = race(stream(*[b": keep-alive\n\n"] * 3000), "--timeout", "500ms")
    assert (result.first["status"], result.first["ttft_ms"]) == ("timeout", None)
    assert "≥ " in result.out
    assert exported("summary")[0]["ttft_p95_ms"] >= 500


def test_a_long_reply_outlasts_the_timeout(race):
    assert race(lambda call: call.say(*"abcdefgh", gap=0.25), "--timeout", "1.5s").first["status"] == "ok"


def test_429_is_one_row_and_a_rest(race):
    def limited(call):
        call.whole(429, {"error": {"message": "Slow down"}}, retry_after="1") if call.number == 1 else call.say()

    result = race(limited, n=3)
    assert [(row["status"], row["http_status"]) for row in result.requests] == [
        ("error", 429),
        ("ok", 200),
        ("ok", 200),
    ]
    assert result.server.seen[1].at - result.server.seen[0].at >= 1
    assert "Resting for 1.00 s" in result.err


def test_the_forms_of_retry_after():
    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}, b"") == 250 * MS
    assert retry_after({}, b'{"retryDelay": "48s"}') == 48 * SECOND
    assert 50 * SECOND < retry_after({"retry-after": formatdate(time.time() + 60, usegmt=True)}, b"") <= 60 * SECOND
    assert retry_after({"retry-after": "soon"}, b"") is None


@pytest.mark.parametrize(
    ("status", "message", "headers", "words"),
    [
        (401, "Bad key", {}, "--key-env"),
        (404, "Not here", {}, "/v1/chat/completions"),
        (400, "The model `m` does not exist", {}, "Check the model 'm'"),
        (307, "", {"location": "/elsewhere"}, "redirects to /elsewhere"),
    ],
)
def test_a_lasting_failure_stops_the_target(race, status, message, headers, words):
    result = race(lambda call: call.whole(status, {"error": {"message": message}}, **headers), n=20)
    prompts_sent = [seen for seen in result.server.seen if seen.path != "/v1/models"]
    assert (result.code, len(result.requests), len(prompts_sent)) == (1, 1, 1)
    assert words in result.first["error"] and words in result.err


def test_a_request_that_is_refused_stops_after_three(race):
    assert len(race(lambda call: call.whole(400, {"message": "Too long"}), n=20).requests) == 3


def test_the_others_carry_on(cli, serve, exported, closed_port):
    broken = serve(stream(delta(content="So"), then=Call.reset))
    result = cli(f"good=m@{serve().url}", f"cut=m@{broken.url}", f"gone=m@http://127.0.0.1:{closed_port}", "-n", 4)
    assert [(row["target"], row["n"], row["failed"]) for row in exported("summary")] == [
        ("good", 4, 0),
        ("cut", 4, 4),
        ("gone", 1, 1),
    ]
    assert (result.code, "Nothing is listening" in result.err) == (1, True)


def test_a_hanging_target_is_left_behind_and_makes_up_its_rounds(cli, serve, exported):
    quick = serve()

    def stalls_once(call):
        while call.number == 1 and len(quick.seen) < 3 and not call.server.closing.wait(0.05):
            pass
        call.say()

    assert cli(f"quick=m@{quick.url}", f"stuck=m@{serve(stalls_once).url}", "-n", 3, "--timeout", "40s").code == 0
    assert [(row["n"], row["failed"]) for row in exported("summary")] == [(3, 0), (3, 0)]


def test_a_gzip_bomb_is_refused_under_a_cap_on_memory(serve, launch, exported):
    bomb = gzip.compress(sse(delta(content="So"))) + gzip.compress((b":" + b" " * MIB + b"\n") * 64) * 64
    server = serve(lambda call: call.whole(200, bomb, content_encoding="gzip"))

    def cap():  # inherited by the engine; unpacked, the reply is 4 GiB
        resource.setrlimit(resource.RLIMIT_DATA, (1500 * MIB, 1500 * MIB))

    assert launch(f"m@{server.url}", "-n", 1, preexec_fn=cap).wait(60) == 0
    assert "limit of 64 MiB" in exported()[0]["error"]
