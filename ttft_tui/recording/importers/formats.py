"""Which program wrote a file, and so which importer reads it."""

import itertools
from pathlib import Path

from ttft_tui.core.errors import UsageError
from ttft_tui.core.files.rows import normal
from ttft_tui.core.jsontext import Json
from ttft_tui.recording.importers import aiperf, genai_bench, guidellm, llmperf, logs, table, vllm
from ttft_tui.recording.importers.found import Found
from ttft_tui.recording.importers.mapping import Mapping
from ttft_tui.recording.importers.source import Source


def no_requests(path: Path) -> UsageError:
    return UsageError(f"{path} holds no requests. Check that it is the per-request file.")


def _refuse_summary(first: Json, path: Path) -> None:
    """Each tool also saves a file of totals, which is easily taken for the one with the requests."""
    if "input_config" in first or "aiperf_version" in first:
        raise UsageError(f"{path} holds only AIPerf's summary. Import the {aiperf.requests_file(path)} beside it.")
    if "mean_ttft_ms" in first:
        raise UsageError(f"{path} holds only vLLM's summary. Run `vllm bench serve` with --save-detailed.")
    if "results_num_requests_started" in first:
        raise UsageError(f"{path} holds only LLMPerf's summary. Import the file of individual responses.")
    if "api_model_name" in first and "traffic_scenario" in first:
        raise UsageError(f"{path} holds only genai-bench's settings. Import one of the JSON files beside it.")


def _log(columns: table.Table, source: Source, mapping: Mapping) -> Found:
    if not len(columns):
        raise no_requests(source.path)
    read = llmperf.read if llmperf.wrote(columns) else logs.read
    return read(columns, source.path, mapping, logs.looks_european(source.start))


def _json(source: Source, mapping: Mapping, label: str | None) -> Found:
    path = source.path
    later_rows = source.json_rows()
    first_row = next(later_rows, None)
    if first_row is None:
        raise no_requests(path)
    _, first = first_row
    rows = itertools.chain([first_row], later_rows)
    objects = (one for _, one in rows)

    if guidellm.wrote(first):
        return guidellm.read(first, path)
    if aiperf.wrote(first):
        return aiperf.read(objects, path, label)
    has_own_ttft = "ttft" in mapping.columns or not set(mapping.spellings("ttft")).isdisjoint(map(normal, first))
    if not has_own_ttft:
        if vllm.wrote(first):
            return vllm.read(objects, path)
        if genai_bench.wrote(first):
            return genai_bench.read(objects, path, label)
        _refuse_summary(first, path)
    return _log(table.of_json(rows, mapping.wanted, mapping.spellings("error")), source, mapping)


def read(path: Path, mapping: Mapping, label: str | None) -> Found:
    source = Source(path)
    if source.is_json:
        return _json(source, mapping, label)
    csv = source.csv_table(mapping.spellings("ttft"), " Name it with --column ttft=COLUMN.")
    return _log(table.of_csv(csv, mapping.wanted), source, mapping)
