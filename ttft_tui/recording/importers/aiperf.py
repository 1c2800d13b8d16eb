"""AIPerf's profile_export.jsonl, which has a line per request."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Record
from ttft_tui.figures.shortfalls import FINISHED
from ttft_tui.recording.importers.found import Found, as_requests, unnamed_model
from ttft_tui.recording.importers.source import object_beside, stem_of
from ttft_tui.recording.importers.values import TIME_UNITS, dig, unix_ns


class _Load(NamedTuple):
    """A phase has a label only if its concurrency does not tell it from the others."""

    concurrency: int | None
    label: str | None = None


class _Summary(NamedTuple):
    """What the per-request file leaves out. `model` is empty unless the run had just one."""

    model: str
    load_by_phase: dict[str, _Load]
    load_without_phase: _Load


def wrote(first: Json) -> bool:
    return "request_start_ns" in as_object(first.get("metadata"))


def requests_file(summary: Path) -> str:
    return f"{stem_of(summary).removesuffix('_aiperf')}.jsonl"


def _summary_beside(path: Path) -> Json:
    """With `--profile-export-prefix`, the summary has the same stem as the requests."""
    stem = stem_of(path)
    for name in (f"{stem}_aiperf.json", f"{stem}.json"):
        summary = object_beside(path, name)
        if "input_config" in summary:
            return summary
    return {}


def _model(config: Json) -> str:
    names = [item.get("name") for item in as_objects(dig(config, "models", "items"))]
    early_names = dig(config, "endpoint", "model_names")
    if not names and isinstance(early_names, list):
        names = early_names
    return as_text(names[0]) if len(names) == 1 else ""


def _loads(config: Json) -> dict[str, _Load]:
    phases = as_objects(config.get("phases"))
    measured = [phase for phase in phases if "warmup" not in (phase.get("kind"), phase.get("name"))]
    uses = Counter(as_count(phase.get("concurrency")) for phase in measured)
    loads = {}
    for phase in phases:
        name = as_text(phase.get("name"))
        concurrency = as_count(phase.get("concurrency"))
        needs_label = phase in measured and uses[concurrency] > 1
        loads[name] = _Load(concurrency, name if needs_label else None)
    return loads


def _understood(summary: Json) -> _Summary:
    """Early versions have no phases, and one load."""
    config = as_object(summary.get("input_config"))
    only_load = _Load(as_count(dig(config, "loadgen", "concurrency")))
    return _Summary(model=_model(config), load_by_phase=_loads(config), load_without_phase=only_load)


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
    phase = as_text(about.get("phase_name") or about.get("benchmark_phase"))
    load = summary.load_by_phase.get(phase, summary.load_without_phase)
    record = Record(
        request=0,
        round=0,
        target="",
        model=summary.model,
        concurrency=load.concurrency,
        prompt_label=load.label,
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

    if about.get("was_cancelled"):
        record.status = "cancelled"
    elif error:
        record.status = "error"
    error_parts = [as_text(error.get("type")), as_text(error.get("message"))]
    record.error = " ".join(part for part in error_parts if part)
    return record


def read(rows: Iterable[Json], path: Path, label: str | None) -> Found:
    saved = _summary_beside(path)
    summary = _understood(saved)
    records = [_record(row, summary, path) for row in rows]
    some_ended_well = any(record.status == "ok" for record in records)
    if some_ended_well and not any(record.first_token_ns for record in records):
        if stem_of(path).endswith("_raw"):
            raise UsageError(f"{path} holds AIPerf's raw replies. Import the file without _raw in its name.")
        raise UsageError(f"{path} has no first-token times. Run AIPerf with --streaming.")
    notices = [] if saved or label else [unnamed_model("AIPerf's JSON summary")]
    ended = "interrupted" if saved.get("was_cancelled") is True else FINISHED
    return Found("AIPerf", as_requests(records), notices, ended)
