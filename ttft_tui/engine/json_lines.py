"""What our processes say to each other: a line of JSON for a plan, a command or a batch of events."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import IO, TypeVar

import msgspec

from ttft_tui.core import events
from ttft_tui.core.plan import Command

T = TypeVar("T")


def as_line(message: object) -> bytes:
    return msgspec.json.encode(message) + b"\n"


def send(pipe: IO[bytes] | None, line: bytes) -> None:
    """Never fails. If the other process has gone, whoever reads its output finds that out."""
    assert pipe
    with contextlib.suppress(OSError, ValueError):
        pipe.write(line)
        pipe.flush()


def is_whole(line: bytes) -> bool:
    """A process that is killed may leave half a line."""
    return line.endswith(b"\n")


def read_plan(stdin: IO[bytes], kind: type[T]) -> T | None:
    """None if the parent gave up before it had one."""
    line = stdin.readline()
    return msgspec.json.decode(line, type=kind) if is_whole(line) else None


def commands_in(lines: Iterable[bytes]) -> Iterator[Command]:
    for line in filter(is_whole, lines):
        yield msgspec.json.decode(line, type=Command)


def batches_in(lines: Iterable[bytes]) -> Iterator[list[events.Event]]:
    decoder = msgspec.json.Decoder(list[events.Event])
    for line in filter(is_whole, lines):
        yield decoder.decode(line)
