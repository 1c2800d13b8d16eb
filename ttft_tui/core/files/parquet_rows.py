"""Someone else's Parquet file, as rows like those of JSON."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import Row

# "PAR1" alone could begin a line of text. A header of a page or of the file follows it, and begins with 0x15.
_START = b"PAR1\x15"
_END = b"\0PAR1"


def is_parquet(data: bytes) -> bool:
    return data.startswith(_START) or data.endswith(_END)


def _without_nulls(value: Any) -> Any:
    """Every object of a column has every field, so a null stands for one that was never there."""
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return value


def parquet_rows(data: bytes, path: Path) -> Iterator[Row]:
    """Numbered from 1. Bytes, dates and other values that JSON lacks become text."""
    import polars as pl  # slow to load

    try:
        table = pl.read_parquet(io.BytesIO(data))
        for number, row in enumerate(table.iter_rows(named=True), 1):
            yield number, _without_nulls(msgspec.to_builtins(row, enc_hook=str))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, OverflowError):
        raise UsageError(f"{path} is a Parquet file that is cut short or damaged. Copy or download it again.") from None
