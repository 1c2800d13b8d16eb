"""Undoes a body's content encoding in small steps, so that a bomb is refused before it fills memory."""

import zlib
from collections.abc import Iterable, Iterator

from ttft_tui.core.limits import MIB, REPLY_BYTES, LimitError

STEP_BYTES = 1 << 16
PLAIN = ("", "identity")
COMPRESSED = ("gzip", "x-gzip", "deflate")
GZIP_OR_ZLIB_HEADER = zlib.MAX_WBITS | 32


def can_inflate(encoding: str) -> bool:
    """The encoding is in lower case."""
    return encoding in (*PLAIN, *COMPRESSED)


class Inflater:
    """Raises ValueError."""

    def __init__(self, encoding: str) -> None:
        encoding = encoding.strip().lower()
        if not can_inflate(encoding):
            raise ValueError(f"the reply is encoded as '{encoding}'; accept only gzip")
        self.compressed = encoding in COMPRESSED
        self._zlib = zlib.decompressobj(GZIP_OR_ZLIB_HEADER) if self.compressed else None
        self._size = 0

    def feed(self, data: bytes) -> Iterable[bytes]:
        if self._zlib:
            return self._inflate(self._zlib, data)
        self.count(data)
        return (data,)

    def _inflate(self, stream: "zlib._Decompress", data: bytes) -> Iterator[bytes]:
        more_inside = True
        while data or more_inside:
            try:
                plain = stream.decompress(data, STEP_BYTES)
            except zlib.error as error:
                raise ValueError(f"the reply's compression is broken ({error})") from None
            data = stream.unconsumed_tail
            if stream.eof:  # some gateways compress each event as a stream of its own
                data = stream.unused_data
                stream = zlib.decompressobj(GZIP_OR_ZLIB_HEADER)
                self._zlib = stream
            more_inside = len(plain) == STEP_BYTES
            self.count(plain)
            yield plain

    def count(self, plain: bytes) -> None:
        """Adds these bytes to the size of the body, which has a limit."""
        self._size += len(plain)
        if self._size > REPLY_BYTES:
            raise LimitError(f"the reply is over the limit of {REPLY_BYTES // MIB} MiB after decompression")
