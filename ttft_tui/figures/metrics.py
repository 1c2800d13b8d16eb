"""The rules for a single request: filling in its figures and flags, and judging it against a budget."""

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import Record, in_usual_order
from ttft_tui.core.tariff import Tariff, cost
from ttft_tui.core.text import estimate_tokens
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures.catalog import FIGURES, WAITS, Finished
from ttft_tui.figures.chunks import joined, spread_tokens

# Ollama reports some load time for a model that is already in memory.
MODEL_LOAD_NS = 250 * MS
# A few words may well come in one frame, so only a reply of this many chunks or tokens can be called buffered.
CHUNKS_TO_SHOW_BUFFERING = 5
TOKENS_TO_SHOW_BUFFERING = 50
# A stall is many times the usual wait, and also longer than it by enough for a person to notice.
STALL_TIMES_USUAL = 8
STALL_OVER_USUAL_NS = 500 * MS


def stall_above(usual_ns: float) -> float:
    """The shortest wait that can be called a stall, where this one is usual."""
    return max(STALL_TIMES_USUAL * usual_ns, usual_ns + STALL_OVER_USUAL_NS)


def tokens_per_s(tpot_ns: float | None) -> float | None:
    return SECOND / tpot_ns if tpot_ns else None


def complete(
    record: Record,
    prompt: str,
    tariff: Tariff | None,
    cache_writes: int = 0,
    doubtful_start: bool = False,
    image_tokens: int = 0,
) -> None:
    """Fills in all that follows from a finished request's chunks and reported usage."""
    record.prompt_chars = len(prompt)
    flags = set(record.flags)
    hidden_tokens = _hidden_tokens(record)
    if hidden_tokens:
        flags.add("hidden_reasoning")
    if record.cached_tokens:
        flags.add("cache_hit")
    if record.server_load_ns is not None and record.server_load_ns >= MODEL_LOAD_NS:
        flags.add("model_load")

    record.sentence_timed = True
    if record.chunks:
        if not record.output_tokens:
            record.output_tokens = _estimated_output(record)
            flags.add("estimated_tokens")
        if record.input_tokens is None:
            record.input_tokens = estimate_tokens(prompt) + image_tokens
            flags.add("estimated_tokens")
        streamed_tokens = record.output_tokens - hidden_tokens
        if streamed_tokens <= 0:  # the reported counts contradict each other
            streamed_tokens = _estimated_output(record)
        _compute_figures(record, streamed_tokens)
        if _looks_buffered(record, streamed_tokens):
            flags.add("buffered")

    if tariff:
        record.cost_usd = _cost_of(record, tariff, cache_writes)
    if doubtful_start:  # it moves every token alike, so it is no excuse for a reply that looks buffered
        flags.add("client_lag")
    record.flags = in_usual_order(flags)


def _hidden_tokens(record: Record) -> int:
    """Reasoning that was counted but not streamed, or streamed only as a short summary."""
    counted = record.reasoning_tokens
    if not counted:
        return 0
    pieces = [chunk for chunk in record.chunks if chunk.kind == "reasoning"]
    shown = max(len(pieces), estimate_tokens(joined(pieces)))
    mostly_hidden = shown < counted / 2
    return counted - shown if mostly_hidden else 0


def _estimated_output(record: Record) -> int:
    return max(1, estimate_tokens(joined(record.chunks)))


def _compute_figures(record: Record, streamed_tokens: int) -> None:
    request = Finished(record, record.chunks, spread_tokens(record.chunks, streamed_tokens))
    for figure in FIGURES.values():
        if figure.compute:
            setattr(record, figure.field, figure.compute(request))


def _looks_buffered(record: Record, streamed_tokens: int) -> bool:
    came_at_once = record.tpot_ns is None
    long_enough = len(record.chunks) >= CHUNKS_TO_SHOW_BUFFERING or streamed_tokens >= TOKENS_TO_SHOW_BUFFERING
    has_other_cause = "not_streamed" in record.flags or "client_lag" in record.flags
    return came_at_once and long_enough and not has_other_cause


def _cost_of(record: Record, tariff: Tariff, cache_writes: int) -> float | None:
    if record.input_tokens is None:
        return None
    # Tokens that a server does not report are not charged for.
    output_tokens = record.output_tokens or 0
    cached_tokens = record.cached_tokens or 0
    price = tariff.price(record.input_tokens, record.started_at)
    return cost(price, record.input_tokens, output_tokens, cached=cached_tokens, written=cache_writes)


def was_capped_unheard(record: Record) -> bool:
    """Whether our output cap ran out on hidden reasoning, before the model could send a token."""
    return record.status == "empty" and "capped" in record.flags


def is_our_fault(record: Record) -> bool:
    """Such a failure says nothing about the target."""
    return "client_fault" in record.flags or was_capped_unheard(record)


def is_run_up(record: Record) -> bool:
    """Whether it only warmed the target up, or was sent while a level of load was settling or ending."""
    return "warmup" in record.flags or "ramp" in record.flags


def counts(record: Record) -> bool:
    """Whether the request enters the figures."""
    given_up = record.status == "cancelled" and record.first_token_ns is None
    return not is_run_up(record) and not given_up and not is_our_fault(record)


def failed(record: Record) -> bool:
    return record.status not in ("ok", "cancelled")


def wait(record: Record, metric: Metric) -> tuple[int | None, bool]:
    """The wait, and whether it is only a lower bound because the request timed out first."""
    wait_ns = WAITS[metric].counted(record)
    if wait_ns is None and record.status == "timeout" and not WAITS[metric].is_unknown(record):
        return record.end_ns, True
    return wait_ns, False


def phases(record: Record) -> tuple[int | None, int | None, int]:
    """The first token, the first answer and the end, for drawing. An import may not tell the two apart."""
    told_apart = record.first_token_kind is not None or record.first_answer_ns is not None
    first_answer_ns = record.first_answer_ns if told_apart else record.first_token_ns
    return record.first_token_ns, first_answer_ns, record.end_ns


def within(record: Record, budget: Budget) -> bool | None:
    """None when there is no limit, or the request cannot tell."""
    if budget.limit_ns is None:
        return None
    if failed(record) or record.unusable:
        return False
    if WAITS[budget.metric].is_unknown(record):
        return None
    wait_ns: int | None = WAITS[budget.metric].counted(record)
    if wait_ns is None:
        imported_without_it = record.first_token_ns is not None and record.first_token_kind is None
        cancelled_in_time = record.status == "cancelled" and record.end_ns <= budget.limit_ns
        return None if imported_without_it or cancelled_in_time else False
    if budget.keep_pace and _reader_caught_up(record):
        return False
    return wait_ns <= budget.limit_ns


def _reader_caught_up(record: Record) -> bool:
    """Whether a reader had to wait again once the answer had begun. A millisecond allows for rounding."""
    if record.reader_wait_ns is None or record.first_answer_ns is None:
        return False
    return record.reader_wait_ns > record.first_answer_ns + MS
