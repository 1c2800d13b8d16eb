"""AIPerf's profile_export.jsonl, which has a line per request."""

from pathlib import Path
from typing import NamedTuple

from ttft_tui.core import jsontext
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.files import disk
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Record
from ttft_tui.recording.importers.statuses import settle_status
from ttft_tui.recording.importers.values import TIME_UNITS, dig, unix_ns


class _Summary(NamedTuple):
    """What the per-request file leaves out. `model` is empty unless the run had just one."""

    model: str
    concurrency_by_phase: dict[object, int | None]


def _config_beside(path: Path) -> Json:
    try:
        summary = jsontext.loads(disk.read_text(path.with_name(f"{path.stem}_aiperf.json")))
    except (TtftError, ValueError):
        return {}  # the requests are whole without it
    return as_object(dig(summary, "input_config"))


def _summary_beside(path: Path) -> _Summary:
    config = _config_beside(path)
    models = as_objects(dig(config, "models", "items"))
    phases = as_objects(config.get("phases"))
    return _Summary(
        model=as_text(models[0].get("name")) if len(models) == 1 else "",
        concurrency_by_phase={phase.get("name"): as_count(phase.get("concurrency")) for phase in phases},
    )


def _count(row: Json, *names: str) -> int | None:
    """The first of these metrics that the row has."""
    values = [dig(row, "metrics", name, "value") for name in names]
    return as_count(*values)


def _duration(row: Json, name: str, path: Path) -> int | None:
    metric = as_object(dig(row, "metrics", name))
    if not metric:
        return None
    unit = metric.get("unit")
    scale = TIME_UNITS.get(as_text(unit))
    if scale is None:
        raise UsageError(f"{path}: {name} is in the unknown unit '{unit}'. Convert it to ms.")
    return as_count(metric.get("value"), scale=scale)


def _record(row: Json, summary: _Summary, path: Path) -> Record:
    about = as_object(row.get("metadata"))
    error = as_object(row.get("error"))
    started = unix_ns(about.get("request_start_ns"))
    ended = unix_ns(about.get("request_end_ns"))
    record = Record(
        request=0,
        round=0,
        target="",
        model=summary.model,
        concurrency=summary.concurrency_by_phase.get(as_text(about.get("phase_name"))),
        started_at=started,
        response_id=as_text(about.get("x_request_id")) or None,
        http_status=as_count(error.get("code")),
        first_token_ns=_duration(row, "time_to_first_token", path),
        first_answer_ns=_duration(row, "time_to_first_output_token", path),
        last_token_ns=_duration(row, "request_latency", path),
        end_ns=max(0, ended - started),
        tpot_ns=_duration(row, "inter_token_latency", path),
        input_tokens=_count(row, "usage_prompt_tokens", "input_sequence_length"),
        output_tokens=_count(row, "usage_completion_tokens", "output_sequence_length"),
        reasoning_tokens=_count(row, "usage_reasoning_tokens", "reasoning_token_count"),
    )
    if about.get("benchmark_phase") == "warmup":
        record.flags = ["warmup"]

    status = "cancelled" if about.get("was_cancelled") else ""
    error_parts = [as_text(error.get("type")), as_text(error.get("message"))]
    settle_status(record, status, " ".join(part for part in error_parts if part))
    return record


def read(rows: list[Json], path: Path) -> list[Record]:
    summary = _summary_beside(path)
    records = [_record(row, summary, path) for row in rows]
    some_ended_well = any(record.status == "empty" for record in records)
    none_was_timed = all(record.first_token_ns is None for record in records)
    if some_ended_well and none_was_timed:
        raise UsageError(f"{path} has no first-token times. Run AIPerf with --streaming.")
    return records
