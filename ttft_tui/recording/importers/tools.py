"""The per-request files of AIPerf and GuideLLM."""

import contextlib
from pathlib import Path
from typing import Any

from ttft_tui.core import jsontext
from ttft_tui.core.errors import TtftError, UsageError
from ttft_tui.core.files import disk
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Record
from ttft_tui.core.units import MS, SECOND
from ttft_tui.recording.importers.values import TIME_UNITS, settle_status


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = as_object(value).get(key)
    return value


def _unix_ns(value: Any, scale: int = 1) -> int:
    return int(value * scale) if type(value) in (int, float) and 0 <= value * scale < 2**62 else 0


def _aiperf_config(path: Path) -> Json:
    """The per-request file names no model, but the summary that AIPerf writes beside it does."""
    with contextlib.suppress(TtftError, ValueError):
        return as_object(
            _dig(jsontext.loads(disk.read_text(path.with_name(f"{path.stem}_aiperf.json"))), "input_config")
        )
    return {}


def aiperf(rows: list[Json], path: Path) -> list[Record]:
    config = _aiperf_config(path)
    models = [as_text(item.get("name")) for item in as_objects(_dig(config, "models", "items"))]
    phases = {phase.get("name"): as_count(phase.get("concurrency")) for phase in as_objects(config.get("phases"))}

    def convert(row: Json) -> Record:
        about, error = as_object(row.get("metadata")), as_object(row.get("error"))

        def count(*names: str) -> int | None:
            return as_count(*(_dig(row, "metrics", name, "value") for name in names))

        def duration(name: str) -> int | None:
            metric = as_object(_dig(row, "metrics", name))
            if metric and as_text(metric.get("unit")) not in TIME_UNITS:
                raise UsageError(f"{path}: {name} is in the unknown unit '{metric.get('unit')}'. Convert it to ms.")
            return as_count(metric.get("value"), scale=TIME_UNITS[metric["unit"]]) if metric else None

        started = _unix_ns(about.get("request_start_ns"))
        record = Record(
            request=0,
            round=0,
            target="",
            model=models[0] if len(models) == 1 else "",
            concurrency=phases.get(as_text(about.get("phase_name"))),
            started_at=started,
            response_id=as_text(about.get("x_request_id")) or None,
            http_status=as_count(error.get("code")),
            first_token_ns=duration("time_to_first_token"),
            first_answer_ns=duration("time_to_first_output_token"),
            last_token_ns=duration("request_latency"),
            end_ns=max(0, _unix_ns(about.get("request_end_ns")) - started),
            tpot_ns=duration("inter_token_latency"),
            input_tokens=count("usage_prompt_tokens", "input_sequence_length"),
            output_tokens=count("usage_completion_tokens", "output_sequence_length"),
            reasoning_tokens=count("usage_reasoning_tokens", "reasoning_token_count"),
            flags=["warmup"] * (about.get("benchmark_phase") == "warmup"),
        )
        problem = " ".join(filter(None, [as_text(error.get("type")), as_text(error.get("message"))]))
        return settle_status(record, "cancelled" if about.get("was_cancelled") else "", problem)

    records = [convert(row) for row in rows]
    if any(r.status == "empty" for r in records) and all(r.first_token_ns is None for r in records):
        raise UsageError(f"{path} has no first-token times. Run AIPerf with --streaming.")
    return records


def guidellm(report: Json, path: Path) -> list[Record]:
    records = []
    for benchmark in as_objects(report.get("benchmarks")):
        strategy = as_object(_dig(benchmark, "config", "strategy"))
        kind, rate = as_text(strategy.get("type_")), strategy.get("rate")
        streams = 1 if kind == "synchronous" else as_count(strategy.get("streams"))
        label = None if streams else kind + (f" {rate:.3g}/s" if isinstance(rate, int | float) else "")
        for outcome in ("successful", "errored", "incomplete"):
            for request in as_objects(_dig(benchmark, "requests", outcome)):
                timings, model = as_object(_dig(request, "info", "timings")), ""
                with contextlib.suppress(ValueError):
                    model = as_text(_dig(jsontext.loads(as_text(request.get("request_args"))), "body", "model"))
                instants = ("request_start", "resolve_start", "last_token_iteration", "resolve_end")
                sent, taken_up, last, ended = (_unix_ns(timings.get(name), SECOND) for name in instants)
                started = sent or taken_up
                record = Record(
                    request=0,
                    round=0,
                    target="",
                    model=model or as_text(_dig(report, "config", "spec", "backend", "model")),
                    concurrency=streams,
                    prompt_label=label,
                    started_at=started,
                    response_id=as_text(request.get("response_id")) or None,
                    first_token_ns=as_count(request.get("time_to_first_token_ms"), scale=MS),
                    first_answer_ns=as_count(request.get("time_to_first_output_token_ms"), scale=MS),
                    last_token_ns=last - started if last > started > 0 else None,
                    end_ns=max(0, ended - started) if started else 0,
                    tpot_ns=as_count(request.get("inter_token_latency_ms"), scale=MS),
                    input_tokens=as_count(request.get("prompt_tokens")),
                    output_tokens=as_count(request.get("output_tokens")),
                    cached_tokens=as_count(request.get("cached_tokens")),
                )
                problem = as_text(_dig(request, "info", "error")) if outcome == "errored" else ""
                records.append(
                    settle_status(record, {"incomplete": "cancelled", "errored": "error"}.get(outcome, ""), problem)
                )
    return records
