"""Timings from other tools and logs, as recordings."""

from pathlib import Path

from ttft_tui.core import jsontext
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk, rows
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record, RunInfo, Target
from ttft_tui.core.text import well_formed
from ttft_tui.recording.importers import logs, tools
from ttft_tui.recording.importers.logs import Mapping

__all__ = ["Mapping", "read"]


def _recognised(text: str, path: Path, mapping: Mapping) -> tuple[str, list[Record]]:
    if not rows.looks_like_json(text):
        table = rows.csv_rows(text, path, mapping.ttft_names, " Name it with --column ttft=COLUMN.")
        return "a log", logs.read(list(table), path, mapping, text)
    escaped = "\\ud" in text or "\\uD" in text  # half a surrogate pair cannot be stored
    found = [
        (line, jsontext.map_text(row, well_formed) if escaped else row) for line, row in rows.json_rows(text, path)
    ]
    first = found[0][1] if found else {}
    if "benchmarks" in first:
        return "GuideLLM", tools.guidellm(first, path)
    if "request_start_ns" in jsontext.as_object(first.get("metadata")):
        return "AIPerf", tools.aiperf([row for _, row in found], path)
    if "aiperf_version" in first:
        raise UsageError(f"{path} holds only AIPerf's summary. Import the profile_export.jsonl beside it.")
    return "a log", logs.read([(line, logs.flattened(row)) for line, row in found], path, mapping, text)


def _number(records: list[Record]) -> None:
    """Orders the requests, and makes a round of each target's first in a case, its second, and so on."""
    records.sort(key=lambda record: record.started_at)
    turns: dict[tuple[object, ...], int] = {}
    rounds: dict[tuple[object, ...], int] = {}
    for number, record in enumerate(records, 1):
        record.request = number
        record.began_ns = record.start_ns = record.started_at - records[0].started_at
        if "warmup" not in record.flags:
            case = record.length, record.prompt_label, record.concurrency, record.cache
            turns[record.target, case] = turn = turns.get((record.target, case), 0) + 1
            record.round = rounds.setdefault((case, turn), len(rounds) + 1)


def read(
    path: Path, mapping: Mapping, label: str | None, settings: Settings, tags: dict[str, str]
) -> list[RunInfo | Record]:
    source, records = _recognised(disk.read_text(path), path, mapping)
    if not records:
        raise UsageError(f"{path} holds no requests. Check that it is the per-request file.")
    for record in records:
        record.model = record.model or record.target or label or well_formed(path.stem)
        record.target = label or record.target or record.model
        record.end_ns = max(record.end_ns, record.last_token_ns or 0, record.first_token_ns or 0)
    _number(records)
    targets = {record.target: Target(label=record.target, model=record.model, provider="import") for record in records}
    environment = {"imported_from": f"{well_formed(path.name)} ({source})"}
    info = RunInfo(
        started_at=records[0].started_at,
        settings=settings,
        targets=list(targets.values()),
        tags=tags,
        environment=environment,
        ended="finished",
    )
    return [info, *records]
