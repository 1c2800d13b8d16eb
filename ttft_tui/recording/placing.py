"""Where a new recording goes."""

import time
from pathlib import Path

from ttft_tui.config import grammar, paths
from ttft_tui.core.errors import FileError, UsageError, file_error
from ttft_tui.core.files import disk
from ttft_tui.recording import journal
from ttft_tui.recording.names import SUFFIX, check_name, own


def _reserve(stem: str) -> Path:
    """A free name, held by an empty journal so that two runs in one second do not both take it."""
    taken = set(own())
    while True:
        path = paths.library() / ((name := grammar.unique(stem, taken)) + SUFFIX)
        try:
            journal.beside(path).touch(exist_ok=False)
        except FileExistsError:
            taken.add(name)
        else:
            return path


def check_one_place(out: Path | None, name: str | None) -> None:
    if out and name:
        raise UsageError("--name puts the recording in the library and --out elsewhere. Give one of them.")


def destination(out: Path | None, name: str | None, force: bool, kind: str = "") -> Path:
    check_one_place(out, name)
    if out is None:
        try:
            paths.library().mkdir(parents=True, exist_ok=True)
            if not name:
                return _reserve("-".join(filter(None, [time.strftime("%Y-%m-%d-%H%M%S"), kind])))
        except OSError as error:
            raise file_error("write to", paths.library(), error) from None
        out = paths.library() / (check_name(name) + SUFFIX)
    elif out.suffix.lower() in (".csv", ".json", ".md", ".html", journal.SUFFIX):
        raise UsageError(f"A recording is Parquet: name it {out.stem}{SUFFIX}, then use `ttft-tui export`.")
    if out.name and journal.beside(out).exists():
        from ttft_tui.recording.store import seal  # it loads polars

        if not seal(out):
            raise FileError(f"{out} is being recorded by another run. Choose another name.")
    disk.check_free(out, force)
    return out
