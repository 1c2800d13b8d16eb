"""A fault of our own, in one line. A traceback could show a key."""

import traceback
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
