"""The file to import. It is decoded as it is read, since its text could take four times the room of its bytes."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ttft_tui.core import jsontext
from ttft_tui.core.errors import TtftError
from ttft_tui.core.files import decoding, disk, rows
from ttft_tui.core.jsontext import Json, as_object

JOINED_LINES = 10_000


class Source:
    """Its rows can be read once. `start` is the first few lines, which show what kind of file it is."""

    def __init__(self, path: Path) -> None:
        self.path = path
        rest = decoding.lines(disk.read_bytes(path), path)
        early = _early_lines(rest)
        self.start = "".join(early)
        self._lines = itertools.chain(early, rest)

    @property
    def is_json(self) -> bool:
        return rows.looks_like_json(self.start)

    def json_rows(self) -> Iterator[rows.Row]:
        if rows.is_one_document(self.start):
            return rows.json_rows(_joined(self._lines), self.path)
        return rows.json_lines(self._lines, self.path)

    def csv_table(self, wanted: list[str], mend: str) -> rows.CsvTable:
        return rows.csv_table(self.start, self._lines, self.path, wanted, mend)


def _early_lines(lines: Iterator[str]) -> list[str]:
    """As many as a header may be among, not counting blank ones."""
    early = []
    filled = 0
    for line in lines:
        early.append(line)
        if line.strip():
            filled += 1
        if filled == rows.TITLE_ROWS:
            break
    return early


def _joined(lines: Iterator[str]) -> str:
    """A part at a time, as a list of all the lines would be several times their size."""
    parts = []
    while part := "".join(itertools.islice(lines, JOINED_LINES)):
        parts.append(part)
    return "".join(parts)


def object_beside(path: Path, name: str) -> Json:
    """A summary that a tool saves beside its requests. They are whole without it, so a bad one reads as empty."""
    if name == path.name:
        return {}
    try:
        return as_object(jsontext.loads(disk.read_text(path.with_name(name))))
    except (TtftError, ValueError):
        return {}


def stem_of(path: Path) -> str:
    """`run` for `run.jsonl` and for `run.jsonl.gz`."""
    return Path(path.name.removesuffix(".gz")).stem
