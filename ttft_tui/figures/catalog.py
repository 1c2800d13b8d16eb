"""The table of figures. Tallies, budgets, the columns of exports and the screens all read it.

A new figure is a field of `Record` and a row in `LATER_FIGURES`. docs/figures.md says what each one means.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from ttft_tui.core.budget import Metric
from ttft_tui.core.record import Chunk, Record
from ttft_tui.core.units import MS, SECOND, show_cost, show_duration
from ttft_tui.figures import sentences
from ttft_tui.figures.chunks import starts_answer, time_per_token

READER_NS_PER_TOKEN = SECOND // 5


class Unit(Struct, frozen=True, kw_only=True):
    """How a stored value is shown, and how it is exported: divided, rounded, and with a suffix on its column."""

    show: Callable[[Any], str]
    suffix: str = ""
    divisor: int = 1
    decimals: int | None = None
    stored_as_float: bool = False


DURATION = Unit(show=show_duration, suffix="_ms", divisor=MS, decimals=3)
COUNT = Unit(show="{:,}".format)
DOLLARS = Unit(show=show_cost, suffix="_usd", decimals=10, stored_as_float=True)
WORD = Unit(show=str)


class Finished(Struct, frozen=True, gc=False):
    """A finished request that had at least one chunk. `tokens` says how many tokens each chunk holds."""

    record: Record
    chunks: list[Chunk]
    tokens: list[float]


class Definition(Struct, frozen=True):
    """One figure of a request, kept in this `field` of its record.

    `compute` may read the fields of the rows above it. Without one, the engine or the server gives the value.

    `use` says how far the figure goes. Every figure is a column of the requests table. A `summary` figure also has
    percentiles, and is never negative. A `wait` has them too, counts from the request's start, and can have a budget.

    One that counts `only_if_ok` describes a whole reply. If the request did not end well, the figure is still
    stored and exported with that request, but enters nothing else.

    `sought_if` names a field that says whether the figure was looked for. Where it was not, a request cannot tell.
    """

    name: str
    field: str
    unit: Unit
    words: str
    compute: Callable[[Finished], object] | None = None
    use: Literal["request", "summary", "wait"] = "request"
    only_if_ok: bool = False
    sought_if: str | None = None

    def is_unknown(self, record: Record) -> bool:
        was_sought = self.sought_if is None or getattr(record, self.sought_if)
        return not was_sought and self.stored(record) is None

    def stored(self, record: Record) -> Any:
        return getattr(record, self.field)

    def counted(self, record: Record) -> Any:
        """The value, or None where it does not count."""
        if self.only_if_ok and record.status != "ok":
            return None
        return getattr(record, self.field)


def _first_token(request: Finished) -> int:
    return request.chunks[0].at_ns


def _first_token_kind(request: Finished) -> str:
    return request.chunks[0].kind


def _first_answer(request: Finished) -> int | None:
    for chunk in request.chunks:
        if starts_answer(chunk):
            return chunk.at_ns
    return None


def _first_sentence(request: Finished) -> int | None:
    return sentences.first_of_reply(request.record)


def _last_token(request: Finished) -> int:
    return request.chunks[-1].at_ns


def _tpot(request: Finished) -> int | None:
    return time_per_token(request.chunks, request.tokens)


def _longest_gap(request: Finished) -> int | None:
    """None when the reply came in one read, as no gap could be seen."""
    gaps = [later.at_ns - earlier.at_ns for earlier, later in pairwise(request.chunks)]
    longest = max(gaps, default=0)
    return longest if longest else None


def _reader_wait(request: Finished) -> int | None:
    """How long someone who reads the answer as it comes has nothing to read."""
    first_answer_ns = request.record.first_answer_ns
    if first_answer_ns is None:
        return None
    waited_ns = 0.0
    reading_until_ns = 0.0
    for chunk, tokens in zip(request.chunks, request.tokens, strict=True):
        if chunk.kind == "reasoning" or chunk.at_ns < first_answer_ns:
            continue
        if chunk.at_ns > reading_until_ns:
            waited_ns += chunk.at_ns - reading_until_ns
            reading_until_ns = chunk.at_ns
        reading_until_ns += tokens * READER_NS_PER_TOKEN
    return round(waited_ns)


# In the order of their columns. Other columns follow these, and no column ever moves, so add no row here.
FIRST_FIGURES = (
    Definition("ttft", "first_token_ns", DURATION, "first token", _first_token, use="wait"),
    Definition("first_token_kind", "first_token_kind", WORD, "first token's kind", _first_token_kind),
    Definition("first_answer", "first_answer_ns", DURATION, "first answer", _first_answer, use="wait"),
    Definition("total", "last_token_ns", DURATION, "total time", _last_token, use="wait", only_if_ok=True),
    Definition("tpot", "tpot_ns", DURATION, "time per token", _tpot, use="summary", only_if_ok=True),
    Definition("longest_gap", "longest_gap_ns", DURATION, "longest gap", _longest_gap, use="summary", only_if_ok=True),
    Definition("reader_wait", "reader_wait_ns", DURATION, "reader wait", _reader_wait, use="summary", only_if_ok=True),
    Definition("dns", "dns_ns", DURATION, "DNS"),
    Definition("connect", "connect_ns", DURATION, "TCP"),
    Definition("tls", "tls_ns", DURATION, "TLS"),
    Definition("headers", "headers_ns", DURATION, "headers at"),
    Definition("late", "late_ns", DURATION, "late by"),
    Definition("server_queue", "server_queue_ns", DURATION, "server queue"),
    Definition("server_load", "server_load_ns", DURATION, "server load"),
    Definition("server_prefill", "server_prefill_ns", DURATION, "server prefill"),
    Definition("input_tokens", "input_tokens", COUNT, "in"),
    Definition("output_tokens", "output_tokens", COUNT, "out"),
    Definition("reasoning_tokens", "reasoning_tokens", COUNT, "reasoning"),
    Definition("cached_tokens", "cached_tokens", COUNT, "cached"),
    Definition("cost", "cost_usd", DOLLARS, "cost"),
)
# A new figure goes at the end of these. Their columns come last in each table.
LATER_FIGURES: tuple[Definition, ...] = (
    Definition(
        "first_sentence",
        "first_sentence_ns",
        DURATION,
        "first sentence",
        _first_sentence,
        use="wait",
        sought_if="sentence_timed",
    ),
)

FIGURES = {figure.name: figure for figure in (*FIRST_FIGURES, *LATER_FIGURES)}
SUMMARISED = {name: figure for name, figure in FIGURES.items() if figure.use != "request"}
WAITS = {name: figure for name, figure in FIGURES.items() if figure.use == "wait"}

# The type that a config file's `metric` is checked against. mypy cannot follow a Literal that is made from a table.
if TYPE_CHECKING:
    KnownMetric = Metric
else:
    KnownMetric = Literal[tuple(WAITS)]
