"""One client of the simulator, spoken to in HTTP/1.1."""

import asyncio
import json
from collections.abc import Coroutine
from typing import Any, NamedTuple

import h11

from ttft_tui.core import limits
from ttft_tui.core.jsontext import Json

READ_BYTES = 1 << 16
# The longest prompt, with room for its escapes in JSON.
LONGEST_BODY = 2 * limits.PROMPT_BYTES


class Request(NamedTuple):
    method: bytes
    path: bytes
    body: bytes


class Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._http = h11.Connection(h11.SERVER)

    async def next_request(self) -> Request | None:
        """None if the client has hung up, or has sent too much."""
        head = None
        body = bytearray()
        while len(body) <= LONGEST_BODY:
            event = self._http.next_event()
            if event is h11.NEED_DATA:
                self._http.receive_data(await self._reader.read(READ_BYTES))
            elif isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                break
        came_whole = self._http.their_state in (h11.DONE, h11.MUST_CLOSE)
        if head is None or not came_whole:
            return None
        path, _, _ = head.target.partition(b"?")
        return Request(method=head.method, path=path, body=bytes(body))

    def send_json(self, status: int, body: Json) -> None:
        self._send_head(status, "application/json")
        self._send(h11.Data(json.dumps(body).encode()))

    def send_text(self, text: str) -> None:
        self._send_head(200, "text/plain")
        self._send(h11.Data(text.encode()))

    async def unless_it_hangs_up(self, work: Coroutine[Any, Any, None]) -> None:
        """A real server drops the request of a client that has gone, even from its queue."""
        working = asyncio.create_task(work)
        listening = asyncio.create_task(self._reader.read(READ_BYTES))
        try:
            await asyncio.wait([working, listening], return_when=asyncio.FIRST_COMPLETED)
            if listening.done():
                if not listening.result():
                    raise ConnectionError
                self._http.receive_data(listening.result())
            await working
        finally:
            working.cancel()
            listening.cancel()
            await asyncio.gather(working, listening, return_exceptions=True)

    def send_error(self, status: int, message: str) -> None:
        self.send_json(status, {"error": {"message": message}})

    def start_stream(self) -> None:
        self._send_head(200, "text/event-stream")

    def send_events(self, *payloads: Json | str) -> None:
        """All in one write."""
        texts = (payload if isinstance(payload, str) else json.dumps(payload) for payload in payloads)
        self._send(h11.Data("".join(f"data: {text}\n\n" for text in texts).encode()))

    def end_reply(self) -> None:
        self._send(h11.EndOfMessage())
        self._http.start_next_cycle()

    def _send_head(self, status: int, content_type: str) -> None:
        headers = [("content-type", content_type), ("x-simulated", "1")]
        self._send(h11.Response(status_code=status, headers=headers))

    def _send(self, event: h11.Event) -> None:
        if self._writer.is_closing():
            raise ConnectionError
        self._writer.write(self._http.send(event) or b"")
