"""A shortcut for the commonest frame of each protocol: a piece of text, and nothing else that we read.

Decoding into these shapes costs a fifth of the protocol's own `read`. They refuse any field that they do not
list, and that frame goes to `read` as a whole, so a new dialect needs no change here. List a field only if
`read` ignores it, or type it so that it must be empty. A test holds the two ways equal.

The first text of each kind always goes the long way, which is where a frame's tier and upstream are read.
"""

from typing import Literal

from msgspec import Struct
from msgspec.json import Decoder

from ttft_tui.core.record import Kind
from ttft_tui.wire import gemini, responses
from ttft_tui.wire.reading import Reading

# Each reader raises msgspec.DecodeError or UnicodeError, or returns None, for a frame that is not plain.
Token = tuple[Kind, str]
Empty = tuple[()] | None


class _Shape(Struct, forbid_unknown_fields=True, gc=False):
    pass


class _ChatDelta(_Shape):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    role: str | None = None
    channel: str | None = None
    refusal: Literal[""] | None = None
    reasoning_details: Empty = None
    tool_calls: Empty = None


class _ChatChoice(_Shape):
    delta: _ChatDelta
    index: Literal[0] = 0
    finish_reason: None = None
    native_finish_reason: None = None
    matched_stop: None = None
    logprobs: None = None
    token_ids: None = None
    content_filter_results: _Shape | None = None


class _Chat(_Shape):
    choices: tuple[_ChatChoice]
    id: str = ""
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    created: int | None = None
    model: str | None = None
    system_fingerprint: str | None = None
    service_tier: str | None = None
    obfuscation: str | None = None
    provider: str | None = None
    usage: None = None


_decode_chat = Decoder(_Chat).decode


def read_chat(data: bytes, out: Reading) -> Token | None:
    frame = _decode_chat(data)
    if out.choice != 0:
        return None
    if not out.response_id:
        out.identify(frame.id)
    delta = frame.choices[0].delta
    reasoning = delta.reasoning_content or delta.reasoning
    if reasoning:
        return None if delta.content else ("reasoning", reasoning)
    return ("answer", delta.content) if delta.content else None


class _Responses(_Shape):
    type: str
    delta: str
    sequence_number: int | None = None
    item_id: str | None = None
    output_index: int | None = None
    content_index: int | None = None
    summary_index: int | None = None
    logprobs: Empty = None
    obfuscation: str | None = None


_decode_responses = Decoder(_Responses).decode


def read_responses(data: bytes, out: Reading) -> Token | None:
    frame = _decode_responses(data)
    kind = responses.DELTAS.get(frame.type)
    return (kind, frame.delta) if kind and frame.delta else None


class _AnthropicDelta(_Shape):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None


class _Anthropic(_Shape):
    type: Literal["content_block_delta"]
    delta: _AnthropicDelta
    index: int | None = None


_decode_anthropic = Decoder(_Anthropic).decode


def read_anthropic(data: bytes, out: Reading) -> Token | None:
    delta = _decode_anthropic(data).delta
    if delta.thinking:
        return None if delta.text else ("reasoning", delta.thinking)
    return ("answer", delta.text) if delta.text else None


class _GeminiPart(_Shape):
    text: str
    thought: bool = False


class _GeminiContent(_Shape):
    parts: tuple[_GeminiPart]
    role: str | None = None


class _GeminiCandidate(_Shape):
    content: _GeminiContent
    index: int | None = None


class _Gemini(_Shape, rename="camel"):
    candidates: tuple[_GeminiCandidate]
    # Every frame repeats the counts so far.
    usage_metadata: dict[str, int | str | list[dict[str, int | str]]] | None = None
    response_id: str = ""
    model_version: str | None = None
    create_time: str | None = None


_decode_gemini = Decoder(_Gemini).decode


def read_gemini(data: bytes, out: Reading) -> Token | None:
    frame = _decode_gemini(data)
    if not out.response_id:
        out.identify(frame.response_id)
    if frame.usage_metadata:
        gemini.read_usage(frame.usage_metadata, out)
    part = frame.candidates[0].content.parts[0]
    kind: Kind = "reasoning" if part.thought else "answer"
    return (kind, part.text) if part.text else None


class _OllamaMessage(_Shape):
    content: str | None = None
    thinking: str | None = None
    role: str | None = None


class _Ollama(_Shape):
    message: _OllamaMessage
    done: bool = False
    model: str | None = None
    created_at: str | None = None


_decode_ollama = Decoder(_Ollama).decode


def read_ollama(data: bytes, out: Reading) -> Token | None:
    frame = _decode_ollama(data)
    message = frame.message
    if frame.done:
        return None
    if message.thinking:
        return None if message.content else ("reasoning", message.thinking)
    return ("answer", message.content) if message.content else None
