"""The requests that a recording holds, put together again from their blocks."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import msgspec
import polars as pl

from ttft_tui.core.errors import FileError
from ttft_tui.core.record import Block
from ttft_tui.wire.blocks import Written, in_ranges, prompt_of


class Requests:
    """Each column is read only when it is needed. A recording from before requests were stored has none."""

    def __init__(self, path: Path, rows: pl.LazyFrame, collect: Callable[[pl.LazyFrame], pl.DataFrame]) -> None:
        self._path = path
        self._rows = rows
        self._collect = collect
        self._checked: set[int] = set()

    @cached_property
    def ranges(self) -> dict[int, str]:
        """The numbers of each request's blocks, by its own number."""
        return dict(self._collect(self._rows.select("request", "blocks").drop_nulls()).iter_rows())

    @cached_property
    def blocks(self) -> dict[int, Block]:
        listed = self._collect(self._rows.select("new_blocks").drop_nulls().explode("new_blocks"))["new_blocks"]
        return {fields["number"]: Block(**fields) for fields in listed.to_list() if None not in fields.values()}

    @cached_property
    def texts(self) -> dict[int, str]:
        with_text = self._rows.select("new_blocks", "new_texts").drop_nulls().explode("new_blocks", "new_texts")
        return dict(self._collect(with_text.select(pl.col("new_blocks").struct["number"], "new_texts")).iter_rows())

    def blocks_of(self, request: int) -> list[Block]:
        try:
            return [self.blocks[number] for number in in_ranges(self.ranges.get(request, ""))]
        except (KeyError, ValueError):
            raise self._damage() from None

    def of(self, request: int) -> list[Written]:
        return [self.written(block) for block in self.blocks_of(request)]

    def written(self, block: Block) -> Written:
        """Its JSON is checked once, so that nothing which shows or sends it has to."""
        text = self.texts.get(block.number)
        if text is not None and block.number not in self._checked:
            try:
                prompt_of([(block.kind, text)])
            except (msgspec.DecodeError, RecursionError):
                raise self._damage() from None
            self._checked.add(block.number)
        return Written(block, text)

    def _damage(self) -> FileError:
        return FileError(f"{self._path} is damaged: a part of a request is lost. Restore it from a copy.")
