"""GuideLLM's JSON report, which lists each benchmark's requests by how they ended.

Version 0.4 moved most things. Where two places are looked in, the second is that of 0.2 and 0.3.
"""

from pathlib import Path
from typing import NamedTuple

from ttft_tui.core import jsontext
from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Record, Status
from ttft_tui.core.units import MS, SECOND
from ttft_tui.recording.importers.found import Found, as_requests
from ttft_tui.recording.importers.values import dig, is_number, unix_ns

# Each of its lists of requests, and our word for it. A successful request may yet prove empty.
STATUSES: dict[str, Status] = {"successful": "ok", "errored": "error", "incomplete": "cancelled"}


class _Load(NamedTuple):
    """What tells one benchmark from another: its number of streams, or else a label."""

    streams: int | None
    label: str | None


def wrote(first: Json) -> bool:
    return "benchmarks" in first


def _load(benchmark: Json, number: int, count: int) -> _Load:
    strategy = as_object(dig(benchmark, "config", "strategy") or dig(benchmark, "args", "strategy"))
    kind = as_text(strategy.get("type_"))
    streams = 1 if kind == "synchronous" else as_count(strategy.get("streams"))
    if streams:
        return _Load(streams=streams, label=None)
    if not kind and count > 1:  # loads that we cannot name must still not be pooled
        return _Load(streams=None, label=f"benchmark {number}")
    rate = strategy.get("rate")
    has_rate = is_number(rate) and as_count(rate) is not None
    return _Load(streams=streams, label=f"{kind} {rate:.3g}/s" if has_rate else kind)


def _model_run(report: Json, benchmark: Json) -> str:
    places = (
        dig(report, "config", "spec", "backend", "model"),
        dig(benchmark, "config", "backend", "model"),
        dig(benchmark, "worker", "backend_model"),
    )
    return next((name for name in map(as_text, places) if name), "")


def _model_asked(request: Json) -> str:
    try:
        arguments = jsontext.loads(as_text(request.get("request_args")))
    except ValueError:
        return ""
    return as_text(dig(arguments, "body", "model"))


def _record(request: Json, load: _Load, default_model: str) -> Record:
    timings = as_object(dig(request, "info", "timings"))
    sent = unix_ns(timings.get("request_start", request.get("start_time")), SECOND)
    taken_up = unix_ns(timings.get("resolve_start"), SECOND)
    last_token = unix_ns(timings.get("last_token_iteration", request.get("last_token_time")), SECOND)
    ended = unix_ns(timings.get("resolve_end", request.get("end_time")), SECOND)
    record = Record(
        request=0,
        round=0,
        target="",
        model=_model_asked(request) or default_model,
        concurrency=load.streams,
        prompt_label=load.label,
        started_at=sent or taken_up,
        response_id=as_text(request.get("response_id")) or None,
        first_token_ns=as_count(request.get("time_to_first_token_ms"), scale=MS),
        first_answer_ns=as_count(request.get("time_to_first_output_token_ms"), scale=MS),
        tpot_ns=as_count(request.get("inter_token_latency_ms"), scale=MS),
        input_tokens=as_count(request.get("prompt_tokens")),
        output_tokens=as_count(request.get("output_tokens")),
        cached_tokens=as_count(request.get("cached_tokens")),
    )
    if record.started_at:
        record.end_ns = max(0, ended - record.started_at)
        if last_token > record.started_at:
            record.last_token_ns = last_token - record.started_at
    return record


def _ended_in_warmup(record: Record, benchmark: Json) -> bool:
    """Its own figures leave out the requests that ended before it began to measure."""
    measured_from = unix_ns(dig(benchmark, "scheduler_metrics", "measure_start_time"), SECOND)
    has_ended = record.started_at > 0 and record.end_ns > 0
    return has_ended and record.started_at + record.end_ns < measured_from


def _is_sample(benchmark: Json, path: Path) -> bool:
    """It can keep just so many requests of each outcome, and the share that failed is then not the run's."""
    totals = as_object(dig(benchmark, "metrics", "request_totals") or benchmark.get("request_totals"))
    made = {outcome: as_count(totals.get(outcome)) or 0 for outcome in STATUSES}
    listed = {outcome: len(as_objects(dig(benchmark, "requests", outcome))) for outcome in STATUSES}
    if all(listed[outcome] >= made[outcome] for outcome in STATUSES):
        return False
    if made["errored"] or made["incomplete"]:
        raise UsageError(
            f"{path} lists only {sum(listed.values()):,} of a benchmark's {sum(made.values()):,} requests, so the "
            "share that failed would be wrong. Run GuideLLM again so that it keeps them all, with no sampling."
        )
    return True


def _records(benchmark: Json, load: _Load, model: str) -> list[Record]:
    records = []
    for outcome, status in STATUSES.items():
        for request in as_objects(dig(benchmark, "requests", outcome)):
            record = _record(request, load, model)
            record.status = status
            if status == "error":
                record.error = as_text(dig(request, "info", "error") or request.get("error"))
            if _ended_in_warmup(record, benchmark):
                record.flags = ["warmup"]
            records.append(record)
    return records


def read(report: Json, path: Path) -> Found:
    benchmarks = as_objects(report.get("benchmarks"))
    records = []
    for number, benchmark in enumerate(benchmarks, 1):
        records += _records(benchmark, _load(benchmark, number, len(benchmarks)), _model_run(report, benchmark))
    sampled = [benchmark for benchmark in benchmarks if _is_sample(benchmark, path)]
    notices = ["GuideLLM kept only a sample of its requests, so these figures differ from its own."] if sampled else []
    return Found("GuideLLM", as_requests(records), notices)
