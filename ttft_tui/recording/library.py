"""The library: opening recordings by name, listing, renaming and deleting them."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ttft_tui.core.errors import FileError, file_error
from ttft_tui.recording import journal, names
from ttft_tui.recording.store import Stored, open_path


@dataclass
class Item:
    """A line of the library. One that cannot be opened has a `problem`, and hides no other."""

    name: str
    path: Path
    shipped: bool
    started_at: int = 0
    targets: list[str] = field(default_factory=list)
    requests: int = 0
    notes: list[str] = field(default_factory=list)
    problem: str | None = None


def open_parts(path: Path) -> list[Stored]:
    if not path.is_dir():
        return [open_path(path)]
    parts = [open_path(part) for part in names.files_in(path)]
    if not parts:
        raise FileError(f"The folder {path} holds no recording. See `ttft-tui list`.")
    for part in parts:
        if part.path.stem.startswith("part-"):
            part.name = path.resolve().name
    return parts


def open_all(references: Iterable[str]) -> list[Stored]:
    """Recordings from different folders that share a name are told apart by the folder's."""
    found = {path.resolve(): path for path in map(names.find, references)}
    groups = [open_parts(path) for path in found.values()]
    taken = [group[0].name for group in groups]
    for path, group in zip(found, groups, strict=True):
        if taken.count(group[0].name) > 1:
            for part in group:
                part.name = f"{path.parent.name}/{part.name}"
    return [part for group in groups for part in group]


def _item(name: str, path: Path, shipped: bool) -> Item:
    item = Item(name, path, shipped)
    try:
        parts = open_parts(path)
        simulated = pl.col("flags").list.contains("simulated").any()
        facts = [part.collect(part.rows.select(pl.len(), simulated)).row(0) for part in parts]
    except FileError as error:
        item.problem = str(error).removeprefix(f"{path} ").removeprefix("is ")
        return item
    info = parts[-1].info
    item.started_at = parts[0].info.started_at
    item.targets = list(dict.fromkeys(target.label for part in parts for target in part.info.targets))
    item.requests = sum(count for count, _ in facts)
    state = "recording" if parts[-1].live else "recovered" if info.ended is None else info.ended
    item.notes = ["simulated"] * any(flag for _, flag in facts) + ["sample"] * shipped
    item.notes += [state.replace("_", " ")] * (state != "finished") + [f"{k}={v}" for k, v in info.tags.items()]
    return item


def items() -> list[Item]:
    """The user's own, newest first, and then the samples."""
    own = names.own()
    mine = sorted((_item(name, path, False) for name, path in own.items()), key=lambda item: -item.started_at)
    return mine + [_item(name, path, True) for name, path in names.shipped().items() if name not in own]


def check_changeable(item: Item) -> None:
    if item.shipped:
        raise FileError(f"'{item.name}' ships with ttft-tui and cannot be changed.")
    if "recording" in item.notes:
        raise FileError(f"'{item.name}' is still being recorded. End that run first.")


def rename(item: Item, name: str) -> None:
    check_changeable(item)
    if (name := names.check_name(name)) in names.own():
        raise FileError(f"There is already a recording '{name}'. Choose another name.")
    try:
        item.path.rename(item.path.with_name(name + names.SUFFIX * item.path.is_file()))
    except OSError as error:
        raise file_error("rename", item.path, error) from None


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
