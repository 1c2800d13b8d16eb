"""What a provider says about a request besides its reply: who served it, why it ended, and what it cost."""

import json

import pytest

from tests.endpoint import delta, sse, usage
from tests.helpers import in_memory, record, save
from tests.wire.exchange import KEY, exchange
from tests.wire.test_protocols import block, parts
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings.odd_finishes import odd_finishes
from ttft_tui.core.record import Chunk, Price

SO = delta(content="So")
DOLLAR_A_TOKEN = Price(input=1e6, output=1e6, cache_write=2e6)
ROUTED = {"region": "iad", "endpoints": {"available": [{"provider": "A"}, {"provider": "B", "selected": True}]}}


def anthropic(first, last):
    ending = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": last}
    return [{"type": "message_start", "message": {"usage": first}}, block(text="So"), ending]


def responses(**last):
    created = {"type": "response.created", "response": {"service_tier": "auto"}}
    said = {"type": "response.output_text.delta", "delta": "So"}
    return [created, said, {"type": "response.completed", "response": last}]


def notes(found):
    return found.request_id, found.region, found.service_tier, found.upstream


@pytest.mark.parametrize(
    ("protocol", "frames", "expected"),
    [
        ("chat", [SO, SO, delta("stop")], (None, None, None, None)),
        ("chat", [SO | {"service_tier": "flex", "provider": "A"}, SO], (None, None, "flex", "A")),
        ("chat", [SO | {"provider": "A"}, {"openrouter_metadata": ROUTED}], (None, "iad", None, "B")),
        ("chat", [SO | {"x_groq": {"id": "q1"}}, {"error": "No"}], ("q1", None, None, None)),
        ("responses", responses(service_tier="priority"), (None, None, "priority", None)),
        ("responses", responses(), (None, None, None, None)),
        ("anthropic", anthropic({"inference_geo": "us", "service_tier": "batch"}, {}), (None, "us", "batch", None)),
        ("anthropic", anthropic({"speed": "fast"}, {"service_tier": "standard"}), (None, None, "fast", None)),
        ("gemini", [parts({"text": "So"}) | {"usageMetadata": {"trafficType": "FLEX"}}], (None, None, "FLEX", None)),
    ],
)
def test_who_served_it_is_read_from_the_stream(protocol, frames, expected):
    assert notes(exchange(*map(sse, frames), protocol=protocol).record) == expected


@pytest.mark.parametrize("status", [200, 429])
def test_the_headers_that_say_who_served_it_are_kept_and_no_others(status):
    headers = {"x-request-id": "b", "apim-request-id": "a", "x-ms-region": "East US", "openai-organization": "acme"}
    found, _ = exchange(sse(SO), status=status, headers=headers)
    assert notes(found) == ("a", "East US", None, None)
    assert "acme" not in repr(found)


def test_a_refusal_s_body_says_who_refused():
    body = {"request_id": "q1", "error": {"message": "No", "metadata": {"provider_name": "A"}}, "user_id": "acme"}
    assert notes(exchange(json.dumps(body).encode(), status=502).record) == ("q1", None, None, "A")


def test_a_key_that_is_echoed_as_an_id_is_hidden():
    assert exchange(sse(SO), headers={"x-request-id": KEY}).record.request_id == "[hidden]"


@pytest.mark.parametrize(
    ("reason", "flagged"), [("stop", False), ("EOS", False), ("length", False), ("content_filter", True), ("odd", True)]
)
def test_a_finish_reason_is_kept_and_flagged_unless_it_is_known_to_be_good(reason, flagged):
    found, _ = exchange(sse(SO, delta(reason), delta("stop"), "[DONE]") if flagged else sse(SO, delta(reason)))
    assert (found.status, found.finish_reason, "odd_finish" in found.flags) == ("ok", reason, flagged)


def test_the_report_names_an_odd_finish_and_only_that():
    plain = [record(finish_reason="stop") for _ in range(3)]
    assert list(odd_finishes(Dataset([in_memory(plain)]))) == []
    odd = record(finish_reason="OTHER", flags=["odd_finish"])
    [finding] = odd_finishes(Dataset([in_memory([*plain, odd])]))
    assert finding.text == "a ended 1 of 4 replies with 'OTHER'."


@pytest.mark.parametrize(
    ("provider", "charge", "cost_usd"),
    [
        ("openrouter", {"cost": 0.000669}, 0.000669),
        ("openrouter", {"cost": 0}, 0),
        ("openrouter", {}, 5),
        ("openrouter", {"cost": -1}, 5),
        ("openrouter", {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.25),
        ("chat", {"cost": 0.25, "is_byok": False, "cost_details": {"upstream_inference_cost": 2}}, 0.25),
        ("chat", {"cost": 90}, 5),
    ],
)
def test_openrouter_s_own_cost_beats_the_price(provider, charge, cost_usd):
    found, _ = exchange(sse(SO, usage(3, 2, **charge)), provider=provider, price=DOLLAR_A_TOKEN)
    assert found.cost_usd == cost_usd


def test_responses_cache_writes_are_charged():
    counts = {"input_tokens": 10, "output_tokens": 1, "input_tokens_details": {"cache_write_tokens": 8}}
    found, _ = exchange(sse(*responses(usage=counts)), protocol="responses", price=DOLLAR_A_TOKEN)
    assert found.cost_usd == 2 + 8 * 2 + 1


def test_usage_of_all_zeros_is_no_count():
    found, _ = exchange(sse(SO, usage(0, 0)))
    assert (found.input_tokens, found.output_tokens, "estimated_tokens" in found.flags) == (1, 1, True)


def test_the_requests_table_has_the_notes_and_the_tool_calls(exported):
    call = [Chunk(5, "tool", "tide ", 5), Chunk(6, "tool", "{}", 2)]
    after_words = [Chunk(4, "answer", "One moment.", 11), *call]
    save("run.parquet", [record(chunks=call, request_id="q1", upstream="A"), record(chunks=after_words), record()])
    rows = exported("requests", "run.parquet")
    assert [row["answer"] for row in rows] == ["tide {}", "One moment.\ntide {}", "One two three"]
    assert [(row["request_id"], row["upstream"]) for row in rows[:2]] == [("q1", "A"), (None, None)]


def test_a_failure_is_told_with_its_request_id(race):
    result = race(lambda call: call.whole(500, "{}", x_request_id="req_42"))
    assert "Its request id is req_42." in result.err
