"""Our helper processes. Each exits when its stdin closes, so none outlives its parent, even on `kill -9`."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO, BinaryIO

if sys.platform != "win32":
    import resource

_STDIN = 0
# Enough for the last line of a traceback, however much was written before it.
_LAST_WORDS_BYTES = 4000
# Room for the most streams that we allow, several times over.
_OPEN_FILES = 8192
# What the engine needs besides its streams: pipes, selectors, the journal and DNS look-ups.
SPARE_FILES = 24
# How long a helper gets to exit by itself.
PATIENCE_S = 1.2


def _add_checkout_to_path(environment: dict[str, str]) -> None:
    """When we run from a checkout, a helper must import that same copy of the package."""
    home = Path(__file__).parents[2]
    is_installed = home.name in ("site-packages", "dist-packages")
    if is_installed:
        return
    paths = [str(home)]
    if inherited := environment.get("PYTHONPATH"):
        paths.append(inherited)
    environment["PYTHONPATH"] = os.pathsep.join(paths)


def spawn(
    module: str,
    *arguments: str,
    stderr: IO[bytes] | int | None,
    stdout: int | None = subprocess.PIPE,
    env: Mapping[str, str] | None = None,
) -> "subprocess.Popen[bytes]":
    """`-P` keeps the working directory off the import path: a stray `json.py` there must not run."""
    environment = dict(os.environ if env is None else env)
    _add_checkout_to_path(environment)
    # In a group of its own, so that Ctrl-C reaches only the parent, which then ends it in order.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        env=environment,
        start_new_session=sys.platform != "win32",
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def end(process: "subprocess.Popen[bytes]", patience_s: float = PATIENCE_S) -> None:
    """Asks the helper to exit, and kills it if it does not."""
    if process.stdin:
        with contextlib.suppress(OSError):
            process.stdin.close()
    try:
        process.wait(patience_s)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def take_stdin() -> BinaryIO:
    """Moves the parent's pipe to where only its caller can reach it, and leaves an empty stdin.

    On Windows, whatever looks at stdin waits for a read that is under way. Loading numpy does, and would hang.
    """
    pipe = os.fdopen(os.dup(_STDIN), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), _STDIN)
    return pipe


def exit_with_parent() -> None:
    pipe = take_stdin()

    def wait_for_stdin_to_close() -> None:
        while pipe.readline():
            pass
        os._exit(0)

    threading.Thread(target=wait_for_stdin_to_close, daemon=True).start()


def last_words(stderr: IO[bytes]) -> str:
    """The last line that a helper wrote to its error file."""
    size = stderr.seek(0, os.SEEK_END)
    stderr.seek(max(0, size - _LAST_WORDS_BYTES))
    lines = stderr.read().decode("utf-8", "replace").strip().splitlines()
    return lines[-1].strip() if lines else ""


def raise_file_limit(wanted: int = _OPEN_FILES) -> int:
    """A stream is a socket, and the usual limit is 256 or 1,024. Returns the limit, which may fall short."""
    allowed = sys.maxsize
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft != resource.RLIM_INFINITY:
            allowed = soft
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        if allowed < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                allowed = wanted
    return allowed
