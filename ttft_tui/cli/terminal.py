"""The process's own terminal: messages, signals and output."""

import contextlib
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ttft_tui.core.errors import UsageError
from ttft_tui.core.text import one_line, printable

if TYPE_CHECKING:
    from rich.console import Console

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
WIDTH_WITHOUT_TERMINAL = 160
# Noted at the start, as a terminal that has closed no longer looks like one.
_TERMINALS: list[int] = []


class Interrupted(BaseException):
    def __init__(self, exit_code: int) -> None:
        self.exit_code = exit_code


def _interrupt(exit_code: int) -> None:
    raise Interrupted(exit_code)


def _handle(react: Callable[[int], object]) -> dict[int, object]:
    def handler(number: int, _: object) -> None:
        if number == getattr(signal, "SIGHUP", None):  # the terminal is gone, and writing to it would fail
            for fd in _TERMINALS:
                os.dup2(os.open(os.devnull, os.O_WRONLY), fd)
        react(143 if number == signal.SIGTERM else 130)

    # A signal that was ignored when we started, as under nohup, stays ignored.
    ours = [number for number in SIGNALS if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN]
    return {number: signal.signal(number, handler) for number in ours}


def prepare() -> None:
    _TERMINALS[:] = filter(os.isatty, (1, 2))
    _handle(_interrupt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


@contextlib.contextmanager
def catching_signals(react: Callable[[int], object] = lambda _: None) -> Iterator[list[int]]:
    """Signals end nothing in here. Their exit codes gather in the list, and `react` hears of each."""
    codes: list[int] = []

    def note(code: int) -> None:
        codes.append(code)
        react(code)

    before = _handle(note)
    try:
        yield codes
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)  # type: ignore[arg-type]


def say(message: str) -> None:
    with contextlib.suppress(OSError):
        print(one_line(message), file=sys.stderr, flush=True)


def complain(problem: object) -> None:
    say(f"ttft-tui: {problem}")


def interactive() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() or "COLUMNS" in os.environ else WIDTH_WITHOUT_TERMINAL
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def deliver(pieces: Iterable[bytes], out: Path | None, binary: bool = False) -> None:
    """To a file or to stdout. A terminal gets escape codes as visible text, and no binary."""
    if out:
        from ttft_tui.core.files.disk import save

        save(out, pieces)
        say(f"Wrote {out}")
    elif not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
    elif binary:
        raise UsageError("That format is not text. Name a file with -o.")
    else:
        sys.stdout.writelines(printable(piece.decode()) for piece in pieces)


def hide_from_process_list(secrets: list[str]) -> None:
    """A key typed into a URL or a header would show in `ps` for as long as we run."""
    from ttft_tui.core.secrets import scrub

    line = " ".join(sys.argv[1:])
    if (hidden := scrub(line, secrets)) != line:
        from setproctitle import setproctitle

        setproctitle(f"ttft-tui {hidden}")
