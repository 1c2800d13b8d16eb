"""One request: a single HTTP attempt, from its first byte to its finished record."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable

import httpcore
import httpx

from ttft_tui.core import events
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Chunk, Record, Status
from ttft_tui.core.secrets import scrub
from ttft_tui.core.units import MS, SECOND, clock_ns, show_round_duration
from ttft_tui.figures import metrics
from ttft_tui.net import failures
from ttft_tui.net.backend import Backend, Probe
from ttft_tui.net.failures import Failure
from ttft_tui.net.stamps import DOUBT_NS, Departure, Packet
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.net.transport import Transport
from ttft_tui.wire.inflating import Inflater
from ttft_tui.wire.reply import Reply
from ttft_tui.wire.think import Piece

# How long to wait for the end of a body once we know all that it has to say.
DRAIN_NS = SECOND // 2
ERROR_BYTES = 1 << 16
NETWORK_ERRORS = (
    OSError,
    UnicodeError,
    httpx.InvalidURL,
    httpcore.ProtocolError,
    httpcore.ProxyError,
    httpcore.NetworkError,
)


class Slot:
    """A client and a connection of its own: a shared pool would queue requests and distort their times."""

    def __init__(self, endpoint: Endpoint, settings: Settings, sweeper: Sweeper) -> None:
        self.backend = Backend(sweeper)
        reuse = settings.connection == "reuse"
        transport = Transport(self.backend, endpoint.url, endpoint.ca_file, endpoint.proxy, reuse)
        headers = httpx.Headers({"Accept-Encoding": "gzip, deflate", "Content-Type": "application/json"})
        headers["User-Agent"] = "ttft-tui"
        headers.update(endpoint.headers)
        self.client = httpx.AsyncClient(transport=transport, headers=headers, timeout=None, trust_env=False)
        self.spoiled = False

    def spoil(self) -> None:
        """An exchange that is cut off can leave httpcore's pool waiting for it for ever."""
        self.spoiled = True
        if inbox := self.backend.inbox:
            self.backend.sweeper.forget(inbox)
            inbox.sock.close()


class Exchange:
    def __init__(
        self,
        record: Record,
        endpoint: Endpoint,
        slot: Slot,
        settings: Settings,
        origin_ns: int,
        emit: Callable[[events.Event], None] | None,
    ) -> None:
        self.record = record
        self.failure: Failure | None = None
        self.cache_writes = 0
        self._endpoint, self._slot, self._settings = endpoint, slot, settings
        self._origin_ns, self._emit = origin_ns, emit
        self._start_ns = origin_ns + record.began_ns
        self._probe = slot.backend.probe = Probe(self._on_sent)
        self._reply: Reply | None = None
        self._response: httpx.Response | None = None
        self._refusal = b""
        self._settled_ns: int | None = None
        self._drain_until_ns: int | None = None
        self._watchdog: asyncio.TimerHandle | None = None
        self._doubted: tuple[Packet, int, int] | None = None

    @property
    def heard_ns(self) -> int:
        """When the last token came, or the request started. Keep-alives do not count."""
        return self._start_ns + ((self._reply and self._reply.last_text_ns) or 0)

    @property
    def doubtful_start(self) -> bool:
        """Whether we may have held the request up after its clock started."""
        return self._probe.held_up

    async def run(self, body: bytes) -> None:
        """Always leaves the record finished, even when cancelled."""
        ending: BaseException | None = None
        self.record.start_ns = self.record.began_ns
        try:
            with self._slot.backend.sweeper.attending():
                async with asyncio.timeout(None) as self._limit:
                    self._check_time()
                    await self._converse(self._slot.client.build_request("POST", self._endpoint.url, content=body))
        except NETWORK_ERRORS as error:
            ending = error
        except asyncio.CancelledError as error:
            ending = error
            raise
        finally:
            if self._watchdog:
                self._watchdog.cancel()
            if ending:
                self._slot.spoil()
            self._finish(ending)
            self._probe.on_sent = Probe().on_sent  # or this cycle would hold the reply until a rare full collection

    def _on_sent(self, departure: Departure) -> None:
        if self._settings.connection == "new":  # connecting is on the clock, and so is any delay of ours in it
            self._probe.held_up = self._slot.backend.sweeper.held_up_since(self._start_ns)
        else:
            self._probe.held_up = departure.doubt_ns > DOUBT_NS
            self._start_ns = departure.at_ns
            self.record.start_ns = departure.at_ns - self._origin_ns
            if self._emit:
                self._emit(events.Sent(self.record.target, self.record.request, self.record.start_ns))

    def _check_time(self) -> None:
        """Looks again when the deadline is due, which is far cheaper than a new timer per token."""
        if self._watchdog:
            self._watchdog.cancel()
        deadline = self._drain_until_ns or self.heard_ns + self._settings.timeout_ns
        self._slot.backend.sweeper.keep_up()
        inbox = self._slot.backend.inbox
        unparsed = inbox and inbox.packets and inbox.packets[0].data and inbox.packets[0].at_ns < deadline
        left = deadline - clock_ns()
        if left > 0 or unparsed:
            self._watchdog = asyncio.get_running_loop().call_later(max(left, MS) / SECOND, self._check_time)
        elif not self._limit.expired():
            self._limit.reschedule(0)

    def _arrival(self) -> Packet:
        assert self._probe.packet
        return self._probe.packet

    def _settle(self) -> None:
        self._settled_ns, self._drain_until_ns = self._arrival().at_ns, clock_ns() + DRAIN_NS
        self._check_time()

    async def _converse(self, request: httpx.Request) -> None:
        response = self._response = await self._slot.client.send(request, stream=True)
        try:
            self.record.http_status = response.status_code
            self.record.headers_ns = max(0, self._arrival().at_ns - self._start_ns)
            encoding = response.headers.get("content-encoding", "")
            assert isinstance(response.stream, httpx.AsyncByteStream)
            body = aiter(response.stream)
            if response.is_success:
                await self._read_reply(body, encoding)
            else:
                await self._read_refusal(body, encoding)
        finally:
            await response.aclose()

    async def _read_refusal(self, body: AsyncIterator[bytes], encoding: str) -> None:
        self._settle()
        with contextlib.suppress(ValueError):
            inflater = Inflater(encoding)
            async for data in body:
                for plain in inflater.feed(data):
                    self._refusal += plain
                    if len(self._refusal) > ERROR_BYTES:
                        return

    async def _read_reply(self, body: AsyncIterator[bytes], encoding: str) -> None:
        reply = self._reply = Reply(self._endpoint.target.protocol, encoding)
        async for data in body:
            if self._settled_ns:  # leaving before the body ends would cost the connection
                continue
            packet, frames, texts = self._arrival(), reply.framer.seen, reply.texts
            # Stamps never run backwards, even by the microsecond that reading two clocks can cost.
            self._take(reply.feed(data, max(packet.at_ns, self.heard_ns) - self._start_ns))
            if packet.doubt_ns > DOUBT_NS:
                self._weigh_doubt(packet, frames, texts)
            if reply.reading.error:
                self._settled_ns = packet.at_ns
                return
            if reply.reading.done:
                self._settle()

    def _weigh_doubt(self, packet: Packet, frames: int, texts: int) -> None:
        """The kernel's stamp on a read is exact for its last frame, however long that lay unread."""
        assert self._reply
        if self._doubted and self._doubted[0] is packet:
            _, frames, texts = self._doubted
        self._doubted = packet, frames, texts
        if self._reply.texts > texts and (not packet.by_kernel or self._reply.framer.seen - frames > 1):
            self.record.flags.append("client_lag")

    def _take(self, pieces: list[Piece]) -> None:
        record = self.record
        for piece in pieces:
            if isinstance(piece, Chunk):
                if self._endpoint.secrets and (text := scrub(piece.text or "", self._endpoint.secrets)) != piece.text:
                    piece = Chunk(piece.at_ns, piece.kind, text, len(text))
                record.chunks.append(piece)
                if self._emit:
                    self._emit(events.Streamed(record.target, record.request, piece))
            elif record.chunks:
                record.chunks = metrics.relabel(record.chunks)
                record.relabel_ns = self.heard_ns - self._start_ns
                if self._emit:
                    self._emit(events.Relabelled(record.target, record.request))

    def _finish(self, ending: BaseException | None) -> None:
        record, probe, reply = self.record, self._probe, self._reply
        ended_ns = self._settled_ns or (probe.packet.at_ns if probe.packet and not ending else clock_ns())
        record.end_ns = max(ended_ns, self.heard_ns) - self._start_ns
        record.started_at = time.time_ns() - (clock_ns() - self._start_ns)
        record.dns_ns, record.connect_ns, record.tls_ns = probe.dns_ns, probe.connect_ns, probe.tls_ns
        if reply:
            self._take(reply.close(clean=ending is None))
            reading = reply.reading
            self.cache_writes = reading.counts.pop("cache_writes", 0)
            for name, value in reading.counts.items():
                setattr(record, name, value)
            record.response_id = failures.quote(reading.response_id, self._endpoint, 200) or None
            record.flags += ["capped"] * reading.capped + ["not_streamed"] * (not reply.streamed)
        if self._response and "x-simulated" in self._response.headers:
            record.flags.append("simulated")
        record.status, self.failure = self._outcome(ending)
        if self.failure:
            record.error, record.rest_ns = self.failure.message, self.failure.rest_ns

    def _outcome(self, ending: BaseException | None) -> tuple[Status, Failure | None]:
        response, reply, chunks = self._response, self._reply, self.record.chunks
        if response and not response.is_success:
            status = response.status_code
            return "error", failures.from_response(status, response.headers, self._refusal, self._endpoint)
        if reply and reply.reading.error:
            return "error", Failure(failures.quote(reply.reading.error, self._endpoint))
        if not (reply and reply.reading.finished):
            if isinstance(ending, asyncio.CancelledError):
                return "cancelled", None
            if self._limit.expired():
                awaited = "next token" if chunks else "token" if self._probe.sent else "connection"
                waited = show_round_duration(self._settings.timeout_ns)
                return "timeout", Failure(f"No {awaited} for {waited}. Check the server, or raise --timeout.")
            if isinstance(ending, Exception):
                failure = failures.from_exception(ending, self._endpoint, self._probe.sent)
                return "truncated" if reply else "error", failure
            if reply and reply.cut_short and chunks:
                return "truncated", Failure("The reply broke off mid-event. Check any gateway before the server.")
        if not chunks:
            return "empty", self._why_empty()
        assert reply
        if not reply.reading.finished:
            self.record.flags.append("unterminated")
        return "ok", None

    def _why_empty(self) -> Failure:
        assert self._reply and self._response
        reading, url = self._reply.reading, self._endpoint.target.url
        if reading.capped:
            return Failure("The output cap ran out before any token, on hidden reasoning. Raise --max-tokens.")
        if reading.refused:
            reason = failures.quote(reading.refused, self._endpoint, 60)
            return Failure(f"The model refused with no text ({reason}). Try another prompt.")
        if "html" in self._response.headers.get("content-type", ""):
            return Failure(f"{url} sent a web page, not a stream. Check the address.", lasting=True)
        return Failure("The reply held no token. Check the model, and that the provider fits this server.")
