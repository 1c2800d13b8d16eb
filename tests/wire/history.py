"""A reply put through a recorder that keeps it, and the request that then sends it back."""

import json

import msgspec

from ttft_tui.core.clock import Clock
from ttft_tui.core.packet import Packet
from ttft_tui.core.plan import Endpoint, Prompt
from ttft_tui.core.record import Record, Target
from ttft_tui.recording.recorder import Recorder
from ttft_tui.wire.http1 import Head
from ttft_tui.wire.protocols import request_body

QUESTION = {"role": "user", "content": "Rain?"}
HISTORY_FIELDS = {"responses": "input", "gemini": "contents"}


def endpoint(protocol, provider="chat", model="m", **fields):
    return Endpoint(target=Target(label="a", model=model, protocol=protocol, provider=provider), url="", **fields)


def framed(protocol, frames):
    """A read for each frame, so that plain ones take the short way."""
    shape = "{}\n" if protocol == "ollama" else "data: {}\n\n"
    return [shape.format(json.dumps(frame)).encode() for frame in frames]


def said(protocol, reads, keeps_reply=True):
    record = Record(request=1, round=1, target="a", model="m")
    clock = Clock(now_ns=lambda: 1, unix_ns=lambda: 1)
    recorder = Recorder(record, endpoint(protocol), clock, 0, keeps_reply=keeps_reply)
    recorder.on_head(Head(200, {}), Packet(b"", 0))
    for data in reads:
        recorder.on_body([Packet(data, 1)])
    recorder.finish("Rain?")
    return recorder.said


def after(message):
    """What follows a reply: the result of each call, or else another question."""
    calls = message.get("tool_calls", [])
    return [{"role": "tool", "tool_call_id": call.get("id"), "content": "dry"} for call in calls] or [QUESTION]


def body(protocol, messages, cache="bust", fields=None, **target):
    """As a server would read it."""
    prompt = Prompt(messages, fields or {}, in_conversation=True)
    written, _ = request_body(endpoint(protocol, **target), prompt, 99, cache)
    return json.loads(msgspec.json.encode(written))


def history(protocol, messages, **options):
    return body(protocol, messages, **options)[HISTORY_FIELDS.get(protocol, "messages")]


def sent_back(protocol, message, **options):
    """What stands for the reply in the next request: a message, or for Responses its items."""
    following = after(message)
    written = history(protocol, [QUESTION, message, *following], **options)
    return written[1 : -len(following)] if protocol == "responses" else written[1]
