"""Timings from other tools and logs, as recordings."""

import gc
from pathlib import Path
from typing import NamedTuple

import polars as pl

from ttft_tui.core.options import Settings
from ttft_tui.core.record import RunInfo, Target
from ttft_tui.core.text import well_formed
from ttft_tui.recording import dataframes
from ttft_tui.recording.importers import endings, formats, numbering
from ttft_tui.recording.importers.found import Found, with_defaults
from ttft_tui.recording.importers.mapping import Mapping
from ttft_tui.recording.importers.source import stem_of

__all__ = ["Imported", "Mapping", "read"]


class Imported(NamedTuple):
    """`rows` are those of a recording, and `requests` is their number. `notices` say what was assumed or left out."""

    info: RunInfo
    rows: pl.LazyFrame
    requests: int
    failed: int
    notices: list[str]


def _named(requests: pl.DataFrame, label: str | None, path: Path) -> pl.DataFrame:
    """A log may name no model or target."""
    given = pl.lit(well_formed(label) if label else None, pl.String)
    model = pl.when(pl.col("model") != "").then("model")
    target = pl.when(pl.col("target") != "").then("target")
    rows = with_defaults(requests, model=None, target=None)
    rows = rows.with_columns(model=pl.coalesce(model, target, given, pl.lit(well_formed(stem_of(path)))))
    return rows.with_columns(target=pl.coalesce(given, target, "model")).collect()


def _targets(requests: pl.DataFrame) -> list[Target]:
    models = requests.group_by("target", maintain_order=True).agg(pl.col("model").last())
    return [Target(label=target, model=model, provider="import") for target, model in models.iter_rows()]


def _as_recorded(requests: pl.DataFrame) -> pl.LazyFrame:
    """Numbered, and on a clock that starts with the first."""
    start_ns = pl.col("started_at") - requests["started_at"][0]
    rows = requests.with_columns(round=numbering.rounds(requests)).lazy().with_row_index("request", offset=1)
    return dataframes.completed(rows.with_columns(start_ns=start_ns, began_ns=start_ns))


def _find(path: Path, mapping: Mapping, label: str | None) -> Found:
    """Rows hold no cycles, and looking for some among millions of them would take a third of the time."""
    gc.disable()
    try:
        return formats.read(path, mapping, label)
    finally:
        gc.enable()


def read(path: Path, mapping: Mapping, label: str | None, settings: Settings, tags: dict[str, str]) -> Imported:
    found = _find(path, mapping, label)
    if found.requests.is_empty():
        raise formats.no_requests(path)
    requests, notices = endings.settle(found.requests.drop("request", strict=False), mapping.statuses, path)
    found.requests = pl.DataFrame()  # a large log must not be held twice
    numbering.put_in_order(requests)
    requests = _named(requests, label, path)
    info = RunInfo(
        started_at=requests["started_at"][0],
        settings=settings,
        targets=_targets(requests),
        tags=tags,
        environment={"imported_from": f"{well_formed(path.name)} ({found.writer})"},
        ended=found.ended,
    )
    return Imported(
        info=info,
        rows=_as_recorded(requests),
        requests=len(requests),
        failed=requests.select(endings.failed().sum()).item(),
        notices=found.notices + notices,
    )
