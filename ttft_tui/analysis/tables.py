"""The three public tables. docs/figures.md defines their columns."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from ttft_tui.analysis.dataset import CASE, Dataset, Group
from ttft_tui.core.units import MS
from ttft_tui.figures import metrics, stats
from ttft_tui.recording.store import Stored

DECIMALS = 3
BULKY_ROWS = 2048
LATER_METRICS = ("first_answer", "total", "tpot", "longest_gap", "reader_wait")
DURATIONS = (
    *("tpot", "longest_gap", "reader_wait", "dns", "connect", "tls", "headers", "late"),
    *("server_queue", "server_load", "server_prefill"),
)
FIGURES = {
    **dict.fromkeys(("n", "failed", "censored"), pl.Int64),
    **{f"ttft_{name}_ms": pl.Float64 for name in ("p50", "p90", "p95", "p99", "max", "p95_low", "p95_high")},
    **{f"{metric}_{name}_ms": pl.Float64 for metric in LATER_METRICS for name in ("p50", "p95")},
    "tokens_per_s_p50": pl.Float64,
    "cost_usd": pl.Float64,
    "budget": pl.String,
    "within_budget": pl.Float64,
    "verdict": pl.String,
    "flags": pl.String,
}


def figures(group: Group) -> dict[str, stats.Figure]:
    """The summary's durations by column, in nanoseconds."""
    ttft = group.tally.sample("ttft")
    shares = {"p50": 0.5, "p90": 0.9, "p95": 0.95, "p99": 0.99, "max": 1.0}
    found = {f"ttft_{name}_ms": ttft.percentile(share) for name, share in shares.items()}
    if len(ttft) < stats.SAMPLES_FOR_P99:
        found["ttft_p99_ms"] = stats.Figure(None)
    found["ttft_p95_low_ms"], found["ttft_p95_high_ms"] = ttft.interval(0.95)
    for metric in LATER_METRICS:
        sample = group.tally.sample(metric)
        found |= {f"{metric}_{name}_ms": sample.percentile(shares[name]) for name in ("p50", "p95")}
    return found


def tokens_per_s(group: Group) -> float | None:
    return stats.Sample(map(metrics.tokens_per_s, group.tally.sample("tpot").values)).percentile(0.5).value


def _rounded(value: float | None, divisor: int = 1, decimals: int = DECIMALS) -> float | None:
    return None if value is None else round(value / divisor, decimals)


def summary(data: Dataset) -> pl.DataFrame:
    rows: list[dict[str, Any]] = []
    for group in data.groups:
        tally = group.tally
        met, judged = tally.score
        rows.append(
            group.key
            | {name: _rounded(figure.value, MS) for name, figure in figures(group).items()}
            | {
                "n": len(tally),
                "failed": tally.failed,
                "censored": tally.censored,
                "tokens_per_s_p50": _rounded(tokens_per_s(group)),
                "cost_usd": _rounded(group.cost_usd, decimals=10),
                "budget": group.budget.name,
                "within_budget": _rounded(met / judged, decimals=6) if judged else None,
                "verdict": tally.verdict,
                "flags": " ".join(group.flags),
            }
        )
    numbers = ("length", "concurrency", "request", "round")
    return pl.DataFrame(rows, schema={n: pl.Int64 if n in numbers else pl.String for n in data.columns} | FIGURES)


def _ms(column: str, name: str) -> pl.Expr:
    return (pl.col(f"{column}_ns") / MS).round(DECIMALS).alias(f"{name}_ms")


def _batches(data: Dataset, part: Stored, most: int | None) -> Iterator[pl.LazyFrame]:
    """The rows by request number, `most` at a time. A file is nearly in that order, so a batch reads little else."""
    wanted = pl.lit(True) if data.cutoff_ns is None else pl.col("started_at").dt.epoch("ns") >= data.cutoff_ns
    numbers = part.collect(part.rows.with_row_index("row").filter(wanted).select("row", "request").sort("request"))
    for batch in numbers.iter_slices(most or len(numbers)) if len(numbers) else [numbers]:
        places = batch["row"].to_list() or [0]
        rows = part.rows.slice(min(places), max(places) - min(places) + 1).with_row_index("row", min(places))
        chosen = rows.filter(pl.col("row").is_in(batch["row"].implode()))
        yield chosen.sort("request").with_columns(recording=pl.lit(part.name, pl.String))


def _said(*kinds: str) -> pl.Expr:
    piece = pl.element().struct
    return pl.col("chunks").list.eval(piece.field("text").filter(piece.field("kind").is_in(kinds))).list.join("")


def _requests(rows: pl.LazyFrame, part: Stored, tags: list[str], text: bool) -> pl.LazyFrame:
    kept, nothing = part.info.settings.keep_text, pl.lit(None, pl.String)
    words = {kind: _said(kind) if kept else nothing for kind in ("reasoning", "answer")}
    return rows.select(
        *("recording", "request", "round", "target", "model", *CASE),
        pl.col("started_at").dt.cast_time_unit("us"),
        "response_id",
        *(pl.lit(part.info.tags.get(tag[4:]), pl.String).alias(tag) for tag in tags),
        *("status", "http_status", "error"),
        _ms("first_token", "ttft"),
        "first_token_kind",
        _ms("first_answer", "first_answer"),
        _ms("last_token", "total"),
        *(_ms(name, name) for name in DURATIONS),
        *("input_tokens", "output_tokens", "reasoning_tokens", "cached_tokens"),
        pl.col("cost_usd").round(10),
        pl.col("flags").list.join(" "),
        **({"prompt": pl.col("prompt"), **words} if text else {}),
    )


def _chunks(rows: pl.LazyFrame) -> pl.LazyFrame:
    rows = rows.select("recording", "request", "chunks").filter(pl.col("chunks").list.len() > 0)
    return rows.explode("chunks").unnest("chunks").select("recording", "request", _ms("at", "at"), "kind", "text")


def pieces(name: str, data: Dataset, text: bool = False) -> Iterator[pl.DataFrame]:
    """A table in order, in one piece or more, so that its text need never be in memory at once."""
    if name == "summary":
        yield summary(data)
        return
    for part in data.parts:
        for rows in _batches(data, part, BULKY_ROWS if text or name == "chunks" else None):
            yield part.collect(_chunks(rows) if name == "chunks" else _requests(rows, part, data.tags, text))


def table(name: str, data: Dataset, text: bool = False) -> pl.DataFrame:
    return pl.concat(pieces(name, data, text))
