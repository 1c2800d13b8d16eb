"""The order of imported requests, and the rounds in which targets are compared."""

import polars as pl

CASE = ("length", "prompt_label", "concurrency", "cache")

_STARTED_AT = pl.col("started_at")


def in_order(requests: pl.DataFrame) -> pl.DataFrame:
    """By time. Requests with no date come first, in the order of the file."""
    started_at = _STARTED_AT.fill_null(0) if "started_at" in requests.columns else pl.lit(0, pl.Int64)
    dated = requests.with_columns(started_at=started_at)
    if dated["started_at"].is_sorted():
        return dated
    return dated.sort("started_at", maintain_order=True)


def rounds(requests: pl.DataFrame) -> pl.Series:
    """Makes a round of each target's first request in a case, another of their second, and so on. A warm-up's is 0."""
    case = [name for name in CASE if name in requests.columns]
    is_warmup = pl.col("flags").list.contains("warmup") if "flags" in requests.columns else pl.repeat(False, pl.len())
    rows = requests.select("target", *case, is_warmup=is_warmup).with_row_index("row")
    rows = rows.with_columns(place=pl.col("row").cum_count().over("target", *case, "is_warmup"))
    rows = rows.with_columns(first_of_round=pl.col("row").first().over(*case, "is_warmup", "place"))
    opens_round = (pl.col("row") == pl.col("first_of_round")) & ~pl.col("is_warmup")
    number = opens_round.cum_sum().gather("first_of_round")
    return rows.select(pl.when("is_warmup").then(0).otherwise(number).cast(pl.Int64)).to_series()
