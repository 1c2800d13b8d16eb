"""What scripts/fuzz.py tries on the readers of replies: each function holds what must be true of any bytes."""

import json
import re

import msgspec

from tests.endpoint import delta, sse, usage
from tests.wire import history
from tests.wire.exchange import KEY, timed
from tests.wire.reading import cut
from tests.wire.test_plain import frames_of, read
from tests.wire.test_protocols import spoken
from tests.wire.test_said import WHOLE
from tests.wire.test_think import TAGS, halves
from ttft_tui.figures.sentences import Splitter
from ttft_tui.net import causes
from ttft_tui.wire import chat, complaints, finishes, origin, responses
from ttft_tui.wire.protocols import PROTOCOLS

STATUSES = (400, 403, 429, 500, 503)
ATOMS = [*TAGS, "<", "</", " ", "\n", "a", "`", "```", " is ", "\u200b", "."]
KEYS = [
    *chat.REASONING_FIELDS,
    *chat.TEXT_KEYS,
    *complaints.CODE_KEYS,
    *complaints.WORDS_KEYS,
    *(key for paths in origin.PATHS.values() for path in paths for key in path),
    *("choices", "delta", "index", "type", "finish_reason", "audio", "function_call", "output", "item", "details"),
]
WORDS = [
    *responses.DELTAS,
    *responses.ENDINGS,
    *(reason for reasons in finishes.REASONS.values() for reason in reasons),
    *(code for codes in causes.CODES.values() for code in codes),
]
# Pieces for the fuzzer to put into its inputs.
DICTIONARY = [*(f'"{key}":' for key in KEYS), *map(json.dumps, WORDS), "\\u200b", "\\ud83d", "null", "[]", "{}", KEY]


def _protocol_and_body(data: bytes) -> tuple[str, bytes]:
    return list(PROTOCOLS)[data[0] % len(PROTOCOLS) if data else 0], data[1:]


def _summary(protocol: str, reads: list[bytes], status: int = 200) -> object:
    """All that must not depend on how the bytes were cut."""
    found = timed([(1, data) for data in reads], protocol, status)
    record = found.record
    msgspec.json.encode(record)
    assert all(0 <= value < 2**63 for value in msgspec.structs.astuple(record) if type(value) is int)
    assert KEY not in (record.error or "")
    failure = found.failure
    if failure:  # it may quote the body, as far as that had come when the stream said that it was over
        failure = failure._replace(message=failure.message.partition("It began:")[0])
    return found.texts, failure, record.status, record.response_id


def stream(data: bytes) -> None:
    protocol, body = _protocol_and_body(data)
    assert _summary(protocol, [body]) == _summary(protocol, cut(body, range(0, len(body), 23)))


def shortcut(data: bytes) -> None:
    protocol, body = _protocol_and_body(data)
    reads = frames_of(protocol, body)
    assert read(protocol, reads, shortcut=True)[0] == read(protocol, reads, shortcut=False)[0]


def sent_back(data: bytes) -> None:
    protocol, body = _protocol_and_body(data)
    message = history.said(protocol, frames_of(protocol, body))
    history.sent_back(protocol, message)


def sentences(data: bytes) -> None:
    text = data.decode("utf-8", "ignore")
    whole, by_letter = Splitter(), Splitter()
    assert list(whole.add(text)) == [sentence for letter in text for sentence in by_letter.add(letter)]


def refusal(data: bytes) -> None:
    _summary("chat", [data[1:]], STATUSES[data[0] % len(STATUSES) if data else 0])


def markers(data: bytes) -> None:
    """Each byte picks a tag or a character."""
    text = "".join(ATOMS[byte % len(ATOMS)] for byte in data[:40])
    assert halves([text]) == halves(list(text)) == halves(re.findall(".{1,5}", text, re.DOTALL))


ERROR = {"code": 429, "type": "x", "message": "Try again in 1.5s", "details": [{"retryDelay": "2s", "reason": "y"}]}
ROUTED = {"provider": "p", "openrouter_metadata": {"endpoints": {"available": [{"provider": "q", "selected": True}]}}}
ODD_CHAT = [
    sse(delta(content=[{"type": "reasoning", "summary": [{"text": "a"}]}]), delta(content="\u200b"), delta("abort")),
    sse(delta(content="a"), {"choices": [{"index": 1, "message": {"content": "a"}, "text": "b"}]}, {"error": ERROR}),
    sse(delta(content="a") | ROUTED, usage(2, 3, total_tokens=9, cost=0.5, is_byok=True), {"code": 7, "msg": "m"}),
    b'error: {"message": "m"}\n\n',
]
STREAMS = [
    *(bytes([place]) + spoken(name, ["h", "m"], ["<think>a</think>", "b😀"]) for place, name in enumerate(PROTOCOLS)),
    *(b"\0" + body for body in ODD_CHAT),
    b"\1" + sse({"type": "response.completed", "response": {"output": [{"content": [{"text": "a"}], "name": "f"}]}}),
]
PARSERS = [
    (stream, STREAMS),
    (shortcut, STREAMS),
    (
        sent_back,
        [bytes([list(PROTOCOLS).index(name)]) + b"".join(history.framed(name, WHOLE[name][0])) for name in WHOLE],
    ),
    (sentences, ['Dr. A said "no." 1. It is 3.5! **So.** 好。好'.encode()]),
    (refusal, [b"\2" + json.dumps({"error": ERROR} | ROUTED).encode(), b"\3<title>502 Bad Gateway</title>"]),
    (markers, [bytes([0, len(TAGS) + 4, 25])]),
]
