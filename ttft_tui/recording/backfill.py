"""What older recordings lack, and can be worked out: the first sentence from the text, and each arrival's rate."""

import polars as pl

from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record
from ttft_tui.figures import sentences

COLUMN = "first_sentence_ns"


def fill_record(record: Record, settings: Settings) -> None:
    if record.rate is None and record.late_ns is not None:
        record.rate = settings.rate
    if settings.keep_text and not record.sentence_timed:
        record.first_sentence_ns = sentences.first_of_reply(record)
        record.sentence_timed = True


def with_rate(rows: pl.LazyFrame, rate: float) -> pl.LazyFrame:
    """Warm-ups and typed prompts were no arrivals."""
    return rows.with_columns(rate=pl.when(pl.col("late_ns").is_not_null()).then(rate))


def filled_rows(rows: pl.LazyFrame) -> pl.LazyFrame:
    """The chunks are read only when the figure is asked for."""
    chunk = pl.element().struct
    is_answer = chunk.field("kind") == "answer"
    replies = pl.struct(
        texts=pl.col("chunks").list.eval(chunk.field("text").fill_null("").filter(is_answer)),
        times_ns=pl.col("chunks").list.eval(chunk.field("at_ns").filter(is_answer)),
        ended_well_ns=pl.when(pl.col("status") == "ok").then(pl.col("end_ns")),
    )
    timed = replies.map_batches(_first_sentences, return_dtype=pl.Int64, is_elementwise=True)
    return rows.with_columns(timed.alias(COLUMN), sentence_timed=True)


def _first_sentences(replies: pl.Series) -> pl.Series:
    found = []
    for texts, times_ns, ended_well_ns in replies.struct.unnest().iter_rows():
        found.append(sentences.first_ns(texts, times_ns, ended_well_ns) if texts else None)
    return pl.Series(found, dtype=pl.Int64)
