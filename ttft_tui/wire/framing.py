"""Bytes to frames, for server-sent events and for a JSON object per line.

Lines are split as bytes, so a read may end inside a character and U+2028 ends no line.
"""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from ttft_tui.core import limits

BOM = b"\xef\xbb\xbf"


class Frame(NamedTuple):
    """`bare` data came outside any event: a reply that was not streamed, or an error."""

    data: bytes
    event: bytes = b""
    bare: bool = False


def _check_size(size: int) -> None:
    if size > limits.EVENT_BYTES:
        raise limits.LimitError(f"an event is over the limit of {limits.EVENT_BYTES // limits.MIB} MiB")


class Lines:
    """A frame per line. `seen` counts all that the server sent as a unit, with or without data."""

    def __init__(self) -> None:
        self.seen = 0
        self._partial = bytearray()
        self._after_cr = False
        self._first = True

    def _split(self, data: bytes) -> list[bytes]:
        if not data:
            return []
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = data.endswith(b"\r")
        lines = data.splitlines()
        tail = lines.pop() if lines and not data.endswith((b"\n", b"\r")) else b""
        if lines and self._partial:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
            _check_size(len(lines[0]))
        if lines and self._first:
            lines[0], self._first = lines[0].removeprefix(BOM), False
        self._partial += tail
        _check_size(len(self._partial))
        return lines

    def feed(self, data: bytes) -> list[Frame]:
        frames = [Frame(line) for line in self._split(data) if line.strip()]
        self.seen += len(frames)
        return frames

    @property
    def cut_short(self) -> bool:
        """Whether the bytes so far stop in the middle of a frame."""
        return bool(self._partial.strip()) and not self._partial.rstrip().endswith((b"}", b"[DONE]"))

    def close(self) -> list[Frame]:
        return [] if self.cut_short else self.feed(b"\n")


class Events(Lines):
    """Server-sent events. Lines that start like JSON and belong to no event are gathered as bare."""

    def __init__(self) -> None:
        super().__init__()
        self._data = bytearray()
        self._bare = bytearray()
        self._event = b""

    def feed(self, data: bytes) -> list[Frame]:
        frames = []
        for line in self._split(data):
            name, _, value = line.partition(b":")
            if not line:
                self.seen += 1
                if self._data:
                    frames.append(Frame(bytes(self._data[:-1]), self._event))
                    self._data.clear()
                self._event = b""
            elif name == b"data":
                self._bare.clear()
                self._data += value.removeprefix(b" ") + b"\n"
                _check_size(len(self._data))
            elif name == b"event":
                self._event = value.strip()
            elif name and (self._bare or line.lstrip().startswith((b"{", b"["))):
                self._bare += line
                _check_size(len(self._bare))
        return frames

    def close(self) -> list[Frame]:
        """An event with no closing blank line is dropped, as the standard says."""
        self.feed(b"\n" if self._partial else b"")
        return [Frame(bytes(self._bare), bare=True)] if self._bare else []


class Inflater:
    """Undoes the content encoding in small steps, so that a bomb is refused before it fills memory."""

    STEP = 1 << 16

    def __init__(self, encoding: str) -> None:
        encoding = encoding.strip().lower()
        if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
            raise ValueError(f"the reply is encoded as '{encoding}'; accept only gzip")
        self._zlib = None if encoding in ("", "identity") else self._fresh()
        self._size = 0

    @staticmethod
    def _fresh() -> "zlib._Decompress":
        return zlib.decompressobj(zlib.MAX_WBITS | 32)  # takes a gzip or a zlib header

    def feed(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._zlib is None:
                plain, data = data, b""
            else:
                try:
                    plain = self._zlib.decompress(data, self.STEP)
                except zlib.error as error:
                    raise ValueError(f"the reply's compression is broken ({error})") from None
                data = self._zlib.unconsumed_tail
                if self._zlib.eof:  # some gateways compress each event as a stream of its own
                    data, self._zlib = self._zlib.unused_data, self._fresh()
            self._size += len(plain)
            if self._size > limits.REPLY_BYTES:
                most = limits.REPLY_BYTES // limits.MIB
                raise limits.LimitError(f"the reply is over the limit of {most} MiB after decompression")
            yield plain
            if not data and (self._zlib is None or len(plain) < self.STEP):
                return
