"""One reply, from stamped bytes to chunks. However the bytes are cut, the result is the same."""

from ttft_tui.core import jsontext
from ttft_tui.core.limits import LimitError
from ttft_tui.core.record import Chunk, Kind
from ttft_tui.core.text import well_formed
from ttft_tui.wire.framing import Frame, Inflater
from ttft_tui.wire.protocols import PROTOCOLS
from ttft_tui.wire.reading import Reading
from ttft_tui.wire.think import Relabel, ThinkSplitter

Piece = Chunk | Relabel


class Reply:
    """Never raises: what is wrong with the bytes becomes `reading.error`."""

    def __init__(self, protocol: str, encoding: str = "") -> None:
        self.reading = Reading()
        self.framer = PROTOCOLS[protocol].framer()
        self.streamed = True
        self.cut_short = False
        self.last_text_ns: int | None = None
        self.texts = 0
        self._read = PROTOCOLS[protocol].read
        self._splitter = ThinkSplitter()
        self._half_pair: tuple[Kind, str] | None = None
        self._at_ns = 0
        try:
            self._inflater = Inflater(encoding)
        except ValueError as error:
            self.reading.fail(str(error))

    def feed(self, data: bytes, at_ns: int) -> list[Piece]:
        pieces: list[Piece] = []
        if self.reading.done:
            return pieces
        self._at_ns = at_ns
        try:
            for plain in self._inflater.feed(data):
                for frame in self.framer.feed(plain):
                    pieces += self._frame(frame)
                    if self.reading.done:
                        return pieces
        except ValueError as error:
            self.reading.fail(str(error))
        return pieces

    def close(self, clean: bool = True) -> list[Piece]:
        """Releases what was held back. Only a body that ended cleanly can hold a last, unended frame."""
        pieces: list[Piece] = []
        self.cut_short = self.framer.cut_short
        try:
            for frame in self.framer.close() if clean and not self.reading.done else ():
                pieces += self._frame(frame)
        except ValueError as error:
            self.reading.fail(str(error))
        return [*pieces, *self._release_half_pair(), *self._splitter.flush()]

    def _frame(self, frame: Frame) -> list[Piece]:
        reading, data = self.reading, frame.data.strip()
        if data == b"[DONE]":
            reading.finished = reading.done = True
            return []
        if not data.startswith((b"{", b"[")):  # a keep-alive in words, or an error in words
            if frame.event == b"error":
                reading.fail(data.decode("utf-8", "replace"))
            return []
        try:
            value = jsontext.loads(data)
        except LimitError:
            raise
        except ValueError:
            raise ValueError("the server sent an event that is not valid JSON") from None
        for item in jsontext.as_objects(value if isinstance(value, list) else [value]):
            self._read(item, reading)
        if frame.event == b"error":
            reading.fail(value)
        if frame.bare and reading.pieces:
            self.streamed = self.cut_short = False
        pieces = [piece for kind, text in reading.pieces for piece in self._text(kind, text)]
        reading.pieces.clear()
        return pieces

    def _text(self, kind: Kind, text: str) -> list[Piece]:
        self.last_text_ns = self._at_ns
        self.texts += 1
        pieces: list[Piece] = []
        if self._half_pair and self._half_pair[0] == kind:
            text, self._half_pair = self._half_pair[1] + text, None
        elif self._half_pair:
            pieces += self._release_half_pair()
        if "\ud800" <= text[-1] <= "\udbff":
            text, self._half_pair = text[:-1], (kind, text[-1])
        return pieces + self._split(kind, well_formed(text), self._at_ns) if text else pieces

    def _release_half_pair(self) -> list[Piece]:
        held, self._half_pair = self._half_pair, None
        return self._split(held[0], "\ufffd", self.last_text_ns or 0) if held else []

    def _split(self, kind: Kind, text: str, at_ns: int) -> list[Piece]:
        if kind == "answer":
            return self._splitter.feed(at_ns, text)
        return [*self._splitter.settle(), Chunk(at_ns, kind, text, len(text))]
