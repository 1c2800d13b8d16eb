"""A conversation's request: a history that was made elsewhere, and the marks that get it cached."""

import json
import re

import pytest

from tests.wire.history import QUESTION, body, endpoint, history
from ttft_tui.core.plan import Prompt
from ttft_tui.wire.messages import NO_ANSWER, marked, whole_text
from ttft_tui.wire.protocols import PROTOCOLS, request_body

SYSTEM = {"role": "system", "content": "Be brief."}
MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def step(*calls, names_its_calls=True):
    """A reply that calls each (id, name), and the results in the opposite order."""
    listed = [{"id": id_, "type": "function", "function": {"name": name, "arguments": "{}"}} for id_, name in calls]
    results = [{"role": "tool", "content": f"from {name}"} for _, name in calls]
    if names_its_calls:
        results = [result | {"tool_call_id": id_} for result, (id_, _) in zip(results, calls, strict=True)][::-1]
    return [{"role": "assistant", "content": None, "tool_calls": listed}, *results]


RECORDED = [
    QUESTION,
    *step(("functions.a:0", "a"), ("call_1", "b")),
    *step(("call_1", "c"), ("x" * 70, "d")),
    *step((None, "e"), (None, "f"), names_its_calls=False),
]


def blocks_of(messages, block_type):
    return [block for message in messages for block in message["content"] if block["type"] == block_type]


def test_anthropic_gets_ids_that_fit_and_are_used_once():
    messages = history("anthropic", RECORDED)
    names = {block["id"]: block["name"] for block in blocks_of(messages, "tool_use")}
    results = {block["tool_use_id"]: block["content"] for block in blocks_of(messages, "tool_result")}
    assert len(names) == 6
    assert names["call_1"] == "b"
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]+", id_) for id_ in names)
    assert results == {id_: f"from {name}" for id_, name in names.items()}


@pytest.mark.parametrize(("provider", "pattern"), [("openai", r".{1,40}"), ("mistral", r"[a-zA-Z0-9]{9}")])
def test_so_does_a_chat_server(provider, pattern):
    messages = history("chat", RECORDED, provider=provider)
    names = {call["id"]: call["function"]["name"] for message in messages for call in message.get("tool_calls", [])}
    results = {message["tool_call_id"]: message["content"] for message in messages if message["role"] == "tool"}
    assert len(names) == 6
    assert all(re.fullmatch(pattern, id_) for id_ in names)
    assert results == {id_: f"from {name}" for id_, name in names.items()}


def test_gemini_is_told_that_a_call_has_no_signature_and_results_find_their_names():
    contents = history("gemini", RECORDED)
    for calls, results in zip(contents[1::2], contents[2::2], strict=True):
        assert [part.get("thoughtSignature") for part in calls["parts"]] == ["skip_thought_signature_validator", None]
        for part in results["parts"]:
            name = part["functionResponse"]["name"]
            assert part["functionResponse"] == {"name": name, "response": {"output": f"from {name}"}}


def test_deepseek_gets_reasoning_with_each_call_and_others_do_not():
    assert history("chat", RECORDED, provider="deepseek")[1]["reasoning_content"]
    assert "reasoning_content" not in history("chat", RECORDED, provider="mistral")[1]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_empty_recorded_reply_is_not_sent_empty(protocol):
    assert NO_ANSWER in json.dumps(history(protocol, [QUESTION, {"role": "assistant", "content": ""}, QUESTION]))


@pytest.mark.parametrize("protocol", ["chat", "responses", "gemini", "ollama"])
def test_a_longer_history_starts_as_the_shorter_one_did(protocol):
    shorter, longer = history(protocol, RECORDED[:7]), history(protocol, RECORDED)
    assert longer[: len(shorter)] == shorter


def marked_texts(value):
    if isinstance(value, list):
        return [text for item in value for text in marked_texts(item)]
    if not isinstance(value, dict):
        return []
    if "cache_control" in value or "prompt_cache_breakpoint" in value:
        return [value.get("text") or value["content"]]
    return marked_texts(list(value.values()))


@pytest.mark.parametrize("protocol", ["anthropic", "chat", "responses"])
@pytest.mark.parametrize("cache", ["bust", "prefix", "reuse"])
def test_a_conversation_is_marked_where_this_request_and_the_last_one_end(protocol, cache):
    messages = [SYSTEM, *RECORDED[:7], {"role": "assistant", "content": "Dry."}, {"role": "user", "content": "Sure?"}]
    system = {"Be brief."} if cache == "prefix" else set()
    for length, ends in (
        (2, {"Rain?"}),
        (5, {"Rain?", "from a"}),
        (8, {"from a", "from c"}),
        (10, {"from c", "Sure?"}),
    ):
        assert set(marked_texts(body(protocol, messages[:length], cache, cache_mark=MARK))) == ends | system


def test_a_model_that_needs_no_mark_gets_none():
    assert marked_texts(body("chat", RECORDED)) == []


def test_responses_asks_for_encrypted_reasoning_only_in_a_conversation_with_a_model_that_may_reason():
    single, _ = request_body(endpoint("responses"), Prompt([QUESTION]), 99, "bust")
    assert "include" not in single
    assert "include" not in body("responses", [QUESTION], model="gpt-4.1")
    assert body("responses", [QUESTION], model="gpt-5-mini")["include"] == ["reasoning.encrypted_content"]


@pytest.mark.parametrize("cache", ["bust", "prefix"])
def test_a_marker_keeps_a_prompt_in_its_conversation(cache):
    assert marked(Prompt([QUESTION], in_conversation=True), cache, "M").in_conversation


def test_the_arguments_of_calls_count_as_text_that_the_model_reads():
    call = {"id": "1", "function": {"name": "write", "arguments": '{"text": "a long file"}'}}
    assert "a long file" in whole_text(Prompt([{"role": "assistant", "tool_calls": [call]}]))
