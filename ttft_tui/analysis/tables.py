"""The public tables. docs/figures.md defines their columns, and a column never changes its place."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import polars as pl

from ttft_tui.analysis.dataset import CASE, TAG_PREFIX, Dataset
from ttft_tui.analysis.group import Group
from ttft_tui.core.record import PROVIDER_NOTES, Record
from ttft_tui.figures import metrics, shortfalls, stats
from ttft_tui.figures.catalog import (
    DOLLARS,
    DURATION,
    FIRST_FIGURES,
    LATER_FIGURES,
    SUMMARISED,
    WAITS,
    Definition,
    Unit,
)
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.turns import between_ns
from ttft_tui.recording.dataframes import SCHEMA
from ttft_tui.recording.store import Stored

DECIMALS = 3
SHARE_DECIMALS = 6
# How many requests are read at a time when their text is wanted.
BULKY_ROWS = 2048
SHARES = {"p50": 0.5, "p90": 0.9, "p95": 0.95, "p99": 0.99, "max": 1.0}
STATISTICS = ("p50", "p95")
TTFT_STATISTICS = (*SHARES, "p95_low", "p95_high")


THROUGHPUTS = ("requests_per_s", "output_tokens_per_s", "goodput_per_s")
# These identify a group, but came after the first columns were fixed in their places.
LATE_IDENTITY = ("rate",)


def summary_column(figure: Definition, statistic: str) -> str:
    return f"{figure.name}_{statistic}{figure.unit.suffix}"


def _statistic_columns(definitions: Iterable[Definition]) -> dict[str, Unit]:
    """The summary's columns for these figures, each with its unit."""
    columns = {}
    for figure in definitions:
        if figure.name not in SUMMARISED:
            continue
        statistics = TTFT_STATISTICS if figure.name == "ttft" else STATISTICS
        for statistic in statistics:
            columns[summary_column(figure, statistic)] = figure.unit
    return columns


STATISTIC_UNITS = _statistic_columns(SUMMARISED.values())
# The summary's columns after those that identify a group.
SUMMARY_SCHEMA = {
    "n": pl.Int64,
    "failed": pl.Int64,
    "censored": pl.Int64,
    **dict.fromkeys(_statistic_columns(FIRST_FIGURES), pl.Float64),
    "tokens_per_s_p50": pl.Float64,
    "cost_usd": pl.Float64,
    "budget": pl.String,
    "within_budget": pl.Float64,
    "verdict": pl.String,
    "flags": pl.String,
    "planned": pl.Int64,
    "shortfall": pl.String,
    "unusable": pl.Int64,
    "unreached": pl.Int64,
    "rate": pl.Float64,
    **dict.fromkeys(THROUGHPUTS, pl.Float64),
    **dict.fromkeys(_statistic_columns(LATER_FIGURES), pl.Float64),
}
TURN_WAITS = ("ttft", "first_answer", "first_sentence", "total")
TURNS_SCHEMA = {
    "recording": pl.String,
    "target": pl.String,
    "conversation": pl.Int64,
    "turn": pl.Int64,
    "steps": pl.Int64,
    "status": pl.String,
    **{f"{name}_ms": pl.Float64 for name in TURN_WAITS},
    "between_ms": pl.Float64,
    "unusable": pl.String,
    "flags": pl.String,
}


def figures(group: Group) -> dict[str, stats.Figure]:
    """The summary's statistics by column, in the units that records store: durations are in nanoseconds."""
    found: dict[str, stats.Figure] = {}
    for figure in SUMMARISED.values():
        if figure.name == "ttft":
            statistics = _ttft_statistics(group.tally)
        else:
            sample = group.tally.sample(figure.name)
            statistics = {name: sample.percentile(SHARES[name]) for name in STATISTICS}
        found |= {summary_column(figure, name): value for name, value in statistics.items()}
    return found


def _ttft_statistics(tally: Tally) -> dict[str, stats.Figure]:
    sample = tally.sample("ttft")
    found = {name: sample.percentile(share) for name, share in SHARES.items()}
    if len(sample) < stats.SAMPLES_FOR_P99:
        found["p99"] = stats.Figure(None)
    found["p95_low"], found["p95_high"] = tally.interval("ttft", SHARES["p95"])
    return found


def tokens_per_s(group: Group) -> float | None:
    """The median pace of one stream."""
    rates = [metrics.tokens_per_s(tpot_ns) for tpot_ns in group.tally.sample("tpot").values]
    return stats.Sample(rates).percentile(SHARES["p50"]).value


def _in_unit(value: float | None, unit: Unit) -> float | None:
    if value is None:
        return None
    # A percentile of whole numbers need not be whole.
    decimals = DECIMALS if unit.decimals is None else unit.decimals
    return round(value / unit.divisor, decimals)


def _summary_row(group: Group) -> dict[str, Any]:
    tally = group.tally
    met, judged = tally.score
    rate = tokens_per_s(group)
    row = group.key | {
        "n": len(tally),
        "failed": tally.failed,
        "censored": tally.censored,
        "tokens_per_s_p50": None if rate is None else round(rate, DECIMALS),
        "cost_usd": _in_unit(group.cost_usd, DOLLARS),
        "budget": group.budget.name,
        "within_budget": round(met / judged, SHARE_DECIMALS) if judged else None,
        "verdict": group.verdict,
        "flags": " ".join(group.flags),
        "planned": group.planned,
        "shortfall": shortfalls.show(group.shortfalls) or None,
        "unusable": tally.unusable,
        "unreached": group.unreached,
    }
    for name in THROUGHPUTS:
        per_s = getattr(group.flow, name)
        row[name] = None if per_s is None else round(per_s, DECIMALS)
    for column, statistic in figures(group).items():
        row[column] = _in_unit(statistic.value, STATISTIC_UNITS[column])
    return row


def summary(data: Dataset) -> pl.DataFrame:
    early = [name for name in data.columns if name not in LATE_IDENTITY]
    identity = {name: pl.Int64 if SCHEMA.get(name) == pl.Int64 else pl.String for name in early}
    return pl.DataFrame([_summary_row(group) for group in data.groups], schema=identity | SUMMARY_SCHEMA)


def _turn_row(part: Stored, turn: Record) -> dict[str, Any]:
    steps = part.steps_of(turn)
    return {
        "recording": part.name,
        "target": turn.target,
        "conversation": turn.conversation,
        "turn": turn.turn,
        "steps": len(steps),
        "status": turn.status,
        **{f"{name}_ms": _in_unit(WAITS[name].stored(turn), DURATION) for name in TURN_WAITS},
        "between_ms": _in_unit(between_ns(steps), DURATION),
        "unusable": turn.unusable,
        "flags": " ".join(turn.flags),
    }


def turns(data: Dataset) -> pl.DataFrame:
    """In the order that they began. Single prompts have no row."""
    rows = []
    for part in data.parts:
        in_conversations = [turn for turn in data.turns_of(part) if turn.conversation is not None]
        rows += [_turn_row(part, turn) for turn in sorted(in_conversations, key=attrgetter("request"))]
    return pl.DataFrame(rows, schema=TURNS_SCHEMA)


def _exported(stored: pl.Expr, name: str, unit: Unit) -> pl.Expr:
    if unit.divisor != 1:
        stored = stored / unit.divisor
    if unit.decimals is not None:
        stored = stored.round(unit.decimals)
    return stored.alias(name + unit.suffix)


def _figure_columns(definitions: Iterable[Definition]) -> list[pl.Expr]:
    return [_exported(pl.col(figure.field), figure.name, figure.unit) for figure in definitions]


def _text(kind: str) -> pl.Expr:
    """All the text of one kind in each reply."""
    chunk = pl.element().struct
    return pl.col("chunks").list.eval(chunk.field("text").filter(chunk.field("kind") == kind)).list.join("")


def _text_columns(part: Stored) -> list[pl.Expr]:
    """A tool call is an answer too, and starts on a line of its own."""
    if not part.info.settings.keep_text:
        return [pl.lit(None, pl.String).alias(name) for name in ("reasoning", "answer")]
    words, calls = _text("answer"), _text("tool")
    line_break = pl.when((words != "") & (calls != "")).then(pl.lit("\n")).otherwise(pl.lit(""))
    return [_text("reasoning").alias("reasoning"), (words + line_break + calls).alias("answer")]


def _requests(rows: pl.LazyFrame, part: Stored, tags: list[str], text: bool) -> pl.LazyFrame:
    columns: list[str | pl.Expr] = ["recording", "request", "round", "target", "model"]
    columns += [name for name in CASE if name not in LATE_IDENTITY]
    columns += [pl.col("started_at").dt.cast_time_unit("us"), "response_id"]
    for tag in tags:
        value = part.info.tags.get(tag.removeprefix(TAG_PREFIX))
        columns.append(pl.lit(value, pl.String).alias(tag))
    columns += ["status", "http_status", "error"]
    columns += _figure_columns(FIRST_FIGURES)
    columns.append(pl.col("flags").list.join(" "))
    if text:
        columns += ["prompt", *_text_columns(part)]
    columns += PROVIDER_NOTES
    columns += ["conversation", "turn", "step", "unusable"]
    columns += [*LATE_IDENTITY, "worker"]
    columns += _figure_columns(LATER_FIGURES)
    return rows.select(columns)


def _chunks(rows: pl.LazyFrame) -> pl.LazyFrame:
    answered = rows.select("recording", "request", "chunks").filter(pl.col("chunks").list.len() > 0)
    chunk = pl.col("chunks").struct
    at_ms = _exported(chunk.field("at_ns"), "at", DURATION)
    return answered.explode("chunks").select("recording", "request", at_ms, chunk.field("kind"), chunk.field("text"))


def _batches(data: Dataset, part: Stored, most: int | None) -> Iterator[pl.LazyFrame]:
    """The rows by request number, `most` at a time. With no rows there is one empty batch, which has the columns."""
    wanted = part.rows.with_row_index("row")
    started_at = pl.col("started_at").dt.epoch("ns")
    if data.period.since is not None:
        wanted = wanted.filter(started_at >= data.period.since)
    if data.period.until is not None:
        wanted = wanted.filter(started_at < data.period.until)
    places = part.collect(wanted.select("row", "request").sort("request"))["row"].to_list()
    if most is None or not places:
        yield _rows_at(part, places)
        return
    for start in range(0, len(places), most):
        yield _rows_at(part, places[start : start + most])


def _rows_at(part: Stored, places: list[int]) -> pl.LazyFrame:
    """A file is nearly in the order of request numbers, so the stretch that holds these rows holds little else."""
    first = min(places, default=0)
    last = max(places, default=0)
    stretch = part.rows.slice(first, last - first + 1).with_row_index("row", offset=first)
    chosen = stretch.filter(pl.col("row").is_in(pl.Series(places, dtype=pl.get_index_type()).implode()))
    return chosen.sort("request").with_columns(recording=pl.lit(part.name, pl.String))


def pieces(name: str, data: Dataset, text: bool = False) -> Iterator[pl.DataFrame]:
    """A table in order, in one piece or more, so that its text need never be in memory at once."""
    if name == "summary":
        yield summary(data)
        return
    if name == "turns":
        yield turns(data)
        return
    bulky = text or name == "chunks"
    for part in data.parts:
        for rows in _batches(data, part, BULKY_ROWS if bulky else None):
            piece = _chunks(rows) if name == "chunks" else _requests(rows, part, data.tags, text)
            yield part.collect(piece)


def table(name: str, data: Dataset, text: bool = False) -> pl.DataFrame:
    return pl.concat(pieces(name, data, text))
