"""The assistant's own message: what is gathered from a reply, and how it goes back."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.wire.history import QUESTION, after, body, framed, history, said, sent_back
from ttft_tui.wire.messages import NO_ANSWER, OWN
from ttft_tui.wire.protocols import PROTOCOLS

OSLO = '{"city": "Oslo"}'
BROKEN = '{"city": "Os'


def chat(*deltas):
    return [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]


def chat_call(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


def anthropic(*blocks):
    """Each block is its start, and then its deltas."""
    frames = []
    for index, (start, *deltas) in enumerate(blocks):
        frames.append({"type": "content_block_start", "index": index, "content_block": start})
        frames += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
    return frames


def thinking_block(*deltas):
    return [{"type": "thinking", "thinking": "", "signature": ""}, {"thinking": "H"}, {"thinking": "m"}, *deltas]


def text_block(*texts):
    return [{"type": "text", "text": ""}, *[{"text": text} for text in texts]]


def tool_block(*pieces):
    start = {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {}}
    return [start, *[{"partial_json": piece} for piece in pieces]]


def gemini(*parts):
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]


def ollama(*messages):
    return [{"message": message} for message in messages]


def responses(*items):
    return [{"type": "response.output_item.done", "output_index": at, "item": item} for at, item in enumerate(items)]


def text_deltas(*texts):
    return [{"type": "response.output_text.delta", "delta": text} for text in texts]


def message_item(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": content}


def call_item(arguments):
    return {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "weather", "arguments": arguments}


def gathered(protocol, frames):
    """It must be the same whether the frames take the short way or the long."""
    reads = framed(protocol, frames)
    message, in_one_read = said(protocol, reads), said(protocol, [b"".join(reads)])
    assert functions(message) == functions(in_one_read)
    if "tool_calls" not in message:
        assert message == in_one_read
    return message


def functions(message):
    return [(call["function"]["name"], call["function"]["arguments"]) for call in message.get("tool_calls", [])]


REASONING_ITEM = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SEALED"}
GEMINI_CALL = {"functionCall": {"name": "weather", "args": {"city": "Oslo"}}}
OLLAMA_CALL = {"function": {"name": "weather", "arguments": {"city": "Oslo"}}}
# For each protocol, a reply that reasons, speaks and calls a tool, and what must go back.
WHOLE = {
    "chat": (
        chat(
            {"reasoning_content": "H"},
            {"reasoning_content": "m"},
            {"content": "Let me "},
            {"content": "look."},
            chat_call("", "weather", index=0, id="call_1"),
            chat_call(OSLO[:5], index=0),
            chat_call(OSLO[5:], index=0),
        ),
        {
            "role": "assistant",
            "content": "Let me look.",
            "reasoning_content": "Hm",
            "tool_calls": [{"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": OSLO}}],
        },
    ),
    "anthropic": (
        anthropic(
            thinking_block({"signature": "SIGNED"}),
            [{"type": "redacted_thinking", "data": "SEALED"}],
            text_block("Let me ", "look."),
            tool_block(OSLO[:5], OSLO[5:]),
        ),
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm", "signature": "SIGNED"},
                {"type": "redacted_thinking", "data": "SEALED"},
                {"type": "text", "text": "Let me look."},
                {"type": "tool_use", "id": "toolu_1", "name": "weather", "input": {"city": "Oslo"}},
            ],
        },
    ),
    "gemini": (
        gemini(
            {"text": "H", "thought": True},
            {"text": "m", "thought": True},
            {"text": "Let "},
            {"text": "me "},
            {"text": "look.", "thoughtSignature": "ON THE TEXT"},
            GEMINI_CALL | {"thoughtSignature": "SIGNED"},
            {"text": ""},
        ),
        {
            "role": "model",
            "parts": [
                {"text": "Hm", "thought": True},
                {"text": "Let me "},
                {"text": "look.", "thoughtSignature": "ON THE TEXT"},
                GEMINI_CALL | {"thoughtSignature": "SIGNED"},
            ],
        },
    ),
    "responses": (
        [
            {"type": "response.output_item.added", "item": REASONING_ITEM | {"encrypted_content": "SEA"}},
            *text_deltas("Let me ", "look."),
            *reversed(responses(REASONING_ITEM, message_item("Let me look."), call_item(OSLO))),
        ],
        [REASONING_ITEM, message_item("Let me look."), call_item(OSLO)],
    ),
    "ollama": (
        ollama(
            {"thinking": "H"},
            {"thinking": "m"},
            {"content": "Let me "},
            {"content": "look."},
            {"tool_calls": [OLLAMA_CALL]},
        ),
        {"role": "assistant", "content": "Let me look.", "thinking": "Hm", "tool_calls": [OLLAMA_CALL]},
    ),
}
UNSTREAMED = {
    "chat": {"choices": [{"message": WHOLE["chat"][1], "finish_reason": "tool_calls"}]},
    "anthropic": {"type": "message", **WHOLE["anthropic"][1], "stop_reason": "tool_use"},
    "gemini": [{"candidates": [{"content": WHOLE["gemini"][1], "finishReason": "STOP"}]}],
    "responses": {"object": "response", "status": "completed", "output": WHOLE["responses"][1]},
    "ollama": {"message": WHOLE["ollama"][1], "done": True},
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_reply_goes_back_in_its_protocols_own_form(protocol):
    frames, expected = WHOLE[protocol]
    message = gathered(protocol, frames)
    assert (message["role"], message["content"]) == ("assistant", "Let me look.")
    assert functions(message) == [("weather", OSLO)]
    assert sent_back(protocol, message) == expected


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_so_does_one_that_was_not_streamed(protocol):
    message = said(protocol, [json.dumps(UNSTREAMED[protocol]).encode()])
    assert (message["content"], functions(message)) == ("Let me look.", [("weather", OSLO)])
    assert sent_back(protocol, message) == WHOLE[protocol][1]


def test_nothing_is_kept_unless_asked():
    assert said("chat", framed("chat", WHOLE["chat"][0]), keeps_reply=False) is None


@pytest.mark.parametrize("given_by", PROTOCOLS)
@pytest.mark.parametrize("sent_to", PROTOCOLS)
def test_the_private_key_is_never_sent_and_sending_changes_nothing(given_by, sent_to):
    message = gathered(given_by, WHOLE[given_by][0])
    messages = [QUESTION, message, *after(message)]
    before = json.dumps(messages)
    sent = json.dumps(body(sent_to, messages, cache_mark={"cache_control": {}}))
    assert OWN not in sent
    assert "Oslo" in sent
    assert json.dumps(messages) == before
    if given_by != sent_to:
        assert "SIGNED" not in sent
        assert "SEALED" not in sent


@pytest.mark.parametrize("protocol", ["gemini", "ollama"])
def test_a_made_up_id_is_not_sent(protocol):
    message = gathered(protocol, WHOLE[protocol][0])
    made_up = message["tool_calls"][0]["id"]
    written = json.dumps(history(protocol, [QUESTION, message, *after(message)]))
    assert made_up
    assert made_up not in written
    assert written.count('"weather"') == 2


def test_an_id_that_gemini_or_ollama_gave_is_on_the_result():
    message = gathered("gemini", gemini({"functionCall": {"id": "g1", "name": "weather"}}))
    result = history("gemini", [QUESTION, message, *after(message)])[2]
    assert result["parts"] == [{"functionResponse": {"id": "g1", "name": "weather", "response": {"output": "dry"}}}]
    message = gathered("ollama", ollama({"tool_calls": [OLLAMA_CALL | {"id": "o1"}]}))
    result = history("ollama", [QUESTION, message, *after(message)])[2]
    assert result == {"role": "tool", "content": "dry", "tool_name": "weather", "tool_call_id": "o1"}


INLINE = ("<thi", "nk>H", "m</think>", "\n\nDry", ".")


@pytest.mark.parametrize(
    ("protocol", "frames"),
    [
        ("chat", chat(*[{"content": text} for text in INLINE])),
        ("chat", chat({"content": "Hm\n"}, {"content": "</think>"}, {"content": "Dry."})),
        ("ollama", ollama(*[{"content": text} for text in INLINE])),
        ("anthropic", anthropic(text_block(*INLINE[:3]), text_block(*INLINE[3:]))),
        ("gemini", gemini(*[{"text": text} for text in INLINE])),
        ("responses", text_deltas(*INLINE) + responses(message_item("".join(INLINE)))),
    ],
)
def test_inline_reasoning_does_not_go_back_as_the_answer(protocol, frames):
    message = gathered(protocol, frames)
    written = json.dumps(sent_back(protocol, message))
    assert message["content"] == "Dry."
    assert written.count('"Dry."') == 1
    assert "Hm" not in written


@pytest.mark.parametrize(
    ("protocol", "frames"),
    [
        ("chat", chat({"reasoning_content": "Hm"})),
        ("chat", chat({"content": "<think>Hm"})),
        ("chat", chat({"content": "\n"})),
        ("chat", chat(chat_call("", index=0, id="call_1"))),
        ("anthropic", anthropic(thinking_block())),
        ("anthropic", anthropic(thinking_block({"signature": "SIGNED"}), text_block())),
        ("gemini", gemini({"text": "Hm", "thought": True})),
        ("responses", responses(REASONING_ITEM)),
        ("ollama", ollama({"thinking": "Hm"})),
        *[(protocol, []) for protocol in PROTOCOLS],
    ],
)
def test_a_reply_with_no_answer_leaves_no_empty_message(protocol, frames):
    message = gathered(protocol, frames)
    written = json.dumps(sent_back(protocol, message))
    assert not (message["content"] or "").strip()
    assert NO_ANSWER in written
    assert '"thinking"' not in written
    assert "rs_1" not in written


CUT_CALL = [
    {"type": "response.output_item.added", "output_index": 0, "item": call_item("")},
    {"type": "response.function_call_arguments.delta", "delta": BROKEN[:4]},
    {"type": "response.function_call_arguments.delta", "delta": BROKEN[4:]},
]


@pytest.mark.parametrize(
    ("protocol", "frames", "mended"),
    [
        ("chat", chat(chat_call(BROKEN, "weather", index=0, id="call_1")), '"arguments": "{}"'),
        ("anthropic", anthropic(tool_block(BROKEN)), '"input": {}'),
        ("responses", responses(call_item(BROKEN)), '"arguments": "{}"'),
        ("responses", CUT_CALL, '"arguments": "{}"'),
    ],
)
def test_broken_arguments_are_kept_for_judging_and_go_back_as_none(protocol, frames, mended):
    message = gathered(protocol, frames)
    assert functions(message) == [("weather", BROKEN)]
    assert mended in json.dumps(sent_back(protocol, message))


def test_an_invented_name_is_mended_and_an_offered_one_is_not():
    message = gathered("chat", chat(chat_call("{}", "multi.tool", index=0, id="call_1")))
    offered = {"tools": [{"type": "function", "function": {"name": "multi.tool"}}]}
    assert functions(sent_back("chat", message)) == [("multi_tool", "{}")]
    assert functions(sent_back("chat", message, fields=offered)) == [("multi.tool", "{}")]


def test_anthropic_gets_no_blank_text_and_no_thinking_at_the_end():
    frames = anthropic(text_block("\n\n"), thinking_block({"signature": "S"}), text_block("Dry."), thinking_block())
    blocks = sent_back("anthropic", gathered("anthropic", frames))["content"]
    assert blocks == [{"type": "thinking", "thinking": "Hm", "signature": "S"}, {"type": "text", "text": "Dry."}]


def test_reasoning_that_only_the_server_could_look_up_is_left_out_with_the_ids_tied_to_it():
    unsealed = REASONING_ITEM | {"encrypted_content": None}
    frames = text_deltas("Wait.") + responses(unsealed, message_item("Wait."), call_item(OSLO))
    assert sent_back("responses", gathered("responses", frames)) == [
        {"role": "assistant", "content": "Wait.", "phase": "commentary"},
        {"type": "function_call", "call_id": "call_1", "name": "weather", "arguments": OSLO},
    ]


def test_a_responses_server_that_ends_no_item_still_has_its_answer_sent_back():
    message = gathered("responses", text_deltas("Dr", "y."))
    assert sent_back("responses", message) == [{"role": "assistant", "content": "Dry."}]


@pytest.mark.parametrize(
    "deltas",
    [
        pytest.param(
            [
                chat_call("{", "a", index=0, id="1"),
                chat_call("{", "b", index=1, id="2"),
                chat_call("}", index=0),
                chat_call("}", index=1),
            ],
            id="interleaved",
        ),
        pytest.param([chat_call("{}", "a", index=0, id="1"), chat_call("{}", "b", index=0, id="2")], id="one index"),
        pytest.param([chat_call("{", "a"), chat_call("}"), chat_call({}, "b", id="")], id="no index and no id"),
        pytest.param(
            [chat_call("{", "a", index=0, id="1"), chat_call("}", "a", index=0, id="1"), chat_call("{}", "b", index=1)],
            id="name and id repeated",
        ),
    ],
)
def test_chat_calls_are_told_apart_however_they_are_numbered(deltas):
    message = gathered("chat", chat(*deltas))
    ids = [call["id"] for call in message["tool_calls"]]
    assert functions(message) == [("a", "{}"), ("b", "{}")]
    assert len(set(ids)) == 2
    assert all(ids)
    assert [call["id"] for call in sent_back("chat", message)["tool_calls"]] == ids


def test_chat_gateways_get_their_signatures_back():
    detail = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "SEALED"}
    google = {"google": {"thought_signature": "SIGNED"}}
    frames = chat(
        {"reasoning": "H", "reasoning_details": [detail | {"text": "H", "signature": ""}]},
        {"reasoning": "m", "reasoning_details": [detail | {"text": "m"}]},
        {"reasoning_details": [detail | {"signature": "S"}, sealed, sealed]},
        chat_call("{}", "a", index=0, id="1", extra_content=google),
    )
    written = sent_back("chat", gathered("chat", frames))
    assert written["reasoning"] == "Hm"
    assert written["reasoning_details"] == [detail | {"text": "Hm", "signature": "S"}, sealed, sealed]
    assert written["tool_calls"][0]["extra_content"] == google


def test_mistral_gets_its_thinking_back_as_a_part():
    def thought(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    frames = chat({"content": [thought("H")]}, {"content": [thought("m")]}, {"content": "Dry."})
    assert sent_back("chat", gathered("chat", frames))["content"] == [thought("Hm"), {"type": "text", "text": "Dry."}]


def test_halves_of_a_surrogate_pair_are_joined_or_replaced():
    frames = anthropic(text_block("\ud83c", "\udf27 \ud83c"), tool_block('{"a": "\\ud83c"}'))
    text, call = sent_back("anthropic", gathered("anthropic", frames))["content"]
    assert (text["text"], call["input"]) == ("🌧 \ufffd", {"a": "\ufffd"})


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(data=st.data())
def test_a_value_of_the_wrong_type_never_breaks_the_next_request(protocol, data):
    frames = json.loads(json.dumps(data.draw(st.sampled_from([WHOLE[protocol][0], [UNSTREAMED[protocol]]]))))
    for _ in range(2):
        *path, last = data.draw(st.sampled_from(list(places_in(frames))[1:]))
        holder = frames
        for key in path:
            holder = holder[key]
        holder[last] = data.draw(
            st.sampled_from(["null", "7", '"x"', "[]", "[{}]", '{"a": 1}', '"\\ud83c"']).map(json.loads)
        )
    message = said(protocol, framed(protocol, frames))
    assert sent_back(protocol, message)
    assert all(isinstance(name, str) and isinstance(arguments, str) for name, arguments in functions(message))
