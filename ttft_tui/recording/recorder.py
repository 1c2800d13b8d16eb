"""From one response's stamped bytes to its events and its record. It has no socket, timer or task."""

import contextlib
from collections.abc import Callable

from ttft_tui.core import events
from ttft_tui.core.clock import Clock
from ttft_tui.core.issued_key import KeyCommandError
from ttft_tui.core.jsontext import Json, as_object
from ttft_tui.core.packet import Packet
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Chunk, Kind, Record
from ttft_tui.figures import metrics
from ttft_tui.figures.chunks import joined, relabel
from ttft_tui.net import failures, refusals
from ttft_tui.net.channel import Journey
from ttft_tui.net.failures import Failure
from ttft_tui.net.shortage import shortage_message
from ttft_tui.recording.echoes import Withholder, without_keys
from ttft_tui.recording.outcome import Evidence, outcome_of
from ttft_tui.wire import origin
from ttft_tui.wire.finishes import Finish
from ttft_tui.wire.http1 import Head
from ttft_tui.wire.inflating import Inflater
from ttft_tui.wire.markers import own_markers
from ttft_tui.wire.reply import Reply
from ttft_tui.wire.think import Piece

# This much of a refusal is plenty to find its message in.
REFUSAL_BYTES = 1 << 16
# For an id, or any other name that a server gives.
NAME_CHARS = 200


def _our_failure(ending: BaseException | None) -> Failure | None:
    """What this machine lacked, if that is what ended a request. A key that it lacks is likely to stay away."""
    if isinstance(ending, KeyCommandError):
        return Failure(str(ending), suspect=True)
    ran_short = shortage_message(ending)
    return Failure(ran_short) if ran_short else None


class Recorder:
    """A channel's listener. It fills in `record`, whose clock runs from its `began_ns` until told otherwise.

    `origin_ns` is the reading of the clock at which the run began. `emit` gets the events that draw the reply as it
    comes, and `on_settled` is called once the response has said all that matters, which may be before it ends.
    `glance` gets only those that say that it has begun to think, or to answer.
    If it `keeps_reply`, `said` is the assistant's message once it has finished, unless the request was refused.
    """

    def __init__(
        self,
        record: Record,
        endpoint: Endpoint,
        clock: Clock,
        origin_ns: int,
        emit: Callable[[events.Event], None] | None = None,
        keeps_reply: bool = False,
        glance: Callable[[events.Event], None] | None = None,
    ) -> None:
        self.record = record
        self.is_watched = emit is not None or glance is not None
        self._glance = glance
        self._glanced: Kind | None = None
        self.on_settled: Callable[[], None] | None = None
        self.said: Json | None = None
        self._keeps_reply = keeps_reply
        self._endpoint = endpoint
        self._clock = clock
        self._origin_ns = origin_ns
        self._emit = emit
        self._withholder = Withholder(endpoint.secrets)
        self._expect_a_response(origin_ns + record.began_ns)

    def _expect_a_response(self, start_ns: int) -> None:
        self.journey = Journey()
        self._start_ns = start_ns
        self._head: Head | None = None
        self._reply: Reply | None = None
        self._refusal = b""
        self._refusal_inflater: Inflater | None = None
        self._last_packet_ns: int | None = None
        self._settled_ns: int | None = None
        self.record.start_ns = start_ns - self._origin_ns

    def start_over(self) -> None:
        """Forgets a try that gave no token, and starts the request's clock again."""
        self._expect_a_response(self._clock.now_ns())
        self.record.http_status = None
        self.record.headers_ns = None

    @property
    def start_ns(self) -> int:
        """The clock's reading from which the request's times are counted."""
        return self._start_ns

    @property
    def heard_ns(self) -> int:
        """When the last token came, or the request started. Keep-alives do not count."""
        if self._reply is None:
            return self._start_ns
        return self._start_ns + self._reply.last_text_ns

    @property
    def met_a_limit(self) -> bool:
        """Whether the reply went past what we are willing to read."""
        return self._reply is not None and self._reply.met_a_limit

    def on_start(self, at_ns: int) -> None:
        record = self.record
        self._start_ns = at_ns
        record.start_ns = at_ns - self._origin_ns
        if self._emit:
            self._emit(events.Sent(record.target, record.request, record.start_ns))

    def on_head(self, head: Head, packet: Packet) -> None:
        self._head = head
        self.record.http_status = head.status
        self.record.headers_ns = max(0, packet.at_ns - self._start_ns)
        encoding = head.headers.get("content-encoding", "")
        if head.is_success:
            markers = own_markers(self._endpoint.markers)
            self._reply = Reply(self._endpoint.target.protocol, encoding, markers, keeps_message=self._keeps_reply)
            return
        with contextlib.suppress(ValueError):  # then the status alone must tell
            self._refusal_inflater = Inflater(encoding)
        self._settle(packet.at_ns)

    def on_body(self, packets: list[Packet]) -> bool:
        reply = self._reply
        if reply is None:
            return self._take_refusal(b"".join(packet.data for packet in packets))
        if self._settled_ns is not None:
            return True  # leaving before the body ends would cost the connection
        self._take(reply.feed(packets, self._start_ns))
        if reply.reading.done:
            self._settle(self._start_ns + reply.read_until_ns)
            return reply.reading.error is None
        return True

    def on_end(self, packet: Packet) -> None:
        self._last_packet_ns = packet.at_ns

    def finish(self, prompt: str, ending: BaseException | None = None, image_tokens: int = 0) -> Failure | None:
        """Completes the record. `ending` is what cut the response off, and `prompt` is the text that the model read."""
        record = self.record
        journey = self.journey
        now_ns = self._clock.now_ns()
        record.started_at = self._clock.unix_ns() - (now_ns - self._start_ns)
        ended_ns = self._settled_ns or self._last_packet_ns or now_ns
        record.end_ns = max(ended_ns, self.heard_ns) - self._start_ns
        record.dns_ns = journey.dns_ns
        record.connect_ns = journey.connect_ns
        record.tls_ns = journey.tls_ns
        cache_writes = 0
        if self._reply:
            cache_writes = self._close_reply(self._reply, clean=ending is None)
        if self._head and "x-simulated" in self._head.headers:
            record.flags.append("simulated")
        self._note_origin()
        failure = self._judge(ending)
        metrics.complete(record, prompt, self._endpoint.tariff, cache_writes, journey.held_up, image_tokens)
        if (charged := self._charged_usd()) is not None:
            record.cost_usd = charged
        return failure

    def _settle(self, at_ns: int) -> None:
        self._settled_ns = at_ns
        if self.on_settled:
            self.on_settled()

    def _take_refusal(self, data: bytes) -> bool:
        if self._refusal_inflater is None:
            return False
        try:
            for plain in self._refusal_inflater.feed(data):
                self._refusal += plain
                if len(self._refusal) > REFUSAL_BYTES:
                    return False
        except ValueError:
            return False
        return True

    def _take(self, pieces: list[Piece]) -> None:
        record = self.record
        is_shown = self._emit is not None
        for piece in pieces:
            if not isinstance(piece, Chunk):
                self._relabel(piece.at_ns)
                continue
            record.chunks.append(piece)
            if is_shown:
                self._show(self._withholder.feed(piece))
        if self._glance and record.chunks and record.chunks[-1].kind != self._glanced:
            self._glanced = record.chunks[-1].kind
            self.is_watched = False
            self._glance(events.Reached(record.target, record.request, self._glanced))

    def _show(self, chunks: list[Chunk]) -> None:
        if self._emit:
            for chunk in chunks:
                self._emit(events.Streamed(self.record.target, self.record.request, chunk))

    def _relabel(self, at_ns: int) -> None:
        record = self.record
        if not record.chunks:
            return
        self._show(self._withholder.flush())
        record.chunks = relabel(record.chunks)
        record.relabel_ns = at_ns
        if self._emit:
            self._emit(events.Relabelled(record.target, record.request))

    def _close_reply(self, reply: Reply, clean: bool) -> int:
        """Moves what the reply said about itself to the record. Returns its cache writes, which only the cost needs."""
        record = self.record
        reading = reply.reading
        self._take(reply.close(clean))
        if self._keeps_reply:
            self.said = reply.message(joined(record.chunks, "answer"))
        self._show(self._withholder.flush())
        if self._endpoint.secrets:
            record.chunks = without_keys(record.chunks, self._endpoint.secrets)
        cache_writes = reading.counts.pop("cache_writes", 0)
        for name, count in reading.counts.items():
            setattr(record, name, count)
        if record.chunks and record.input_tokens == 0:  # a gateway's way of saying that it did not count
            record.input_tokens = None
        record.response_id = self._name(reading.response_id)
        record.finish_reason = self._name(reading.finish_reason)
        if reply.has_doubtful_text:
            record.flags.append("client_lag")
        if reading.capped:
            record.flags.append("capped")
        if not reply.streamed:
            record.flags.append("not_streamed")
        return cache_writes

    def _name(self, text: str) -> str | None:
        return failures.quote(text, self._endpoint, NAME_CHARS) or None

    def _note_origin(self) -> None:
        if self._head is None:
            return
        in_the_body = self._reply.reading.origin if self._reply else {}
        if self._refusal:
            origin.read(as_object(refusals.parsed(self._refusal)), in_the_body)
        for field, value in (in_the_body | origin.from_headers(self._head.headers)).items():
            setattr(self.record, field, self._name(value))

    def _charged_usd(self) -> float | None:
        """OpenRouter's own cost, which knows the upstream's price. Another server's `cost` may be in any currency."""
        if self._reply is None:
            return None
        reading = self._reply.reading
        is_openrouter = reading.is_openrouter or self._endpoint.target.provider == "openrouter"
        return reading.cost if is_openrouter else None

    def _judge(self, ending: BaseException | None) -> Failure | None:
        record = self.record
        evidence = Evidence(
            sent=self.journey.sent,
            head=self._head,
            refusal=self._refusal,
            reply=self._reply,
            has_tokens=bool(record.chunks),
            ending=ending,
        )
        record.status, failure = outcome_of(evidence, self._endpoint)
        our_failure = _our_failure(ending)
        server_refused = self._head is not None and not self._head.is_success
        if failure and our_failure and not server_refused:
            record.status = "error"
            record.flags.append("client_fault")
            failure = our_failure
        if failure:
            record.error = failure.message
            record.rest_ns = failure.rest_ns
        if record.status == "ok" and not evidence.finished:
            record.flags.append("unterminated")
        finish = self._reply.reading.finish_kind if self._reply else None
        if record.status == "ok" and finish in (Finish.REFUSED, Finish.UNKNOWN):
            record.flags.append("odd_finish")
        return failure
