"""The order of imported requests, and the rounds in which targets are compared."""

import polars as pl

CASE = ("length", "prompt_label", "concurrency", "cache")


def put_in_order(requests: pl.DataFrame) -> None:
    """By time. Requests with no date come first, in the order of the file.

    It works in place and a column at a time, as a sorted copy would double the memory.
    """
    if "started_at" in requests.columns:
        dates = requests.drop_in_place("started_at").fill_null(0)
    else:
        dates = pl.zeros(len(requests), pl.Int64, eager=True)
    requests.insert_column(0, dates.alias("started_at"))
    if dates.is_sorted():
        return
    order = requests.select(pl.arg_sort_by("started_at", maintain_order=True)).to_series()
    for place, name in enumerate(requests.columns):
        requests.replace_column(place, requests[name].gather(order))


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
