"""One reply, from stamped bytes to chunks. However the bytes are cut, the result is the same."""

from typing import Any

from msgspec import DecodeError

from ttft_tui.core import jsontext
from ttft_tui.core.jsontext import Json
from ttft_tui.core.limits import LimitError
from ttft_tui.core.packet import DOUBT_NS, Packet
from ttft_tui.core.record import Kind
from ttft_tui.core.text import is_invisible, well_formed
from ttft_tui.wire import origin
from ttft_tui.wire.complaints import complaint_in
from ttft_tui.wire.framing import JSON_STARTS, Frame
from ttft_tui.wire.inflating import Inflater
from ttft_tui.wire.markers import Marker
from ttft_tui.wire.protocols import PROTOCOLS
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.said.gatherer import Gatherer
from ttft_tui.wire.think import Piece, ThinkSplitter

REPLACEMENT = "\ufffd"
# Far more than is ever quoted, so that a key in the quoted part is whole, and can be hidden.
SAMPLE_BYTES = 8192


def _starts_a_pair(character: str) -> bool:
    """Whether it is the first half of a surrogate pair, whose second may come in the next delta."""
    return "\ud800" <= character <= "\udbff"


def _parsed(data: bytes) -> Any:
    try:
        return jsontext.loads(data)
    except LimitError:
        raise
    except ValueError:
        sample = data[:SAMPLE_BYTES].decode("utf-8", "replace")
        raise ValueError(f"the server sent an event that is not valid JSON: {sample}") from None


class Reply:
    """Never raises: what is wrong with the bytes becomes `reading.error`.

    `last_text_ns` is when the latest text came, or 0, and `read_until_ns` when the last bytes that were read did.
    It `has_doubtful_text` if some lay unread for so long that its time may be off. `sample` is the body's start.
    """

    def __init__(
        self, protocol: str, encoding: str = "", own_markers: tuple[Marker, ...] = (), keeps_message: bool = False
    ) -> None:
        self.reading = Reading()
        self.met_a_limit = False
        self.framer = PROTOCOLS[protocol].framer()
        self.streamed = True
        self.cut_short = False
        self.last_text_ns = 0
        self.has_doubtful_text = False
        self.sample = b""
        self._texts = 0
        self._read = PROTOCOLS[protocol].read
        self._read_plain = PROTOCOLS[protocol].read_plain
        self._splitter = ThinkSplitter(own_markers)
        self._gatherer: Gatherer | None = PROTOCOLS[protocol].gatherer() if keeps_message else None
        self._half_pair: tuple[Kind, str] | None = None
        self._invisible: dict[Kind, list[str]] = {}
        self._needs_the_long_way = True
        self.read_until_ns = 0
        try:
            self._inflater = Inflater(encoding)
        except ValueError as error:
            self.reading.fail(str(error))

    def feed(self, packets: list[Packet], start_ns: int = 0) -> list[Piece]:
        """Reads parts of the body. The pieces' times count from `start_ns`."""
        reading = self.reading
        try:
            for packet in packets:
                if reading.done:
                    break
                at_ns = packet.at_ns - start_ns
                # Stamps never run backwards, even by the microsecond that comparing two clocks can cost.
                self.read_until_ns = at_ns if at_ns > self.last_text_ns else self.last_text_ns
                if self._needs_the_long_way or not self._take_plain_token(packet, reading):
                    self._read_packet(packet)
                    self._needs_the_long_way = self._inflater.compressed or bool(self._half_pair or self._invisible)
        except ValueError as error:
            self.met_a_limit = isinstance(error, LimitError)
            reading.fail(str(error))
        return self._splitter.take()

    def close(self, clean: bool = True) -> list[Piece]:
        """Releases what was held back. Only a body that ended cleanly can hold a last, unended frame."""
        self.cut_short = self.framer.cut_short
        if clean and not self.reading.done:
            try:
                for frame in self.framer.close():
                    self._read_frame(frame)
            except ValueError as error:
                self.reading.fail(str(error))
        self._release_half_pair()
        self._splitter.flush()
        return self._splitter.take()

    def message(self, answer: str) -> Json | None:
        """The assistant's message, if it was kept. `answer` is the text of the answer's chunks."""
        if self._gatherer is None:
            return None
        return self._gatherer.message(answer, had_tags=self._splitter.met_tags)

    def _take_plain_token(self, packet: Packet, reading: Reading) -> bool:
        """The short way, for a read that holds one frame with nothing but text. False if it is not such a read."""
        frame = self.framer.lone_frame(packet.data)
        if frame is None:
            return False
        read_plain = self._read_plain  # cheaper than calling it as if it were a method
        try:
            token = read_plain(frame, reading)
        except (DecodeError, UnicodeError):
            return False
        if token is None:
            return False
        kind, text = token
        if kind not in reading.streamed or (not text.isascii() and is_invisible(text)):
            return False
        self._inflater.count(packet.data)
        if not packet.by_kernel and packet.doubt_ns > DOUBT_NS:
            self.has_doubtful_text = True
        self.last_text_ns = self.read_until_ns
        self._splitter.feed(self.read_until_ns, kind, text)
        if self._gatherer is not None:
            self._gatherer.add_text(kind, text)
        return True

    def _read_packet(self, packet: Packet) -> None:
        frames_before = self.framer.seen
        texts_before = self._texts
        try:
            self._read_body(packet.data)
        finally:
            # The kernel's stamp on a read is exact for its last frame, however long that lay unread.
            is_exact = packet.by_kernel and self.framer.seen - frames_before <= 1
            if self._texts > texts_before and packet.doubt_ns > DOUBT_NS and not is_exact:
                self.has_doubtful_text = True

    def _read_body(self, data: bytes) -> None:
        for plain in self._inflater.feed(data):
            if not self._texts and len(self.sample) < SAMPLE_BYTES:
                self.sample += plain[: SAMPLE_BYTES - len(self.sample)]
            for frame in self.framer.feed(plain):
                self._read_frame(frame)
                if self.reading.done:
                    return

    def _read_frame(self, frame: Frame) -> None:
        reading = self.reading
        data = frame.data.strip()
        if data == b"[DONE]":
            reading.end()
            return
        is_error = frame.event == b"error"
        if not data.startswith(JSON_STARTS):  # a keep-alive in words, or an error in words
            if is_error:
                reading.fail(data.decode("utf-8", "replace"))
            return
        value = _parsed(data)
        for item in (value,) if isinstance(value, dict) else jsontext.as_objects(value):
            self._read_object(item, frame.bare)
        if is_error:
            reading.fail(value)

    def _read_object(self, frame: Json, is_bare: bool) -> None:
        reading = self.reading
        had_finished = reading.finished
        self._read(frame, reading)
        if self._gatherer is not None:
            self._gatherer.add_frame(frame, reading)
        if not reading.pieces:
            origin.read(frame, reading.origin)
            reading.complaint = complaint_in(frame) or reading.complaint
            return
        is_first_or_last = not self._texts or reading.finished != had_finished
        if is_first_or_last:
            origin.read(frame, reading.origin)
        if is_bare:
            self.streamed = False
            self.cut_short = False
        for kind, text in reading.pieces:
            self._take_text(kind, text)
        reading.pieces.clear()

    def _take_text(self, kind: Kind, text: str) -> None:
        if not text.isascii() and is_invisible(text):
            # It may be a gateway's filler or a part of the script, so it joins the next text and is not timed.
            self._invisible.setdefault(kind, []).append(text)
            return
        if self._invisible:
            text = "".join(self._invisible.get(kind, ())) + text
            self._invisible.clear()
        self.last_text_ns = self.read_until_ns
        self._texts += 1
        if self._half_pair or not text.isascii():
            text = self._with_whole_pairs(kind, text)
        if text:
            self._splitter.feed(self.read_until_ns, kind, text)

    def _with_whole_pairs(self, kind: Kind, text: str) -> str:
        if self._half_pair:
            held_kind, half = self._half_pair
            if held_kind == kind:
                text = half + text
                self._half_pair = None
        self._release_half_pair()
        if _starts_a_pair(text[-1]):
            self._half_pair = kind, text[-1]
            text = text[:-1]
        return well_formed(text)

    def _release_half_pair(self) -> None:
        if self._half_pair:
            kind, _ = self._half_pair
            self._half_pair = None
            self._splitter.feed(self.last_text_ns, kind, REPLACEMENT)
