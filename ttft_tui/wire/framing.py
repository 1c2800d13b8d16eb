"""Bytes to frames, for server-sent events and for a JSON object per line.

Lines are split as bytes, so a read may end inside a character and U+2028 ends no line.
"""

import re

from msgspec import Struct

from ttft_tui.core.limits import EVENT_BYTES, MIB, LimitError

BOM = b"\xef\xbb\xbf"
JSON_STARTS = (b"{", b"[")
CR = ord("\r")
LF = ord("\n")
_LONE_LINE = re.compile(rb"(.*+)\n")
_LONE_EVENT = re.compile(rb"(?:event: (?!error)[\w.]++\r?\n|)data:(.*+)\n\r?\n")


class Frame(Struct, frozen=True, gc=False):
    """`bare` data came outside any event: a reply that was not streamed, or an error."""

    data: bytes
    event: bytes = b""
    bare: bool = False


def _check_size(size: int) -> None:
    if size > EVENT_BYTES:
        raise LimitError(f"an event is over the limit of {EVENT_BYTES // MIB} MiB")


class Lines:
    """A frame per line. `seen` counts all that the server sent as a unit, with or without data."""

    def __init__(self) -> None:
        self.seen = 0
        self._lone = _LONE_LINE
        self._between_frames = False
        self._partial = bytearray()
        self._after_cr = False
        self._at_start = True

    def feed(self, data: bytes) -> list[Frame]:
        frames = [Frame(line) for line in self._split(data) if line.strip()]
        self.seen += len(frames)
        self._between_frames = self._between_lines
        return frames

    def lone_frame(self, data: bytes) -> bytes | None:
        """The frame's data, if these bytes are one whole frame and no more, as they mostly are. It changes nothing."""
        if not self._between_frames or len(data) >= EVENT_BYTES:
            return None
        found = self._lone.fullmatch(data)
        if found is None:
            return None
        line = found[1]
        if CR in line and line.index(CR) < len(line) - 1:
            return None  # a lone CR ends a line too
        return line

    @property
    def cut_short(self) -> bool:
        """Whether the bytes so far stop in the middle of a frame."""
        rest = self._partial.strip()
        return bool(rest) and not rest.endswith((b"}", b"[DONE]"))

    def close(self) -> list[Frame]:
        return [] if self.cut_short else self.feed(b"\n")

    @property
    def _between_lines(self) -> bool:
        return not (self._at_start or self._partial or self._after_cr)

    def _split(self, data: bytes) -> list[bytes]:
        """The lines that these bytes complete. A line ends with LF, CR or both."""
        if not data:
            return []
        last = data[-1]
        if self._after_cr:
            data = data.removeprefix(b"\n")
        self._after_cr = last == CR
        lines = data.splitlines()
        unended = b"" if last in (LF, CR) else lines.pop()
        if lines and (self._partial or self._at_start):
            lines[0] = self._whole_line(lines[0])
        if unended:
            self._partial += unended
            _check_size(len(self._partial))
        return lines

    def _whole_line(self, end: bytes) -> bytes:
        line = bytes(self._partial) + end
        self._partial.clear()
        _check_size(len(line))
        if self._at_start:
            self._at_start = False
            return line.removeprefix(BOM)
        return line


class Events(Lines):
    """Server-sent events. Lines that start like JSON and belong to no event are gathered as bare."""

    def __init__(self) -> None:
        super().__init__()
        self._lone = _LONE_EVENT
        self._data: bytes | bytearray | None = None
        self._event = b""
        self._bare = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        frames = []
        for line in self._split(data):
            if line:
                self._take_field(line)
                continue
            self.seen += 1
            if self._data is not None:
                frames.append(Frame(bytes(self._data), self._event))
                self._data = None
            self._event = b""
        has_begun_one = self._data is not None or self._event or self._bare
        self._between_frames = self._between_lines and not has_begun_one
        return frames

    def close(self) -> list[Frame]:
        """An event with no closing blank line is dropped, as the standard says."""
        if self._partial:
            self.feed(b"\n")
        return [Frame(bytes(self._bare), bare=True)] if self._bare else []

    def _take_field(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        if name == b"data":
            value = value.removeprefix(b" ")
            self._data = value if self._data is None else _continued(self._data, value)
            _check_size(len(self._data) + len(b"\n"))
            if self._bare:
                self._bare.clear()
        elif name == b"event":
            self._event = value.strip()
        elif name == b"error" and value.strip() and not self._bare:  # older llama.cpp
            self._event = name
            self._data = value
        elif name and (self._bare or line.lstrip().startswith(JSON_STARTS)):
            self._bare += line
            _check_size(len(self._bare))


def _continued(data: bytes | bytearray, line: bytes) -> bytearray:
    """Most events have one line, which is never copied. Those with more grow in place."""
    growing = data if isinstance(data, bytearray) else bytearray(data)
    growing += b"\n" + line
    return growing
