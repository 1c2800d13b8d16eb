"""Where a new recording goes."""

import re
import time
from pathlib import Path

from ttft_tui.config import grammar, paths
from ttft_tui.core.errors import FileError, UsageError, file_error
from ttft_tui.core.files import disk
from ttft_tui.recording import journal
from ttft_tui.recording.names import SUFFIX, check_name, own

# A user who gives one of these means an export, or would hide the recording as a journal.
WRONG_SUFFIXES = (".csv", ".json", ".md", ".html", journal.SUFFIX)
# How a default name starts, where more follows.
DATED = re.compile(r"\d{4}-\d\d-\d\d-\d{6}-(?=\D)")


def _reserve(stem: str) -> Path:
    """A free name, held by an empty journal so that two runs in one second do not both take it."""
    taken = set(own())
    while True:
        name = grammar.unique(stem, taken)
        path = paths.library() / (name + SUFFIX)
        try:
            journal.beside(path).touch(disk.OWNER_ONLY, exist_ok=False)
        except FileExistsError:
            taken.add(name)
        else:
            return path


def check_one_place(out: Path | None, name: str | None) -> None:
    if out and name:
        raise UsageError("--name puts the recording in the library and --out elsewhere. Give one of them.")


def _dated_name(kind: str) -> str:
    now = time.strftime("%Y-%m-%d-%H%M%S")
    return f"{now}-{kind}" if kind else now


def _seal_earlier_run(path: Path, force: bool) -> None:
    """The new run needs the journal's name, so an earlier run's journal becomes the recording that it will replace."""
    from ttft_tui.recording.store import seal  # it loads polars

    try:
        sealed = seal(path)
    except journal.PartlyRead:
        disk.check_free(journal.beside(path), force)
        sealed = seal(path, drop_unread=True)
    if not sealed:
        raise FileError(f"{path} is being recorded by another run. Choose another name.")


def destination(out: Path | None, name: str | None, force: bool, kind: str = "") -> Path:
    """With neither a path nor a name, the recording is named after the time and `kind`, which says what was run."""
    check_one_place(out, name)
    if out is None:
        try:
            paths.library().mkdir(parents=True, exist_ok=True)
            if not name:
                return _reserve(_dated_name(kind))
        except OSError as error:
            raise file_error("write to", paths.library(), error) from None
        out = paths.library() / (check_name(name) + SUFFIX)
    elif out.suffix.lower() in WRONG_SUFFIXES:
        raise UsageError(f"A recording is Parquet: name it {out.stem}{SUFFIX}, then use `ttft-tui export`.")
    if out.name and journal.beside(out).exists():
        _seal_earlier_run(out, force)
    disk.check_free(out, force)
    return out
