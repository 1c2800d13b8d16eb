"""An OpenAI-compatible server on loopback whose models wait as their profiles say."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable

import h11

from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.plan import Prompt
from ttft_tui.sim import profile, script
from ttft_tui.sim.answers import answer_to
from ttft_tui.sim.model import Model, metrics_page
from ttft_tui.sim.peer import Peer, Request
from ttft_tui.sim.script import Token
from ttft_tui.wire.messages import estimated_tokens

# Every stream of a run may connect at the same moment.
BACKLOG = 2 * limits.STREAMS
# A stream ends a moment after its last token, as on a real server, so that the token has a packet to itself.
PAUSE_BEFORE_END_S = 0.002
TEXT_FIELDS = {"reasoning": "reasoning_content", "answer": "content"}


def _call_id(number: int) -> str:
    return f"call_sim{number}"


def _tool_call(call_id: str, name: str, arguments: str) -> Json:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


class Spelling:
    """The tokens of one reply, as OpenAI's deltas."""

    def __init__(self, number: int) -> None:
        self._call_id: str | None = _call_id(number)

    def delta(self, token: Token) -> Json:
        if token.kind != "tool":
            return {TEXT_FIELDS[token.kind]: token.text}
        call: Json = {"function": {"arguments": token.text}}
        if self._call_id:
            call = _tool_call(self._call_id, name=token.text, arguments="")
            self._call_id = None
        return {"tool_calls": [{"index": 0, **call}]}


def _effort_of(fields: Json) -> str:
    """It obeys the switch of local servers too, as it stands in for those."""
    template = as_object(fields.get("chat_template_kwargs"))
    return "none" if template.get("enable_thinking") is False else as_text(fields.get("reasoning_effort"))


class _Stream:
    """One reply, written as OpenAI's chunks. The first goes out at once, and has no text."""

    def __init__(self, peer: Peer, number: int, model_name: str) -> None:
        self._peer = peer
        self._spelling = Spelling(number)
        self._common: Json = {"id": f"sim-{number}", "object": "chat.completion.chunk", "model": model_name}
        peer.start_stream()
        peer.send_events(self._chunk({"role": "assistant", "content": ""}))

    def send(self, token: Token) -> None:
        self._peer.send_events(self._chunk(self._spelling.delta(token)))

    async def end(self, finish_reason: str, usage: Json) -> None:
        await asyncio.sleep(PAUSE_BEFORE_END_S)
        usage_chunk = self._common | {"choices": [], "usage": usage}
        self._peer.send_events(self._chunk({}, finish_reason), usage_chunk, "[DONE]")

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        return self._common | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


class _Whole:
    """One reply that was not asked to stream. It is sent when its last token is due."""

    def __init__(self, peer: Peer, number: int, model_name: str) -> None:
        self._peer = peer
        self._call_id = _call_id(number)
        self._common: Json = {"id": f"sim-{number}", "object": "chat.completion", "model": model_name}
        self._tokens: list[Token] = []

    def send(self, token: Token) -> None:
        self._tokens.append(token)

    async def end(self, finish_reason: str, usage: Json) -> None:
        choice = {"index": 0, "message": self._message(), "finish_reason": finish_reason}
        self._peer.send_json(200, self._common | {"choices": [choice], "usage": usage})

    def _texts(self, kind: str) -> list[str]:
        return [token.text for token in self._tokens if token.kind == kind]

    def _message(self) -> Json:
        message: Json = {"role": "assistant"}
        for kind, field in TEXT_FIELDS.items():
            message[field] = "".join(self._texts(kind)) or None
        if call := self._texts("tool"):
            name, *arguments = call
            message["tool_calls"] = [_tool_call(self._call_id, name, "".join(arguments))]
        return message


def _usage(prompt_tokens: int, cached_tokens: int, tokens: list[Token]) -> Json:
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": len(tokens),
        "total_tokens": prompt_tokens + len(tokens),
        "prompt_tokens_details": {"cached_tokens": cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": sum(token.kind == "reasoning" for token in tokens)},
    }


class Simulator:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._models: dict[str, Model] = {}
        self._reply_numbers = itertools.count(1)

    async def serve(self, port: int, ready: Callable[[int], None]) -> None:
        """Until it is cancelled. `ready` is told the port."""
        server = await asyncio.start_server(self._converse, "127.0.0.1", port, backlog=BACKLOG)
        ready(server.sockets[0].getsockname()[1])
        await asyncio.Event().wait()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = Peer(reader, writer)
        with contextlib.closing(writer), contextlib.suppress(OSError, h11.ProtocolError, asyncio.CancelledError):
            while request := await peer.next_request():
                await self._route(peer, request)
                peer.end_reply()

    async def _route(self, peer: Peer, request: Request) -> None:
        if request.method == b"GET" and request.path.endswith(b"/models"):
            models = [{"id": name, "object": "model"} for name in profile.NAMED]
            peer.send_json(200, {"object": "list", "data": models})
        elif request.method == b"GET" and request.path == b"/metrics":
            peer.send_text(metrics_page(list(self._models.values())))
        elif request.method == b"POST" and request.path.endswith(b"/chat/completions"):
            await self._chat(peer, request.body)
        else:
            peer.send_error(404, "The simulator serves /v1/chat/completions, /v1/models and /metrics")

    def _model(self, name: str) -> Model:
        if name not in self._models:
            self._models[name] = Model(name, self._seed)
        return self._models[name]

    async def _chat(self, peer: Peer, body: bytes) -> None:
        arrived_s = asyncio.get_running_loop().time()
        try:
            fields = jsontext.as_object(jsontext.loads(body))
            model = self._model(as_text(fields.get("model")))
        except UsageError as error:
            peer.send_error(404, str(error))
        except ValueError as error:
            peer.send_error(400, str(error))
        else:
            await self._reply(peer, model, fields, arrived_s)

    async def _reply(self, peer: Peer, model: Model, fields: Json, arrived_s: float) -> None:
        request = Prompt(as_objects(fields.get("messages")), fields)
        prompt_tokens = estimated_tokens(request)
        context = model.profile.context
        if context and prompt_tokens > context:
            peer.send_error(400, f"The prompt has {prompt_tokens} tokens, over the context length of {context:.0f}")
            return
        if model.is_over_its_limit():
            peer.send_error(429, "The simulated rate limit was reached")
            return
        cached_tokens = model.cached_tokens(request)
        uncached_tokens = prompt_tokens - cached_tokens * model.profile.cache
        wait_ns = model.profile.draw_wait(model.chance, uncached_tokens)
        if model.chance.random() < model.profile.fail:
            peer.send_error(503, "The simulated model is overloaded")
            return
        answer = answer_to(request, model.name, model.profile, model.chance)
        tokens = script.tokens(model.profile.with_effort(_effort_of(fields)), answer, model.chance)
        finish_reason = "tool_calls" if answer.tool else "stop"
        cap = as_count(fields.get("max_completion_tokens"), fields.get("max_tokens"))
        if cap and cap < len(tokens):
            tokens = tokens[:cap]
            finish_reason = "length"

        kind = _Stream if fields.get("stream") else _Whole
        reply = kind(peer, next(self._reply_numbers), fields["model"])
        await peer.unless_it_hangs_up(model.reply(prompt_tokens, wait_ns, tokens, arrived_s, reply.send))
        await reply.end(finish_reason, _usage(prompt_tokens, cached_tokens, tokens))
