"""Replies in the shapes that servers and gateways really send, from their bytes to the record."""

import asyncio
import json

import pytest

from tests.endpoint import delta, sse, usage
from tests.wire.exchange import KEY, exchange
from tests.wire.test_protocols import block, lines, parts
from ttft_tui.core.units import MS
from ttft_tui.recording.outcome import Silence

END = sse(delta("stop"), "[DONE]")
FILLER = "\u200b"


def said(*texts):
    return [sse(delta(content=text)) for text in texts]


def choice(**fields):
    return sse({"choices": [fields]})


def output_item(text):
    return {"type": "message", "content": [{"type": "output_text", "text": text}]}


def completed(**response):
    return sse({"type": "response.completed", "response": response})


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_text": "hm"},
        {"thinking": "hm"},
        {"reasoning_content": {"text": "hm"}},
        {"reasoning": {"content": "hm"}},
        {"reasoning": {"effort": "low"}, "reasoning_details": [{"text": "hm"}]},
        {"reasoning_content": "hm", "thinking_blocks": [{"type": "thinking", "thinking": "hm"}]},
        {"thinking_blocks": [{"type": "thinking", "thinking": "hm", "signature": "x"}]},
        {"content": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]}]},
        {"content": [{"type": "reasoning", "text": "hm"}]},
        {"content": {"type": "text", "text": "hm", "thought": True}},
    ],
)
def test_reasoning_in_any_field_is_timed_apart_from_the_answer(fields):
    found = exchange(sse(delta(**fields)), *said("So"), END)
    assert found.texts == ("hm", "So")
    assert (found.record.first_token_ns, found.record.first_answer_ns) == (100 * MS, 200 * MS)


@pytest.mark.parametrize("filler", [FILLER, "\ufeff", "\u2060\u200d"])
def test_filler_stops_no_clock(filler):
    record, _ = found = exchange(*said(filler), sse(delta(reasoning="hm")), *said(filler, "So", filler), END)
    assert found.texts == ("hm", "So")
    assert (record.first_token_ns, record.first_answer_ns, record.last_token_ns) == (200 * MS, 400 * MS, 400 * MS)


def test_filler_hides_neither_a_marker_nor_a_stall():
    texts = [FILLER + "<think>", "hm", "</think>", FILLER, "\n", "So", FILLER, FILLER, FILLER, " on"]
    record, _ = exchange(*said(*texts), END)
    assert (record.first_answer_ns, record.longest_gap_ns) == (600 * MS, 400 * MS)


def test_a_joiner_that_is_a_token_of_its_own_stays_in_the_text():
    assert exchange(*said("👩", "\u200d", "🔬"), END).texts == ("", "👩\u200d🔬")


def test_a_reply_of_nothing_but_filler_is_empty():
    assert exchange(*said(FILLER, FILLER), END).record.status == "empty"


def test_a_keep_alive_does_not_lend_the_reply_its_id():
    ping = sse(delta() | {"id": "ping"})
    assert exchange(ping, *said("So"), ping, END).record.response_id == "reply"


@pytest.mark.parametrize(
    ("reads", "answer", "total_ms"),
    [
        ([*said("So", " on"), choice(delta={}, message={"content": "So on", "reasoning": "hm"})], "So on", 200),
        ([choice(delta={"role": "assistant"}, message={"content": "So on"})], "So on", 100),
        ([choice(message={"content": "So"}), choice(message={"content": " on"})], "So on", 200),
        ([*said("So "), choice(message={"content": "So ", "tool_calls": [{"function": {"name": "f"}}]})], "So f ", 200),
        ([choice(text="So"), choice(text=" on")], "So on", 200),
        ([choice(index=i, delta={"content": text}) for i, text in enumerate(["", "So", " on"])], "So on", 300),
        ([choice(index=i % 2, delta={"content": text}) for i, text in enumerate("axby")], "ab", 300),
        ([choice(index=1 - i % 2, delta={"content": text}) for i, text in enumerate("axby")], "ab", 300),
        ([sse(delta(function_call=call)) for call in ({"name": "f"}, {"arguments": "{}"})], "f {}", 200),
        ([sse(delta(audio=audio)) for audio in ({"transcript": "So"}, {"data": "AAAA"})], "So", 100),
        ([sse(delta(content=["So", {"type": "text", "text": " on"}]))], "So on", 100),
        (said("ha", "ha", "haha"), "hahahaha", 300),
    ],
)
def test_each_older_shape_is_read_once(reads, answer, total_ms):
    found = exchange(*reads, END)
    assert (found.record.status, found.texts, found.record.last_token_ns) == ("ok", ("", answer), total_ms * MS)


@pytest.mark.parametrize(
    "before",
    [
        [],
        [{"type": "response.output_item.done", "item": output_item("So")}],
        [{"type": "response.output_text.delta", "delta": FILLER}],
        [
            {"type": "response.output_text.delta", "delta": "So"},
            {"type": "response.output_item.done", "item": output_item("So")},
        ],
    ],
)
def test_responses_output_is_read_once_wherever_it_first_comes(before):
    assert exchange(sse(*before), completed(output=[output_item("So")]), protocol="responses").texts == ("", "So")


@pytest.mark.parametrize(
    ("frames", "counts"),
    [
        ([usage(20, 11, total_tokens=331)], (20, 311, 300)),
        ([usage(20, 11, total_tokens=131, cache_read_input_tokens=100)], (120, 11, None)),
        ([usage(20, 11, total_tokens=31)], (20, 11, None)),
        ([usage(20, 11, total_tokens=40, reasoning_tokens=4)], (20, 11, 4)),
        ([usage(20, 11), usage(0, 0)], (20, 11, None)),
        ([{"usage": {"input_tokens": 20, "output_tokens": 11}}], (20, 11, None)),
    ],
)
def test_chat_counts_are_neither_missed_nor_overwritten(frames, counts):
    record, _ = exchange(*said("So"), sse(*frames), END)
    assert (record.input_tokens, record.output_tokens, record.reasoning_tokens) == counts


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ({"input_tokens": 40}, {"input_tokens": 0}),
        ({"input_tokens": 0}, {"input_tokens": 40}),
        ({"input_tokens": 40}, {"input_tokens": 0, "cache_read_input_tokens": 40}),
        ({"input_tokens": 10, "cache_read_input_tokens": 30}, {"input_tokens": 0, "cache_read_input_tokens": 0}),
    ],
)
def test_anthropic_input_survives_a_gateway_s_zeros(first, last):
    start = {"type": "message_start", "message": {"usage": first}}
    ending = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last}
    assert exchange(sse(start, block(text="So"), ending), protocol="anthropic").record.input_tokens == 40


def test_gemini_thoughts_stay_counted_when_a_later_frame_leaves_them_out():
    counts = [{"promptTokenCount": 5, "thoughtsTokenCount": 300}, {"promptTokenCount": 0, "candidatesTokenCount": 11}]
    record, _ = exchange(*[sse(parts({"text": "So"}) | {"usageMetadata": c}) for c in counts], protocol="gemini")
    assert (record.input_tokens, record.output_tokens) == (5, 311)


@pytest.mark.parametrize(
    ("protocol", "body", "reason"),
    [
        *[("chat", sse(delta(content="So"), delta(why), "[DONE]"), why) for why in ("abort", "error", "network_error")],
        ("chat", sse(delta(content="So"), delta("abort"), delta("stop")), "abort"),
        ("chat", sse(delta({"type": "abort"}, content="So")), "abort"),
        ("chat", choice(finish_reason="stop", native_finish_reason="MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION"),
        ("gemini", sse(parts({"text": "So"}, finishReason="MALFORMED_RESPONSE")), "MALFORMED_RESPONSE"),
        ("anthropic", sse(block(text="So"), {"type": "message_delta", "delta": {"stop_reason": "aborted"}}), "aborted"),
        ("responses", completed(status="cancelled", output=[output_item("So")]), "cancelled"),
        ("ollama", lines({"message": {"content": "So"}, "done": True, "done_reason": "timeout"}), "timeout"),
    ],
)
def test_a_reply_that_the_server_broke_off_is_a_failure_that_names_the_reason(protocol, body, reason):
    record, _ = exchange(body, protocol=protocol)
    assert (record.status, reason in record.error) == ("error", True)


def test_an_unknown_reason_for_an_empty_reply_is_named():
    assert "(sulking)" in exchange(sse(delta("sulking"), "[DONE]")).record.error


def test_the_word_null_is_no_finish_reason():
    assert exchange(sse(delta("null", content="So")), ending=ConnectionResetError()).record.status == "truncated"


@pytest.mark.parametrize("protocol", ["chat", "responses", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "body",
    [
        b'error: {"message": "no room"}\n\ndata: [DONE]\n\n',
        b"error: no room\n\n",
        b'{"code": 7, "msg": "no room"}',
        b'{"success": false, "message": "no room"}',
        b'{"detail": [{"msg": "no room"}]}',
        b'{"errors": [{"code": 7, "message": "no room"}], "success": false}',
        sse({"code": "Full", "message": "no room"}),
        sse({"base_resp": {"status_code": 7, "status_msg": "no room"}}, "[DONE]"),
    ],
)
def test_an_error_in_an_unusual_shape_is_an_error(protocol, body):
    record, _ = exchange(body, protocol=protocol)
    assert (record.status, record.error) == ("error", "no room")


@pytest.mark.parametrize(
    ("after", "ending", "status"),
    [([END], None, "ok"), ([], None, "error"), ([], Silence(MS), "error"), ([], asyncio.CancelledError(), "cancelled")],
)
def test_a_note_with_a_code_fails_only_a_reply_that_does_not_finish(after, ending, status):
    note = sse({"code": "Moving", "message": "to another server"})
    assert exchange(*said("So"), note, *after, ending=ending).record.status == status


@pytest.mark.parametrize(
    ("body", "start"),
    [
        (b": ping\n\n" * 50 + sse({"token": "So"}), 'It began: data: {"token": "So"}'),
        (b"upstream\nunreachable", "It began: upstream unreachable"),
        (b"data: {no room}\n\n", "not valid JSON: {no room}"),
    ],
)
def test_a_reply_that_we_do_not_understand_is_quoted(body, start):
    assert exchange(body).record.error.endswith(start)


@pytest.mark.parametrize("padding", range(170, 200, 5))
def test_no_part_of_a_key_is_quoted(padding):
    assert "sk-" not in exchange(json.dumps({"x": "." * padding + KEY}).encode()).record.error
