"""Opening recordings by name."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ttft_tui.core.errors import FileError
from ttft_tui.recording import journal, names
from ttft_tui.recording.store import Stored, open_path


def open_parts(path: Path) -> list[Stored]:
    if not path.is_dir():
        return [open_path(path)]
    parts = [open_path(part) for part in names.files_in(path)]
    if not parts:
        raise FileError(f"The folder {path} holds no recording. See `ttft-tui list`.")
    for part in parts:
        if part.path.stem.startswith(journal.PART_PREFIX):
            part.name = path.resolve().name
    return parts


def open_all(references: Iterable[str]) -> list[Stored]:
    """Recordings from different folders that share a name are told apart by the folder's."""
    paths = {path.resolve(): path for path in map(names.find, references)}
    recordings = {resolved: open_parts(path) for resolved, path in paths.items()}
    uses = Counter(parts[0].name for parts in recordings.values())
    for resolved, parts in recordings.items():
        if uses[parts[0].name] > 1:
            for part in parts:
                part.name = f"{resolved.parent.name}/{part.name}"
    return [part for parts in recordings.values() for part in parts]
