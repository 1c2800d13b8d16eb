"""What each importer hands over."""

from dataclasses import dataclass, field

import polars as pl

from ttft_tui.core.record import Record
from ttft_tui.core.text import well_formed
from ttft_tui.figures.shortfalls import FINISHED
from ttft_tui.recording import dataframes

TEXT_FIELDS = [name for name, dtype in dataframes.SCHEMA.items() if dtype == pl.String]


@dataclass
class Found:
    """`requests` has some of a recording's columns, with dates in Unix nanoseconds.

    Its `status` and `error` are still in the words of `writer`, the program that the file is from.
    """

    writer: str
    requests: pl.DataFrame
    notices: list[str] = field(default_factory=list)
    ended: str = FINISHED


def as_requests(records: list[Record]) -> pl.DataFrame:
    for record in records:
        for name in TEXT_FIELDS:
            if text := getattr(record, name):
                setattr(record, name, well_formed(text))  # JSON can spell half a surrogate pair
    frame = dataframes.to_frame(records).with_columns(pl.col("started_at").dt.epoch("ns"))
    return frame.select(column for column in frame if column.null_count() < len(frame))


def with_defaults(requests: pl.DataFrame, **defaults: object) -> pl.LazyFrame:
    """With these columns too, where it lacks them."""
    lacking = {name: value for name, value in defaults.items() if name not in requests.columns}
    columns = [pl.lit(value, dataframes.SCHEMA[name]).alias(name) for name, value in lacking.items()]
    return requests.lazy().with_columns(columns)


def unnamed_model(summary: str) -> str:
    return f"The target is named after the file, as {summary} is not beside it to name the model. Or pass --label."
