"""genai-bench's file for one scenario at one load. The experiment's metadata beside it names the model."""

import re
from collections.abc import Iterable
from pathlib import Path

from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, as_count, as_object, as_objects, as_text
from ttft_tui.core.record import Record
from ttft_tui.recording.importers.found import Found, as_requests, unnamed_model
from ttft_tui.recording.importers.source import object_beside
from ttft_tui.recording.importers.values import TIME_UNITS, failure_code

REQUESTS = "individual_request_metrics"
METADATA = "experiment_metadata.json"
# Only the command line, which the metadata keeps, says how many of the requests were a warm-up.
_WARMUP_RATIO = re.compile(r"--warmup-ratio (0\.[0-9]+)")


def wrote(first: Json) -> bool:
    return REQUESTS in first


def _record(request: Json, run: Json, model: str, scale: int) -> Record:
    code = request.get("error_code")
    error = as_text(request.get("error_message"))
    if code is not None and not error:
        error = f"Error code {code}"
    return Record(
        request=0,
        round=0,
        target="",
        model=model,
        concurrency=as_count(run.get("num_concurrency")),
        prompt_label=as_text(run.get("scenario")) or None,
        status="ok" if code is None else "error",
        http_status=failure_code(code),
        error=error,
        first_token_ns=as_count(request.get("ttft"), scale=scale),
        last_token_ns=as_count(request.get("e2e_latency"), scale=scale),
        tpot_ns=as_count(request.get("tpot"), scale=scale),
        input_tokens=as_count(request.get("num_input_tokens")),
        output_tokens=as_count(request.get("num_output_tokens")),
        reasoning_tokens=as_count(request.get("num_reasoning_tokens")),
    )


def _records(saved: Json, metadata: Json, path: Path) -> list[Record]:
    unit = saved.get("_time_unit", "s")
    scale = TIME_UNITS.get(as_text(unit))
    if scale is None:
        raise UsageError(f"{path}: its times are in the unknown unit '{unit}'. Convert them to s or ms.")
    run = as_object(saved.get("aggregated_metrics"))
    model = as_text(metadata.get("api_model_name")) or as_text(metadata.get("model"))
    records = [_record(request, run, model, scale) for request in as_objects(saved.get(REQUESTS))]
    if ratio := _WARMUP_RATIO.search(as_text(metadata.get("cmd"))):
        for record in records[: int(len(records) * float(ratio[1]))]:
            record.flags = ["warmup"]
    return records


def read(objects: Iterable[Json], path: Path, label: str | None) -> Found:
    metadata = object_beside(path, METADATA)
    records = [record for saved in objects for record in _records(saved, metadata, path)]
    notices = [] if metadata or label else [unnamed_model(f"genai-bench's {METADATA}")]
    return Found("genai-bench", as_requests(records), notices)
