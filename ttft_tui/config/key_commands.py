"""Reading and running a `key_command`. No message here repeats its arguments, or anything that it printed."""

import atexit
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TypeGuard

from ttft_tui.config import key_output
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.disk import typed_path
from ttft_tui.core.issued_key import IssuedKey, KeyCommand, KeyCommandError

STDIN = 0
STDERR = 2
# A person may have to type a password on the terminal. Without one, nobody is waited for.
PATIENCE_ON_TERMINAL_S = 120
PATIENCE_S = 30
# Several times the longest token that servers take in a header.
MOST_BYTES = 1 << 16
# An agent that the command leaves running may hold its output open for ever.
LAST_OUTPUT_WAIT_S = 1
SHELL_OPERATORS = {"|", "||", "&", "&&", ";", "<", ">", "2>", "2>&1", "2>/dev/null"}
EXAMPLE = '["gcloud", "auth", "print-access-token"]'

_running: "set[subprocess.Popen[bytes]]" = set()
_known: dict[KeyCommand, IssuedKey] = {}
_turns: defaultdict[KeyCommand, threading.Lock] = defaultdict(threading.Lock)


def _split(line: str, where: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""  # a backslash is part of a path there
    try:
        words = list(lexer)
    except ValueError:
        raise UsageError(f"{where} has a quote that is not closed. Write it as a list, like {EXAMPLE}.") from None
    if SHELL_OPERATORS.intersection(words):
        raise UsageError(f"{where} runs with no shell, so it cannot pipe or redirect. Put that in a script.")
    return words


def _is_a_command(words: object) -> TypeGuard[list[str]]:
    if not isinstance(words, list) or not words:
        return False
    all_are_text = all(isinstance(word, str) and "\0" not in word for word in words)
    return all_are_text and bool(words[0].strip())


def parse(written: object, file: Path, where: str) -> KeyCommand:
    """`written` is a list of words, or a line to be split into them."""
    words = _split(written, where) if isinstance(written, str) else written
    if not _is_a_command(words):
        raise UsageError(f"{where} must be a program and its arguments. Write it like {EXAMPLE}.")
    expanded = tuple(str(typed_path(word)) if word.startswith("~/") else word for word in words)
    return KeyCommand(expanded, folder=str(file.parent.absolute()))


def _error(command: KeyCommand, problem: str) -> KeyCommandError:
    return KeyCommandError(f"key_command ({command.program}) {problem}")


def _find(command: KeyCommand) -> str:
    program = command.words[0]
    is_path = "/" in program or os.sep in program
    found = shutil.which(str(Path(command.folder, program)) if is_path else program)
    # Windows looks in the working directory first, where a cloned repository may have put a namesake.
    if found is None or not Path(found).is_absolute():
        raise _error(command, "was not found, or may not be run. Install it, or give its full path.")
    return found


def _start(command: KeyCommand, environment: Mapping[str, str], on_terminal: bool) -> "subprocess.Popen[bytes]":
    try:
        return subprocess.Popen(
            [_find(command), *command.words[1:]],
            bufsize=0,
            stdin=None if on_terminal and os.isatty(STDIN) else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if on_terminal else subprocess.DEVNULL,
            cwd=command.folder,
            env=environment,
            start_new_session=not on_terminal,  # so that it cannot open the terminal by itself either
        )
    except OSError as error:
        raise _error(command, f"cannot be started ({error.strerror}). Check that it runs by itself.") from None


def _gather(process: "subprocess.Popen[bytes]", printed: bytearray) -> None:
    assert process.stdout
    with process.stdout as output:
        while len(printed) <= MOST_BYTES and (data := output.read(MOST_BYTES)):
            printed += data


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """With all that it has started, if it has a session of its own."""
    if process.poll() is not None:
        return
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


@atexit.register
def kill_running() -> None:
    """A command that hangs must not outlive us."""
    for process in list(_running):
        _kill(process)


def run(command: KeyCommand, environment: Mapping[str, str], on_terminal: bool = False) -> IssuedKey:
    """Blocks until the command has ended. Raises KeyCommandError."""
    patience_s = PATIENCE_ON_TERMINAL_S if on_terminal else PATIENCE_S
    printed = bytearray()
    process = _start(command, environment, on_terminal)
    _running.add(process)
    try:
        reader = threading.Thread(target=_gather, args=[process, printed], daemon=True)
        reader.start()
        code = process.wait(patience_s)
    except subprocess.TimeoutExpired:
        raise _error(command, f"did not end in {patience_s} s. Run it yourself: it may want you to sign in.") from None
    finally:
        _kill(process)
        _running.discard(process)
    reader.join(LAST_OUTPUT_WAIT_S)
    if len(printed) > MOST_BYTES:
        raise _error(command, "printed far more than a key. Make it print only the key.")
    if code != 0:
        raise _error(command, f"failed with exit code {code}. Run it yourself to see why: it may want you to sign in.")
    try:
        return key_output.read(bytes(printed), time.time_ns())
    except key_output.NoKey as instead:
        raise _error(command, f"printed {instead}. Make it print only the key.") from None


def known_key(command: KeyCommand) -> IssuedKey:
    """Runs the command once for all that ask. Whoever sends the key sees to it that it is still good.

    Only the main thread lends it the terminal: the app, which draws there, asks from other threads.
    """
    with _turns[command]:
        if command not in _known:
            on_terminal = threading.current_thread() is threading.main_thread() and os.isatty(STDERR)
            _known[command] = run(command, os.environ, on_terminal)
        return _known[command]


def forget(command: KeyCommand) -> None:
    _known.pop(command, None)
