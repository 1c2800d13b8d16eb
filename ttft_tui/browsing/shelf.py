"""The library's items: listed at once, and then read as far as someone needs them."""

import contextlib
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ttft_tui.browsing import cache
from ttft_tui.browsing.gist import Depth, Gist
from ttft_tui.browsing.item import Item
from ttft_tui.config import paths
from ttft_tui.core.errors import FileError
from ttft_tui.core.files import drafts
from ttft_tui.recording import names


def _files_of(path: Path) -> tuple[Path, ...]:
    return tuple(names.files_in(path)) if path.is_dir() else (path,)


class Shelf:
    """The files say what exists, and the cache only saves reading them again. Any thread may call it."""

    def __init__(self) -> None:
        self._entries: dict[str, cache.Entry] | None = None
        self._unsaved = False
        self._lock = threading.Lock()

    @property
    def _known(self) -> dict[str, cache.Entry]:
        with self._lock:
            if self._entries is None:
                self._entries = cache.load()
            return self._entries

    def scan(self) -> list[Item]:
        """Opens no recording, and loads no polars."""
        own = names.own()
        items = [self._item(name, path, shipped=False) for name, path in own.items()]
        items += [self._item(name, path, shipped=True) for name, path in names.shipped().items() if name not in own]
        self._forget_all_but(items)
        return items

    def _item(self, name: str, path: Path, shipped: bool) -> Item:
        files = _files_of(path)
        stamps = [cache.stamp_of(file) for file in files]
        gists = [self._cached(file, stamp) for file, stamp in zip(files, stamps, strict=True)]
        known = tuple(gist for gist in gists if gist)
        if files and len(known) == len(files):
            return Item(name, path, shipped, files, modified_at=0, gists=known)
        modified_at = time.time_ns()
        with contextlib.suppress(OSError):  # it was sealed or deleted just now
            modified_at = names.modified_at(path)
        return Item(name, path, shipped, files, modified_at)

    def _cached(self, file: Path, stamp: cache.Stamp | None) -> Gist | None:
        entry = self._known.get(cache.key_of(file))
        return entry.gist if entry and entry.stamp == stamp else None

    def _forget_all_but(self, items: list[Item]) -> None:
        """What was deleted leaves nothing behind in the cache."""
        known = self._known
        listed = {cache.key_of(file) for item in items for file in item.files}
        for key in known.copy().keys() - listed:
            known.pop(key, None)
            self._unsaved = True

    def _gist(self, file: Path, depth: Depth) -> Gist:
        from ttft_tui.browsing import reading  # loads polars

        stamp = cache.stamp_of(file)  # taken first, so that a change during the reading shows next time
        gist = self._cached(file, stamp)
        if gist and gist.depth >= depth:
            return gist
        gist = reading.read(file, depth)
        if stamp:
            self._known[cache.key_of(file)] = cache.Entry(stamp, gist)
            self._unsaved = True
        return gist

    def read(self, item: Item, depth: Depth) -> Item:
        """The same item, to this depth at least."""
        if item.depth >= depth:
            return item
        try:
            gists = tuple(self._gist(file, depth) for file in item.files)
        except FileError as error:
            return replace(item, gists=(), problem=str(error).removeprefix(f"{item.path} ").removeprefix("is "))
        return replace(item, gists=gists, problem=None if gists else "a folder with no recording left in it")

    def read_for(self, seconds: float, wanted: Iterable[tuple[Item, Depth]]) -> list[Item]:
        """As many as there is time for, in this order, and at least one."""
        deadline = time.monotonic() + seconds
        done: dict[Path, Item] = {}
        for item, depth in wanted:
            done[item.path] = self.read(done.get(item.path, item), depth)
            if time.monotonic() >= deadline:
                break
        return list(done.values())

    def save(self) -> None:
        if self._unsaved:
            self._unsaved = False
            cache.save(self._known.copy())


def tidy(items: list[Item]) -> None:
    """Removes what killed processes left in the library."""
    folders = {file.parent for item in items if not item.shipped for file in item.files}
    for folder in folders | {paths.library(), paths.data_dir()}:
        drafts.sweep(folder)


def items(depth: Depth = Depth.COUNTED) -> list[Item]:
    """Every item at once, in no order."""
    shelf = Shelf()
    try:
        found = [shelf.read(item, depth) for item in shelf.scan()]
    finally:
        shelf.save()
    tidy(found)
    return found
