"""Timings from other tools and logs, as recordings."""

from collections import Counter
from pathlib import Path

from ttft_tui.core import jsontext
from ttft_tui.core.errors import UsageError
from ttft_tui.core.files import disk, rows
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record, RunInfo, Target
from ttft_tui.core.text import well_formed
from ttft_tui.recording.importers import aiperf, guidellm, logs
from ttft_tui.recording.importers.mapping import Mapping

__all__ = ["Mapping", "read"]


def _storable_json_rows(text: str, path: Path) -> list[rows.Row]:
    """JSON can spell half a surrogate pair, which cannot be stored."""
    found = rows.json_rows(text, path)
    may_hold_surrogates = "\\ud" in text or "\\uD" in text
    if may_hold_surrogates:
        return [(line, jsontext.map_text(row, well_formed)) for line, row in found]
    return list(found)


def _recognised(text: str, path: Path, mapping: Mapping) -> tuple[str, list[Record]]:
    """What wrote the file, and its requests."""
    if not rows.looks_like_json(text):
        table = rows.csv_rows(text, path, mapping.spellings("ttft"), " Name it with --column ttft=COLUMN.")
        return "a log", logs.read(list(table), path, mapping, text)

    found = _storable_json_rows(text, path)
    objects = [row for _, row in found]
    first = objects[0] if objects else {}
    if "benchmarks" in first:
        return "GuideLLM", guidellm.read(first)
    if "request_start_ns" in jsontext.as_object(first.get("metadata")):
        return "AIPerf", aiperf.read(objects, path)
    if "aiperf_version" in first:
        raise UsageError(f"{path} holds only AIPerf's summary. Import the profile_export.jsonl beside it.")
    flat = [(line, logs.flattened(row)) for line, row in found]
    return "a log", logs.read(flat, path, mapping, text)


def _fill_in(record: Record, label: str | None, path: Path) -> None:
    """A log may name no model or target, and may not say when a request ended."""
    record.model = record.model or record.target or label or well_formed(path.stem)
    record.target = label or record.target or record.model
    for token_ns in (record.first_token_ns, record.last_token_ns):
        if token_ns is not None:
            record.end_ns = max(record.end_ns, token_ns)


def _put_in_order(records: list[Record]) -> None:
    """Numbers the requests by time, on a clock that starts with the first."""
    records.sort(key=lambda record: record.started_at)
    run_started_at = records[0].started_at
    for number, record in enumerate(records, 1):
        record.request = number
        record.start_ns = record.started_at - run_started_at
        record.began_ns = record.start_ns


def _make_rounds(records: list[Record]) -> None:
    """Makes a round of each target's first request in a case, another of their second, and so on."""
    sent: Counter[tuple[object, ...]] = Counter()
    rounds: dict[tuple[object, ...], int] = {}
    for record in records:
        if "warmup" in record.flags:
            continue
        case = (record.length, record.prompt_label, record.concurrency, record.cache)
        sent[record.target, case] += 1
        place = sent[record.target, case]
        record.round = rounds.setdefault((case, place), len(rounds) + 1)


def read(
    path: Path, mapping: Mapping, label: str | None, settings: Settings, tags: dict[str, str]
) -> list[RunInfo | Record]:
    source, records = _recognised(disk.read_text(path), path, mapping)
    if not records:
        raise UsageError(f"{path} holds no requests. Check that it is the per-request file.")
    for record in records:
        _fill_in(record, label, path)
    _put_in_order(records)
    _make_rounds(records)
    models = {record.target: record.model for record in records}
    info = RunInfo(
        started_at=records[0].started_at,
        settings=settings,
        targets=[Target(label=target, model=model, provider="import") for target, model in models.items()],
        tags=tags,
        environment={"imported_from": f"{well_formed(path.name)} ({source})"},
        ended="finished",
    )
    return [info, *records]
