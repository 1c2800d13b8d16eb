"""Each figure of a single request, defined once. docs/figures.md says what they mean."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import FLAGS, Chunk, Price, Record
from ttft_tui.core.text import estimate_tokens
from ttft_tui.core.units import MS, SECOND

READER_NS_PER_TOKEN = SECOND // 5
# No model streams 10,000 tokens a second to one user: such a reply was held back and sent at once.
BURST_NS_PER_TOKEN = MS // 10
# Ollama reports some load time for a model that is already in memory.
MODEL_LOAD_NS = 250 * MS


def stall_above(usual_ns: float) -> float:
    """The shortest wait that can be called a stall, where this one is usual."""
    return max(8 * usual_ns, usual_ns + 500 * MS)


def tokens_per_s(tpot_ns: float | None) -> float | None:
    return SECOND / tpot_ns if tpot_ns else None


def starts_answer(chunk: Chunk) -> bool:
    return chunk.kind == "tool" or (chunk.kind == "answer" and bool((chunk.text or "").strip()))


def relabel(chunks: Sequence[Chunk]) -> list[Chunk]:
    return [replace(chunk, kind="reasoning") if chunk.kind == "answer" else chunk for chunk in chunks]


def joined(chunks: Sequence[Chunk], *kinds: str) -> str:
    return "".join([chunk.text or "" for chunk in chunks if not kinds or chunk.kind in kinds])


def spread_tokens(chunks: Sequence[Chunk], tokens: int) -> list[float]:
    """How many tokens each chunk holds: one, and a share of the rest by its length."""
    each = min(1.0, tokens / len(chunks))
    per_char = (tokens - each * len(chunks)) / max(1, sum(chunk.chars for chunk in chunks))
    return [each + per_char * chunk.chars for chunk in chunks]


def time_per_token(chunks: Sequence[Chunk], tokens: Sequence[float]) -> int | None:
    """None when the reply came all at once, as there was then no pace to measure."""
    first = chunks[0].at_ns
    span = chunks[-1].at_ns - first
    later = sum(count for chunk, count in zip(chunks, tokens, strict=True) if chunk.at_ns > first)
    return round(span / later) if later and span >= max(MS, later * BURST_NS_PER_TOKEN) else None


def tokens_so_far(chunks: Sequence[Chunk]) -> int:
    """A guess for the screen, before usage arrives. Short chunks are a token each."""
    text = joined(chunks)
    return len(chunks) if len(text) < 7 * len(chunks) else estimate_tokens(text)


def reader_wait(chunks: Sequence[Chunk], tokens: Sequence[float], first_answer_ns: int) -> int:
    waited, busy_until = 0.0, 0.0
    for chunk, count in zip(chunks, tokens, strict=True):
        if chunk.kind != "reasoning" and chunk.at_ns >= first_answer_ns:
            waited += max(0, chunk.at_ns - busy_until)
            busy_until = max(busy_until, chunk.at_ns) + count * READER_NS_PER_TOKEN
    return round(waited)


def cost(price: Price, input_tokens: int, output_tokens: int, cached: int = 0, written: int = 0) -> float:
    dollars = (
        max(0, input_tokens - cached - written) * price.input
        + cached * (price.input if price.cached is None else price.cached)
        + written * (price.input if price.cache_write is None else price.cache_write)
        + output_tokens * price.output
    )
    return dollars / 1e6


def _hidden_tokens(record: Record) -> int:
    """Reasoning that was counted but not streamed, or streamed only as a short summary."""
    counted = record.reasoning_tokens or 0
    pieces = [chunk for chunk in record.chunks if chunk.kind == "reasoning"]
    shown = max(len(pieces), estimate_tokens(joined(pieces)))
    return counted - shown if shown < counted / 2 else 0


def complete(
    record: Record, prompt: str, price: Price | None, cache_writes: int = 0, doubtful_start: bool = False
) -> None:
    """Fills in all that follows from a finished request's chunks and reported usage."""
    chunks, flags = record.chunks, set(record.flags)
    if chunks and not record.output_tokens:
        record.output_tokens = max(1, estimate_tokens(joined(chunks)))
        flags.add("estimated_tokens")
    if chunks and record.input_tokens is None:
        record.input_tokens = estimate_tokens(prompt)
        flags.add("estimated_tokens")
    if hidden := _hidden_tokens(record):
        flags.add("hidden_reasoning")
    if record.cached_tokens:
        flags.add("cache_hit")
    if (record.server_load_ns or 0) >= MODEL_LOAD_NS:
        flags.add("model_load")
    if price and record.input_tokens is not None:
        counts = record.input_tokens, record.output_tokens or 0, record.cached_tokens or 0, cache_writes
        record.cost_usd = cost(price, *counts)

    if chunks:
        streamed = (record.output_tokens or 0) - hidden
        if streamed <= 0:  # the reported counts contradict each other
            streamed = max(1, estimate_tokens(joined(chunks)))
        tokens = spread_tokens(chunks, streamed)
        record.first_token_ns, record.first_token_kind = chunks[0].at_ns, chunks[0].kind
        record.last_token_ns = chunks[-1].at_ns
        record.first_answer_ns = next((chunk.at_ns for chunk in chunks if starts_answer(chunk)), None)
        record.tpot_ns = time_per_token(chunks, tokens)
        record.longest_gap_ns = max((b.at_ns - a.at_ns for a, b in pairwise(chunks)), default=0) or None
        if record.first_answer_ns is not None:
            record.reader_wait_ns = reader_wait(chunks, tokens, record.first_answer_ns)
        # A few words may well come in one frame, so only a longer reply is evidence.
        long_enough = len(chunks) >= 5 or streamed >= 50
        if record.tpot_ns is None and long_enough and not flags & {"not_streamed", "client_lag"}:
            flags.add("buffered")
    if doubtful_start:  # only now, as it moves every token alike and so cannot make a reply look buffered
        flags.add("client_lag")
    record.flags = [flag for flag in FLAGS if flag in flags]


def counts(record: Record) -> bool:
    """Whether the request enters the figures."""
    given_up = record.status == "cancelled" and record.first_token_ns is None
    return "warmup" not in record.flags and not given_up


def failed(record: Record) -> bool:
    return record.status not in ("ok", "cancelled")


def wait(record: Record, metric: Metric) -> tuple[int | None, bool]:
    """The wait, and whether it is only a lower bound because the request timed out first."""
    if metric == "total":
        value = record.last_token_ns if record.status == "ok" else None
    else:
        value = record.first_token_ns if metric == "ttft" else record.first_answer_ns
    if value is None and record.status == "timeout":
        return record.end_ns, True
    return value, False


def phases(record: Record) -> tuple[int | None, int | None, int]:
    """The first token, the first answer and the end, for drawing. An import may not tell the two apart."""
    untold = record.first_token_kind is None and record.first_answer_ns is None
    return record.first_token_ns, record.first_token_ns if untold else record.first_answer_ns, record.end_ns


def within(record: Record, budget: Budget) -> bool | None:
    """None when there is no limit, or the request was cancelled before it could tell."""
    if budget.limit_ns is None:
        return None
    if failed(record):
        return False
    value, _ = wait(record, budget.metric)
    if value is None and record.first_token_ns is not None and record.first_token_kind is None:
        return None  # an import that never measured this
    if value is None:
        return None if record.status == "cancelled" and record.end_ns <= budget.limit_ns else False
    if budget.keep_pace and (record.reader_wait_ns or 0) > (record.first_answer_ns or 0) + MS:
        return False
    return value <= budget.limit_ns
