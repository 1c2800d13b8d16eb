"""A fault of our own, in one line. A traceback could show a key."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import one_line, shorten

CAUSE_CHARS = 300


def cause_of(error: BaseException, secrets: list[str]) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    cause = type(error).__name__
    if words := scrub(str(error), secrets):
        cause += f": {shorten(one_line(words), CAUSE_CHARS)}"
    if frames := traceback.extract_tb(error.__traceback__):
        cause += f", at {Path(frames[-1].filename).name}:{frames[-1].lineno}"
    return cause


def exit_code_of(work: Callable[[list[str]], None]) -> int:
    """Does a process's work, and tells of a crash on stderr. The work adds each secret that it learns to the list."""
    secrets: list[str] = []
    try:
        work(secrets)
    except BaseException as error:
        print(cause_of(error, secrets), file=sys.stderr, flush=True)
        return 1
    return 0
