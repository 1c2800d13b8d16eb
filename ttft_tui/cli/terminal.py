"""The process's own terminal: messages, signals and output."""

import contextlib
import io
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import one_line, printable

if TYPE_CHECKING:
    from rich.console import Console

STDOUT = 1
STDERR = 2
WIDTH_WITHOUT_TERMINAL = 160
# Windows has no SIGHUP.
SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
# As shells report them: 128 and the signal's number. A closed terminal counts as Ctrl-C.
EXIT_INTERRUPTED = 130
EXIT_TERMINATED = 143
# Noted at the start, as a terminal that has closed no longer looks like one.
_TERMINALS: list[int] = []


class Interrupted(BaseException):
    def __init__(self, exit_code: int) -> None:
        self.exit_code = exit_code


def _interrupt(exit_code: int) -> None:
    raise Interrupted(exit_code)


def discard_output(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _on_signals(react: Callable[[int], object]) -> dict[int, Any]:
    """Has `react` called with each signal's exit code. Returns the handlers that were there before."""

    def handler(number: int, _: object) -> None:
        terminal_closed = number == getattr(signal, "SIGHUP", None)
        if terminal_closed:
            for descriptor in _TERMINALS:
                discard_output(descriptor)  # writing to it would fail
        react(EXIT_TERMINATED if number == signal.SIGTERM else EXIT_INTERRUPTED)

    before = {}
    for number in SIGNALS:
        # A signal that was ignored when we started, as under nohup, stays ignored.
        stays_ignored = number != signal.SIGINT and signal.getsignal(number) == signal.SIG_IGN
        if not stays_ignored:
            before[number] = signal.signal(number, handler)
    return before


def prepare() -> None:
    if sys.stdout is None:
        raise UsageError("Standard output is closed. To drop the output, send it to /dev/null instead.")
    for name in ("COLUMNS", "LINES"):
        is_blank_or_zero = not os.environ.get(name, "").strip("0")
        if is_blank_or_zero:  # some shells and CI runners say 0 for "unknown"
            os.environ.pop(name, None)
    _TERMINALS.clear()
    _TERMINALS.extend(descriptor for descriptor in (STDOUT, STDERR) if os.isatty(descriptor))
    _on_signals(_interrupt)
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

    before = _on_signals(note)
    try:
        yield codes
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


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
    has_own_width = stream.isatty() or "COLUMNS" in os.environ
    width = None if has_own_width else WIDTH_WITHOUT_TERMINAL
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def deliver(pieces: Iterable[bytes], out: Path | None, binary: bool = False) -> None:
    """To a file or to stdout. A terminal gets escape codes as visible text, and no binary."""
    if out:
        disk.save(out, pieces)
        say(f"Wrote {out}")
    elif not sys.stdout.isatty():
        sys.stdout.buffer.writelines(pieces)
    elif binary:
        raise UsageError("That format is not text. Name a file with -o.")
    else:
        sys.stdout.writelines(printable(piece.decode()) for piece in pieces)


def hide_from_process_list(secrets: list[str]) -> None:
    """A key typed into a URL or a header would show in `ps` for as long as we run."""
    line = " ".join(sys.argv[1:])
    hidden = scrub(line, secrets)
    if hidden != line:
        # Importing it changes the process on macOS, so only a run that needs it does.
        from setproctitle import setproctitle

        setproctitle(f"ttft-tui {hidden}")
