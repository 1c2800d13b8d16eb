"""What `vllm bench serve --save-detailed` saves: an object per run, with a list for each thing that it measured."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ttft_tui.core.errors import UsageError
from ttft_tui.core.jsontext import Json, as_count, as_text
from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.recording.importers.found import Found, as_requests
from ttft_tui.recording.importers.values import is_number, time_per_token, unix_ns

# Each has an item per request. Which of them there are depends on the version.
LISTS = ("ttfts", "itls", "errors", "latencies", "start_times", "input_lens", "output_lens", "server_queue_times")
LONGEST_GAP_S = 86400


def wrote(first: Json) -> bool:
    return isinstance(first.get("ttfts"), list) and "itls" in first


def _requests_of(run: Json, number: int, path: Path) -> list[Json]:
    if not wrote(run):
        raise UsageError(f"{path}: run {number} holds only vLLM's summary. Delete it, or run it with --save-detailed.")
    lists = {name: run[name] for name in LISTS if isinstance(run.get(name), list)}
    for name, values in lists.items():
        if len(values) != len(run["ttfts"]):
            raise UsageError(
                f"{path}: run {number} has {len(run['ttfts']):,} ttfts and {len(values):,} {name}, "
                "so they cannot be matched up. Import the file as vLLM saved it."
            )
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def _is_gap(value: Any) -> bool:
    return is_number(value) and abs(value) < LONGEST_GAP_S


def _total_ns(request: Json, first_token_ns: int | None) -> int | None:
    if logged := as_count(request.get("latencies"), scale=SECOND):
        return logged
    gaps = request.get("itls")
    if not first_token_ns or not isinstance(gaps, list) or not all(map(_is_gap, gaps)):
        return None
    streaming_ns = as_count(sum(gaps), scale=SECOND)
    return None if streaming_ns is None else first_token_ns + streaming_ns


def _cause(error: Any) -> str:
    """A traceback ends with the cause, and its other lines may well mention a timeout that did not happen."""
    text = as_text(error).strip()
    if not text.startswith("Traceback"):
        return text
    unindented = [line for line in text.splitlines() if line and not line[0].isspace()]
    return unindented[-1]


def _record(request: Json, run: Json) -> Record:
    first_token_ns = as_count(request["ttfts"], scale=SECOND)
    last_token_ns = _total_ns(request, first_token_ns)
    output_tokens = as_count(request.get("output_lens"))
    # A failure may have no text, but always has a length of 0.
    has_failed = output_tokens == 0
    return Record(
        request=0,
        round=0,
        target=as_text(run.get("label")),
        model=as_text(run.get("model_id")),
        concurrency=as_count(run.get("max_concurrency")),
        status="error" if has_failed else "ok",
        error=_cause(request.get("errors")),
        first_token_ns=first_token_ns,
        last_token_ns=last_token_ns,
        tpot_ns=time_per_token(first_token_ns, last_token_ns, output_tokens),
        server_queue_ns=as_count(request.get("server_queue_times"), scale=SECOND),
        input_tokens=as_count(request.get("input_lens")),
        output_tokens=output_tokens or None,
    )


def _began_at(run: Json) -> int:
    """Its date is when it ended, with no zone."""
    try:
        ended = datetime.strptime(as_text(run.get("date")), "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return 0
    duration_ns = as_count(run.get("duration"), scale=SECOND) or 0
    return max(0, unix_ns(ended.timestamp(), SECOND) - duration_ns)


def _date(records: list[Record], requests: list[Json], run: Json) -> None:
    """Its start times are on a clock with no epoch, so only their differences tell anything."""
    starts = [unix_ns(request.get("start_times"), SECOND) for request in requests]
    if not any(starts):
        return
    began_at = _began_at(run)
    earliest = min(start for start in starts if start)
    for record, start in zip(records, starts, strict=True):
        record.started_at = unix_ns(began_at + max(0, start - earliest))


def _rate(run: Json) -> str | None:
    """With no limit on the rate, it is "inf"."""
    if run.get("ramp_up_strategy"):
        return "ramp"
    rate = run.get("request_rate")
    return f"{rate:g}/s" if is_number(rate) and as_count(rate) is not None else None


def _keep_apart(runs: dict[int, list[Record]]) -> None:
    """Runs at one load may differ in what the file does not say, such as their prompts."""
    firsts = {number: records[0] for number, records in runs.items()}
    cases = {number: (one.target, one.model, one.concurrency, one.prompt_label) for number, one in firsts.items()}
    uses = Counter(cases.values())
    for number, records in runs.items():
        if uses[cases[number]] > 1:
            for record in records:
                record.prompt_label = f"{record.prompt_label}, run {number}" if record.prompt_label else f"run {number}"


def read(objects: Iterable[Json], path: Path) -> Found:
    """`--append-result` adds a line for each run."""
    runs = {}
    for number, run in enumerate(objects, 1):
        requests = _requests_of(run, number, path)
        records = [_record(request, run) for request in requests]
        _date(records, requests, run)
        rate = _rate(run)
        for record in records:
            record.prompt_label = rate
        if records:
            runs[number] = records
    _keep_apart(runs)
    return Found("vLLM", as_requests([record for records in runs.values() for record in records]))
