"""Renaming and deleting recordings."""

import shutil
from pathlib import Path

from ttft_tui.browsing.item import Item
from ttft_tui.core.errors import FileError, file_error
from ttft_tui.recording import journal, names


def _is_in_use(item: Item) -> bool:
    """The files are asked, as the item may be unread, or older than a watch's latest start."""
    if not item.path.is_dir():
        return journal.is_being_written(journal.beside(item.path))
    locks = [item.path / names.WATCH_LOCK, *map(journal.beside, names.files_in(item.path))]
    return any(map(journal.is_being_written, locks))


def check_changeable(item: Item) -> None:
    if item.shipped:
        raise FileError(f"'{item.name}' ships with ttft-tui and cannot be changed.")
    if _is_in_use(item):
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
