"""LLMPerf's individual responses. They are a log like any other, and a summary beside them says what was run."""

from pathlib import Path

import polars as pl

from ttft_tui.core.jsontext import Json, as_count, as_text
from ttft_tui.core.text import well_formed
from ttft_tui.recording.importers import logs
from ttft_tui.recording.importers.found import Found
from ttft_tui.recording.importers.mapping import Mapping
from ttft_tui.recording.importers.source import object_beside, stem_of
from ttft_tui.recording.importers.table import Table

COLUMNS = {"ttft_s", "end_to_end_latency_s", "inter_token_latency_s", "error_code"}


def wrote(table: Table) -> bool:
    return table.names.keys() >= COLUMNS


def _summary_beside(path: Path, count: int) -> Json:
    stem = stem_of(path)
    for name in (f"{stem.removesuffix('_individual_responses')}_summary.json", f"{stem}.summary.json"):
        summary = object_beside(path, name)
        if summary.get("results_num_requests_started") == count:
            return summary
    return {}


def _time_per_token() -> pl.Expr:
    """Its own `inter_token_latency_s` includes the wait for the first token, and ours does not."""
    first = pl.col("first_token_ns")
    last = pl.col("last_token_ns")
    gaps = pl.col("output_tokens") - 1
    return pl.when(first > 0, last > first, gaps > 0).then(((last - first) / gaps).round().cast(pl.Int64, strict=False))


def read(table: Table, path: Path, mapping: Mapping, european: bool) -> Found:
    found = logs.read(table, path, mapping, european)
    requests = found.requests
    if {"last_token_ns", "output_tokens"} <= set(requests.columns):
        requests = requests.with_columns(tpot_ns=_time_per_token())

    summary = _summary_beside(path, len(requests))
    model = as_text(summary.get("model"))
    names_its_model = "model" in requests.columns or "target" in requests.columns
    if model and not names_its_model:
        # One model is often run at several providers, and only the file's name tells those apart.
        requests = requests.with_columns(model=pl.lit(well_formed(model)), target=pl.lit(well_formed(stem_of(path))))
    concurrency = as_count(summary.get("num_concurrent_requests"))
    if concurrency and "concurrency" not in requests.columns:
        requests = requests.with_columns(concurrency=pl.lit(concurrency, pl.Int64))
    return Found("LLMPerf", requests, found.notices)
