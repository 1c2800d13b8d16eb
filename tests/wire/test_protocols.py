"""Each protocol and dialect, in streams of our own."""

import gzip
import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.endpoint import delta, sse, usage
from tests.wire.reading import cut, feed, outcome
from ttft_tui.core import limits
from ttft_tui.core.text import INVISIBLE
from ttft_tui.core.units import MS
from ttft_tui.figures.chunks import joined
from ttft_tui.wire.protocols import PROTOCOLS


def lines(*objects):
    return "".join(json.dumps(item) + "\n" for item in objects).encode()


def block(**fields):
    return {"type": "content_block_delta", "delta": fields}


def parts(*found, **more):
    return {"candidates": [{"content": {"parts": list(found)}, **more}]}


def spoken(protocol, reasoning, answer):
    """A whole reply: 30 tokens in, of which 20 cached, and 9 out, of which 4 reasoning."""
    if protocol == "chat":
        details = {"prompt_tokens_details": {"cached_tokens": 20}, "completion_tokens_details": {"reasoning_tokens": 4}}
        said = [delta(reasoning_content=t) for t in reasoning] + [delta(content=t) for t in answer]
        return sse(delta(role="assistant"), *said, delta("stop"), usage(30, 9, **details), "[DONE]")
    if protocol == "responses":
        said = [{"type": "response.reasoning_summary_text.delta", "delta": t} for t in reasoning]
        said += [{"type": "response.output_text.delta", "delta": t} for t in answer]
        counts = {"input_tokens": 30, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 20}}
        counts["output_tokens_details"] = {"reasoning_tokens": 4}
        repeat = {"type": "response.output_text.done", "text": "".join(answer)}
        return sse(
            {"type": "response.created"}, *said, repeat, {"type": "response.completed", "response": {"usage": counts}}
        )
    if protocol == "anthropic":
        first = {"input_tokens": 4, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 6, "output_tokens": 1}
        last = {"output_tokens": 9, "output_tokens_details": {"thinking_tokens": 4}}
        said = [block(thinking=t) for t in reasoning] + [block(signature="x")] + [block(text=t) for t in answer]
        ending = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last}
        return sse({"type": "message_start", "message": {"usage": first}}, *said, ending, {"type": "message_stop"})
    if protocol == "gemini":
        counts = {
            "promptTokenCount": 30,
            "candidatesTokenCount": 5,
            "thoughtsTokenCount": 4,
            "cachedContentTokenCount": 20,
        }
        said = [parts({"text": t, "thought": True}) for t in reasoning] + [parts({"text": t}) for t in answer]
        return sse(*said, parts(finishReason="STOP") | {"usageMetadata": counts}).replace(b"\n", b"\r\n")
    said = [{"message": {"thinking": t}} for t in reasoning] + [{"message": {"content": t}} for t in answer]
    return lines(*said, {"done": True, "prompt_eval_count": 30, "eval_count": 9})


NO_MARKER_OR_FILLER = st.characters(exclude_categories=["Cs"], exclude_characters=[*"<[◁", *INVISIBLE])
texts = st.lists(st.text(NO_MARKER_OR_FILLER, min_size=1), max_size=5)


@given(st.sampled_from(list(PROTOCOLS)), texts, texts, st.booleans(), st.data())
def test_any_text_survives_any_cut(protocol, reasoning, answer, zipped, data):
    body = spoken(protocol, reasoning, answer)
    body = gzip.compress(body) if zipped else body
    places = data.draw(st.lists(st.integers(0, len(body)), max_size=30))
    found = outcome(protocol, cut(body, places), "gzip" * zipped)
    assert (found["reasoning"], found["answer"], found["error"]) == ("".join(reasoning), "".join(answer), None)
    assert (found["input_tokens"], found["output_tokens"]) == (30, 9)
    assert (found["cached_tokens"], found["reasoning_tokens"]) == ((None, None) if protocol == "ollama" else (20, 4))


KEYS = (
    "choices delta content type usage error message response candidates parts text done tool_calls function item name"
)
leaves = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=3))
leaves |= st.sampled_from(["message_start", "content_block_delta", "response.completed", "response.output_text.delta"])
anything = st.recursive(leaves, lambda c: st.lists(c, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), c))


@given(st.sampled_from(list(PROTOCOLS)), st.lists(anything, max_size=3), st.binary(max_size=20))
def test_frames_of_any_shape_give_only_storable_text(protocol, frames, noise):
    body = (lines(*frames) if protocol == "ollama" else sse(*map(json.dumps, frames))) + noise
    chunks, reply = feed(protocol, [body])
    assert all(chunk.text.encode() for chunk in chunks)
    assert all(0 <= count < 2**62 for count in reply.reading.counts.values())


@pytest.mark.parametrize(
    "body",
    [
        b'\xef\xbb\xbfdata:{"choices":[{"delta":{"content":"hi"}}]}\r\r',
        b': ping\n\nid: 4\nretry\nevent: x\ndata: {"choices":\ndata: [{"delta":{"content":"hi"}}]}\r\n\r\n',
        b'data: keep-alive\n\ndata\n\ndata: {"choices":[{"delta":{"content":"hi"}}]}\n\n',
        sse(delta(content="hi")) + sse(delta(content=" never closed"))[:-1],
    ],
)
def test_the_forms_of_server_sent_events(body):
    for reads in ([body], cut(body, range(len(body)))):
        found = outcome("chat", reads)
        assert (found["answer"], found["error"]) == ("hi", None)


@pytest.mark.parametrize("protocol", ["chat", "ollama"])
def test_wide_text_and_odd_line_ends_are_unchanged_a_byte_at_a_time(protocol):
    text = "你好，世界 🌍\u2028next\u0085line"
    body = spoken(protocol, [], ["@"]).replace(b"@", text.encode())
    assert outcome(protocol, cut(body, range(len(body))))["answer"] == text


@pytest.mark.parametrize(
    ("pieces", "joined"),
    [
        (["a\ud83d", "\ude00b"], "a😀b"),
        (["a\ud83d", "b"], "a\ufffdb"),
        (["\ude00"], "\ufffd"),
        (["a\ud83d"], "a\ufffd"),
    ],
)
def test_surrogates_are_joined_or_replaced(pieces, joined):
    assert outcome("chat", [spoken("chat", [], pieces)])["answer"] == joined


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning": "hm"},
        {"reasoning_content": "", "reasoning": "hm", "reasoning_details": [{"text": "hm"}]},
        {
            "reasoning_details": [
                {"type": "reasoning.summary", "summary": "hm"},
                {"type": "reasoning.encrypted", "data": "x"},
            ]
        },
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}]},
    ],
)
def test_each_dialect_of_reasoning_counts_once(fields):
    assert outcome("chat", [sse(delta(**fields))])["reasoning"] == "hm"


@pytest.mark.parametrize(
    ("frame", "counts"),
    [
        (usage(5, 2, total_tokens=17, completion_tokens_details={"reasoning_tokens": 10}), {"output_tokens": 12}),
        (usage(5, 2, prompt_cache_hit_tokens=4, prompt_tokens_details=None), {"cached_tokens": 4}),
        (usage(5, 2, cache_read_input_tokens=3, cache_created_input_tokens=1), {"cached_tokens": 3, "cache_writes": 1}),
        (usage(5, 2, reasoning_tokens=1), {"reasoning_tokens": 1}),
        (
            {"choices": [{"usage": {"completion_tokens": 7, "cached_tokens": 2}}]},
            {"output_tokens": 7, "cached_tokens": 2},
        ),
        (
            {"x_groq": {"usage": {"queue_time": 0.25, "prompt_time": 0.5}}},
            {"server_queue_ns": 250 * MS, "server_prefill_ns": 500 * MS},
        ),
        ({"timings": {"prompt_n": 3, "cache_n": 9, "prompt_ms": 8}}, {"input_tokens": 12, "server_prefill_ns": 8 * MS}),
        (
            {"metrics": {"queue_time_ms": 4, "time_to_first_token_ms": 6}},
            {"server_queue_ns": 4 * MS, "server_prefill_ns": 6 * MS},
        ),
        ({"latency_checkpoint": {"pre_inference_ms": 3, "engine_ttft_ms": 9}}, {"server_prefill_ns": 9 * MS}),
    ],
)
def test_each_dialect_of_usage(frame, counts):
    assert counts.items() <= feed("chat", [sse(frame)])[1].reading.counts.items()


def test_running_usage_is_not_added_up():
    frames = [delta(content="x") | {"usage": {"completion_tokens": count}} for count in range(1, 101)]
    assert outcome("chat", [sse(*frames)])["output_tokens"] == 100


@pytest.mark.parametrize(
    ("protocol", "body"),
    [
        ("chat", sse(*(delta(tool_calls=[{"function": f}]) for f in ({"name": "look"}, {"arguments": '{"q": 1}'})))),
        (
            "responses",
            sse(
                {"type": "response.output_item.added", "item": {"name": "look"}},
                {"type": "response.function_call_arguments.delta", "delta": '{"q": 1}'},
            ),
        ),
        (
            "anthropic",
            sse(
                {"type": "content_block_start", "content_block": {"name": "look", "input": {}}},
                block(partial_json='{"q": 1}'),
            ),
        ),
        ("gemini", sse(parts({"functionCall": {"name": "look", "args": {"q": 1}}}))),
        ("ollama", lines({"message": {"tool_calls": [{"function": {"name": "look", "arguments": {"q": 1}}}]}})),
    ],
)
def test_a_tool_call_is_a_token(protocol, body):
    chunks, _ = feed(protocol, [body])
    assert ({chunk.kind for chunk in chunks}, joined(chunks)) == ({"tool"}, 'look {"q": 1}')


@pytest.mark.parametrize(
    ("protocol", "body"),
    [
        ("chat", sse(delta(content="so"), delta("stop"), {"error": {"message": "busy"}})),
        ("chat", sse(delta(content="so"), {"x_groq": {"error": "busy"}})),
        ("chat", sse(delta(content="so")) + b"event: error\ndata: busy\n\n"),
        ("responses", sse({"type": "response.output_text.delta", "delta": "so"}, {"type": "error", "message": "busy"})),
        (
            "responses",
            sse(
                {"type": "response.refusal.delta", "delta": "so"},
                {"type": "response.failed", "response": {"error": {"message": "busy"}}},
            ),
        ),
        (
            "anthropic",
            sse(block(text="so"), {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}),
        ),
        ("gemini", sse(parts({"text": "so"})) + b'{\n  "error": {\n    "code": 503,\n    "message": "busy"\n  }\n}'),
        ("ollama", lines({"message": {"content": "so"}}, {"error": "busy"})),
    ],
)
def test_an_error_in_the_stream_keeps_the_text_before_it(protocol, body):
    found = outcome(protocol, cut(body, range(len(body))))
    assert (found["answer"], found["error"]) == ("so", "busy")


@pytest.mark.parametrize(
    ("protocol", "whole"),
    [
        ("chat", {"choices": [{"message": {"content": "hi"}, "finish_reason": "length"}]}),
        (
            "responses",
            {
                "object": "response",
                "output": [{"content": [{"text": "hi"}]}],
                "incomplete_details": {"reason": "max_output_tokens"},
            },
        ),
        ("anthropic", {"type": "message", "content": [{"type": "text", "text": "hi"}], "stop_reason": "max_tokens"}),
        ("gemini", [parts({"text": "hi"}, finishReason="MAX_TOKENS")]),
    ],
)
def test_a_reply_that_was_not_streamed_is_read_and_marked(protocol, whole):
    chunks, reply = feed(protocol, [json.dumps(whole, indent=1).encode()])
    assert (joined(chunks), reply.streamed, reply.reading.capped) == ("hi", False, True)


def test_gzip_is_undone_as_it_arrives():
    zipper = zlib.compressobj(wbits=31)
    reads = [zipper.compress(sse(delta(content=word))) + zipper.flush(zlib.Z_SYNC_FLUSH) for word in "abc"]
    assert [chunk.at_ns for chunk in feed("chat", reads, "gzip")[0]] == [0, 1, 2]


@pytest.mark.parametrize(
    ("reads", "encoding", "words"),
    [
        ([b"data: ", *[b"x" * limits.MIB] * 17], "", "limit of 16 MiB"),
        ([b"data: " + b"x" * limits.MIB + b"\n"] * 17, "", "limit of 16 MiB"),
        ([b"data: " + b"[" * 101 + b"]" * 101 + b"\n\n"], "", "limit of 100 levels"),
        ([gzip.compress((b":" + b" " * limits.MIB + b"\n") * 65)], "gzip", "limit of 64 MiB"),
        ([b"not gzip"], "gzip", "compression is broken"),
        ([b"x"], "br", "encoded as 'br'"),
        ([b'data: {"choices": \n\n'], "", "not valid JSON"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_named(reads, encoding, words):
    assert words in outcome("chat", reads, encoding)["error"]


def test_brackets_in_text_are_not_nesting():
    text = '{[\\"' * 500
    assert outcome("chat", [sse(delta(content=text))])["answer"] == text
