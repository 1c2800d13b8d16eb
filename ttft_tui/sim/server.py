"""An OpenAI-compatible server on loopback whose models wait as their profiles say."""

import asyncio
import contextlib
import itertools
import json
import os
import random
from collections import deque
from collections.abc import Callable

import h11

from ttft_tui.core import jsontext, limits
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, as_count, as_objects, as_text
from ttft_tui.core.plan import Prompt
from ttft_tui.core.text import estimate_tokens
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.sim import profile, script
from ttft_tui.wire.messages import whole_text

CACHE_BLOCK = 64


class _Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.http = h11.Connection(h11.SERVER)

    async def request(self) -> tuple[h11.Request, bytes] | None:
        head, body = None, bytearray()
        while len(body) <= 2 * limits.PROMPT_BYTES:
            event = self.http.next_event()
            if event is h11.NEED_DATA:
                self.http.receive_data(await self.reader.read(1 << 16))
            elif isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                break
        return (head, bytes(body)) if head and self.http.their_state in (h11.DONE, h11.MUST_CLOSE) else None

    def send(self, event: h11.Event) -> None:
        if self.writer.is_closing():
            raise ConnectionError
        self.writer.write(self.http.send(event) or b"")

    def head(self, status: int, content_type: str) -> None:
        headers = [("content-type", content_type), ("x-simulated", "1")]
        self.send(h11.Response(status_code=status, headers=headers))

    def whole(self, status: int, body: Json) -> None:
        self.head(status, "application/json")
        self.send(h11.Data(json.dumps(body).encode()))

    def events(self, *payloads: Json | str) -> None:
        texts = (payload if isinstance(payload, str) else json.dumps(payload) for payload in payloads)
        self.send(h11.Data("".join(f"data: {text}\n\n" for text in texts).encode()))


class _Model:
    def __init__(self, name: str, seed: int) -> None:
        self.profile = profile.parse(name)
        self.chance = random.Random(f"{seed}:{name}")
        self.slots = asyncio.Semaphore(int(self.profile.slots) or 10**9)
        self.recent: deque[str] = deque(maxlen=32)

    def cached_tokens(self, prompt: str) -> int:
        if not self.profile.cache:
            return 0
        shared = max((os.path.commonprefix([prompt, old]) for old in self.recent), key=len, default="")  # noqa: RUF071
        self.recent.append(prompt)
        return estimate_tokens(shared) // CACHE_BLOCK * CACHE_BLOCK


class Simulator:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._models: dict[str, _Model] = {}
        self._replies = itertools.count(1)

    async def serve(self, port: int, ready: Callable[[int], None]) -> None:
        server = await asyncio.start_server(self._converse, "127.0.0.1", port, backlog=2048)
        ready(server.sockets[0].getsockname()[1])
        await asyncio.Event().wait()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = _Peer(reader, writer)
        endings = OSError, h11.ProtocolError, asyncio.CancelledError
        with contextlib.closing(writer), contextlib.suppress(*endings):
            while request := await peer.request():
                await self._route(peer, *request)
                peer.send(h11.EndOfMessage())
                peer.http.start_next_cycle()

    async def _route(self, peer: _Peer, head: h11.Request, body: bytes) -> None:
        arrived_ns, path = clock_ns(), head.target.partition(b"?")[0]
        if head.method == b"GET" and path.endswith(b"/models"):
            peer.whole(200, {"object": "list", "data": [{"id": name, "object": "model"} for name in profile.NAMED]})
        elif head.method == b"POST" and path.endswith(b"/chat/completions"):
            try:
                request = jsontext.as_object(jsontext.loads(body))
                name = as_text(request.get("model"))
                model = self._models.get(name) or self._models.setdefault(name, _Model(name, self._seed))
            except (ValueError, UsageError) as error:
                peer.whole(404 if isinstance(error, UsageError) else 400, {"error": {"message": str(error)}})
                return
            await self._reply(peer, model, request, arrived_ns)
        else:
            peer.whole(404, {"error": {"message": "The simulator serves /v1/chat/completions and /v1/models"}})

    async def _reply(self, peer: _Peer, model: _Model, request: Json, start_ns: int) -> None:
        prompt = whole_text(Prompt(as_objects(request.get("messages")), request))
        read, cached = estimate_tokens(prompt), model.cached_tokens(prompt)
        wait_ns = model.profile.draw_wait(model.chance, read - cached * model.profile.cache)
        if model.chance.random() < model.profile.fail:
            peer.whole(503, {"error": {"message": "The simulated model is overloaded"}})
            return
        whole = script.tokens(model.profile, prompt, model.chance)
        tokens = whole[: as_count(request.get("max_completion_tokens"), request.get("max_tokens")) or None]
        base = {
            "id": f"sim-{next(self._replies)}",
            "object": "chat.completion.chunk",
            "model": request["model"],
        }

        def delta(fields: Json, finish: str | None = None) -> Json:
            return base | {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}

        peer.head(200, "text/event-stream")
        peer.events(delta({"role": "assistant", "content": ""}))
        queued = model.slots.locked()
        async with model.slots:
            start_ns = clock_ns() if queued else start_ns
            for token in tokens:
                await asyncio.sleep((start_ns + wait_ns + token.after_ns - clock_ns()) / SECOND)
                peer.events(delta({token.field: token.text}))
        usage = {
            "prompt_tokens": read,
            "completion_tokens": len(tokens),
            "total_tokens": read + len(tokens),
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens_details": {"reasoning_tokens": sum(t.field != "content" for t in tokens)},
        }
        # A moment later, as from a real server, so that the last token has a packet to itself.
        await asyncio.sleep(0.002)
        finish = "stop" if len(tokens) == len(whole) else "length"
        peer.events(delta({}, finish), base | {"choices": [], "usage": usage}, "[DONE]")
