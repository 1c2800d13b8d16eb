"""The library: opening recordings by name, listing, renaming and deleting them."""

import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ttft_tui.core.errors import FileError, file_error
from ttft_tui.recording import journal, names
from ttft_tui.recording.store import Stored, open_path


@dataclass
class Item:
    """A line of the library. One that cannot be opened has a `problem`, and hides no other.

    `notes` are only for showing. A `live` recording is still being written.
    """

    name: str
    path: Path
    shipped: bool
    started_at: int = 0
    targets: list[str] = field(default_factory=list)
    requests: int = 0
    notes: list[str] = field(default_factory=list)
    problem: str | None = None
    live: bool = False
    simulated: bool = False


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


def _item(name: str, path: Path, shipped: bool) -> Item:
    item = Item(name, path, shipped)
    simulated = pl.col("flags").list.contains("simulated").any()
    try:
        parts = open_parts(path)
        facts = pl.concat(part.collect(part.rows.select(requests=pl.len(), simulated=simulated)) for part in parts)
    except FileError as error:
        item.problem = str(error).removeprefix(f"{path} ").removeprefix("is ")
        return item
    item.started_at = parts[0].info.started_at
    item.targets = list(dict.fromkeys(target.label for part in parts for target in part.info.targets))
    item.requests = int(facts["requests"].sum())
    item.simulated = facts["simulated"].any()
    item.live = parts[-1].live
    item.notes = _notes(item, parts)
    return item


def _notes(item: Item, parts: list[Stored]) -> list[str]:
    info = parts[-1].info
    notes = []
    if item.simulated:
        notes.append("simulated")
    if item.shipped:
        notes.append("sample")
    if any(part.partly_read for part in parts):
        notes.append("partly read")
    if item.live:
        notes.append("recording")
    elif info.ended is None:
        notes.append("recovered")
    elif info.ended != "finished":
        notes.append(info.ended.replace("_", " "))
    notes += [f"{name}={value}" for name, value in info.tags.items()]
    return notes


def items() -> list[Item]:
    """The user's own, newest first, and then the samples."""
    own = names.own()
    mine = [_item(name, path, shipped=False) for name, path in own.items()]
    mine.sort(key=lambda item: item.started_at, reverse=True)
    samples = [_item(name, path, shipped=True) for name, path in names.shipped().items() if name not in own]
    return mine + samples


def check_changeable(item: Item) -> None:
    if item.shipped:
        raise FileError(f"'{item.name}' ships with ttft-tui and cannot be changed.")
    if item.live:
        raise FileError(f"'{item.name}' is still being recorded. End that run first.")


def rename(item: Item, name: str) -> None:
    check_changeable(item)
    name = names.check_name(name)
    if name in names.own():
        raise FileError(f"There is already a recording '{name}'. Choose another name.")
    try:
        if item.path.is_dir():
            item.path.rename(item.path.with_name(name))
        else:
            _rename_file(item.path, item.path.with_name(name + names.SUFFIX))
    except OSError as error:
        raise file_error("rename", item.path, error) from None


def _rename_file(old: Path, new: Path) -> None:
    """A run that could not be sealed is a journal, perhaps beside the recording that it was to replace."""
    unsealed = journal.beside(old).exists()
    if unsealed:
        journal.beside(old).rename(journal.beside(new))
    if old.exists() or not unsealed:
        old.rename(new)


def delete(item: Item) -> None:
    check_changeable(item)
    try:
        if item.path.is_dir():
            shutil.rmtree(item.path)
        else:
            item.path.unlink(missing_ok=True)
            journal.beside(item.path).unlink(missing_ok=True)
    except OSError as error:
        raise file_error("delete", item.path, error) from None
