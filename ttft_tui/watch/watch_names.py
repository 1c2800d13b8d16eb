"""Which folder a watch records to."""

import hashlib
from pathlib import Path

from ttft_tui.config import paths
from ttft_tui.core.errors import FileError
from ttft_tui.planning.setup import Setup
from ttft_tui.recording import names, placing
from ttft_tui.watch.monitor import fingerprint

# Enough of a digest to tell one user's watches apart.
NAME_DIGITS = 6


def _default_name(setup: Setup) -> str:
    """The same targets and tags give the same name, so that a restart finds what it had learned."""
    tags = sorted(setup.tags.items())
    marks = sorted(fingerprint(endpoint.target, endpoint.target.label, tags) for endpoint in setup.endpoints)
    digest = hashlib.sha256(" ".join(marks).encode()).hexdigest()
    kind = "watch-simulated" if setup.simulated else "watch"
    return f"{kind}-{digest[:NAME_DIGITS]}"


def folder_for(setup: Setup, out: Path | None = None, name: str | None = None) -> Path:
    placing.check_one_place(out, name)
    if out:
        folder = out
        name_is_taken = False
    else:
        name = names.check_name(name or _default_name(setup))
        folder = paths.library() / name
        paths.library().mkdir(parents=True, exist_ok=True)
        name_is_taken = names.exists(folder.with_name(name + names.SUFFIX))
    if name_is_taken or _holds_another_recording(folder):
        raise FileError(f"{folder} holds another recording, and a watch needs a folder of its own. Choose another.")
    return folder


def _holds_another_recording(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file()
    made_by_a_watch = (path / names.WATCH_LOCK).exists()
    return not made_by_a_watch and bool(names.files_in(path))
