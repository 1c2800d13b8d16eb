"""Columns of a log that look like cases and were not used. Pooled, unlike cases give misleading figures."""

import re

import polars as pl

from ttft_tui.core.text import shorten
from ttft_tui.recording.importers.table import MOST_CASES, Table
from ttft_tui.recording.importers.values import TIME_UNITS

CASE_FIELDS = ("target", "model", "length", "prompt_label", "concurrency", "cache")
# A value that is rarer than this is an oddity, and no case.
FEWEST_IN_A_CASE = 3
# These many rows show what the rest would.
SAMPLED_ROWS = 50_000
# Prompts of one case differ by a few tokens.
LENGTHS_APART = 2
MOST_NAMED = 6
SHOWN_VALUES = 4
QUOTED_CHARS = 20

# Names of what counts repeats, or tells what came of a request. Neither is a thing that was varied on purpose.
_NO_CASE = re.compile(
    rf"""
      (^|_) (round|run|rep|repeat|repetition|iter|iteration|trial|attempt|sample|index|idx|seq|slot|worker|seed|i|n|id)
      (_(no|num|number))? $
    | (^|_) (status|outcome|error|err|finish|finish_reason|stop_reason|success|ok) (_|$)
    | (^|_) (retries|within|verdict|flags|kind|cost) (_|$)
    | (^|_) (output|completion|total|reasoning|cached|generated|response|chunks?|answer) (_|$)
    | (^|_) (date|time|timestamp|ttft|latency|duration|tpot|itl|throughput) (_|$)
    | _ ({"|".join(TIME_UNITS)}) $
    """,
    re.VERBOSE,
)


def _common_values(values: pl.Series) -> list[str]:
    """Empty unless it has a few values, each of which comes again and again."""
    filled = values.drop_nulls()
    different = filled.unique(maintain_order=True)
    common = different.filter(filled.unique_counts() >= FEWEST_IN_A_CASE)
    mostly_common = len(common) > len(different) / 2
    if len(common) < 2 or len(different) > MOST_CASES or not mostly_common:
        return []
    return [str(value) for value in common]


def _combinations(columns: list[pl.Series]) -> int:
    if not columns:
        return 1
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)}).n_unique()


def _splits(values: pl.Series, groups: list[pl.Series]) -> bool:
    """Whether it tells apart requests that those columns do not."""
    return _combinations([*groups, values]) > _combinations(groups)


def _has_distinct_lengths(tokens: pl.Series) -> bool:
    lengths = tokens.drop_nulls().sort()
    return len(lengths) > 0 and bool(lengths[-1] >= LENGTHS_APART * lengths[0])


def _show(name: str, values: list[str]) -> str:
    shown = [shorten(value, QUOTED_CHARS) for value in values[:SHOWN_VALUES]]
    if len(values) > SHOWN_VALUES:
        shown.append("…")
    return f"{name} ({', '.join(shown)})"


def notices(table: Table, requests: pl.DataFrame, used: dict[str, str], label_parts: list[str]) -> list[str]:
    """`used` has the column of each field that was found. `label_parts` are those that make the prompt's label."""
    timed = (requests["first_token_ns"] > 0).arg_true()
    rows = timed.sample(SAMPLED_ROWS, seed=0).sort() if len(timed) > SAMPLED_ROWS else timed
    groups = [requests[field].gather(rows) for field in CASE_FIELDS if field in requests.columns]

    taken = {*used.values(), *label_parts}
    unused = [name for name in table.kept if name not in taken and not _NO_CASE.search(name)]
    candidates = {name: table.cells(name)["text"].gather(rows) for name in unused}
    has_unused_sizes = "input_tokens" in used and used["input_tokens"] not in label_parts
    if has_unused_sizes and "length" not in used:
        tokens = requests["input_tokens"].gather(rows)
        if _has_distinct_lengths(tokens):
            candidates[used["input_tokens"]] = tokens

    pooled = {}
    for name, values in candidates.items():
        common = _common_values(values)
        if common and _splits(values, groups):
            pooled[name] = common
    if not pooled:
        return []

    named = list(pooled)[:MOST_NAMED]
    needed = []
    for name in named:
        if _splits(candidates[name], groups):
            needed.append(name)
            groups.append(candidates[name])
    columns = "this column looks like cases, and was" if len(named) == 1 else "these columns look like cases, and were"
    return [
        f"Unlike requests may be pooled, as {columns} not used to tell them apart: "
        f"{', '.join(_show(name, pooled[name]) for name in named)}. "
        f"To do so, import again with --column prompt_label={'+'.join(label_parts + needed)}"
    ]
