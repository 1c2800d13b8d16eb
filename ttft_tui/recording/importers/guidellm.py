"""GuideLLM's JSON report, which lists each benchmark's requests by how they ended."""

from typing import NamedTuple

from ttft_tui.core import jsontext
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Record
from ttft_tui.core.units import MS, SECOND
from ttft_tui.recording.importers.statuses import settle_status
from ttft_tui.recording.importers.values import dig, unix_ns

# Each of its lists of requests, and our word for it. A successful request may yet prove empty.
STATUSES = {"successful": "", "errored": "error", "incomplete": "cancelled"}


class _Load(NamedTuple):
    """What tells one benchmark from another: its number of streams, or else a label."""

    streams: int | None
    label: str | None


def _load(benchmark: Json) -> _Load:
    strategy = as_object(dig(benchmark, "config", "strategy"))
    kind = as_text(strategy.get("type_"))
    streams = 1 if kind == "synchronous" else as_count(strategy.get("streams"))
    if streams:
        return _Load(streams=streams, label=None)
    rate = strategy.get("rate")
    label = f"{kind} {rate:.3g}/s" if isinstance(rate, int | float) else kind
    return _Load(streams=streams, label=label)


def _model_asked(request: Json) -> str:
    try:
        arguments = jsontext.loads(as_text(request.get("request_args")))
    except ValueError:
        return ""
    return as_text(dig(arguments, "body", "model"))


def _record(request: Json, load: _Load, default_model: str) -> Record:
    timings = as_object(dig(request, "info", "timings"))
    sent = unix_ns(timings.get("request_start"), SECOND)
    taken_up = unix_ns(timings.get("resolve_start"), SECOND)
    last_token = unix_ns(timings.get("last_token_iteration"), SECOND)
    ended = unix_ns(timings.get("resolve_end"), SECOND)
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


def read(report: Json) -> list[Record]:
    default_model = as_text(dig(report, "config", "spec", "backend", "model"))
    records = []
    for benchmark in as_objects(report.get("benchmarks")):
        load = _load(benchmark)
        for outcome, status in STATUSES.items():
            for request in as_objects(dig(benchmark, "requests", outcome)):
                record = _record(request, load, default_model)
                error = as_text(dig(request, "info", "error")) if outcome == "errored" else ""
                settle_status(record, status, error)
                records.append(record)
    return records
