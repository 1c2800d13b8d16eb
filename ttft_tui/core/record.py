"""What is stored: a `Record` per request and a `RunInfo` per run.

The field names here are those of journals and recordings, so they are never renamed or removed.
A new field needs a default, and goes after the others. The Parquet schema follows from the types, and
docs/recordings.md describes each field.
"""

from collections.abc import Container
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from ttft_tui.core.allotment import Allotment
from ttft_tui.core.options import Settings

FORMAT = 1

Kind = Literal["reasoning", "answer", "tool"]
Status = Literal["ok", "error", "timeout", "truncated", "empty", "cancelled"]
KNOWN_STATUSES = get_args(Status)
# Nanoseconds since 1970. As a field of `Record`, it is stored as a UTC datetime.
UnixNs = Annotated[int, Meta(extra={"unix_time": True})]

FLAGS = (
    "buffered",
    "not_streamed",
    "unterminated",
    "hidden_reasoning",
    "capped",
    "cache_hit",
    "model_load",
    "estimated_tokens",
    "client_lag",
    "warmup",
    "simulated",
    "client_fault",
    "odd_finish",
    "step_limit",
    "retry",
    "original",
    "ramp",
)

# The fields of a record that hold the provider's own words about the request.
PROVIDER_NOTES = ("finish_reason", "request_id", "region", "service_tier", "upstream")

# Providers whose server we start, on a port chosen then.
STARTED_BY_US = ("sim", "hf")


def in_usual_order(flags: Container[str]) -> list[str]:
    """Those that this version knows."""
    return [flag for flag in FLAGS if flag in flags]


def with_flag(flags: list[str], added: str) -> list[str]:
    return in_usual_order([*flags, added])


class Block(Struct, frozen=True, gc=False):
    """A part of a request: its `settings`, its `tools`, or a message from the `system`, `user`, `assistant` or `tool`.

    `chars` is the length of its text. Equal blocks have the same `digest`.
    """

    number: int
    kind: str
    digest: str
    chars: int


class Chunk(Struct, frozen=True, array_like=True, gc=False):
    """A piece of a reply. `text` is None in a run that keeps only lengths.

    A journal holds it as an array, so the order of its fields is part of the format.
    """

    at_ns: int
    kind: Kind
    text: str | None
    chars: int


class Record(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One request. What was not measured is None, never 0."""

    request: int
    round: int
    target: str
    model: str
    length: int | None = None
    prompt_label: str | None = None
    concurrency: int | None = None
    cache: str | None = None
    slot: int = 0
    response_id: str | None = None

    status: Status = "ok"
    http_status: int | None = None
    error: str | None = None
    rest_ns: int | None = None
    stopped: bool = False

    # Unix time, then two instants on the run's own clock.
    started_at: UnixNs = 0
    began_ns: int = 0
    start_ns: int = 0

    # Instants, counted from `start_ns`.
    headers_ns: int | None = None
    first_token_ns: int | None = None
    first_token_kind: Kind | None = None
    first_answer_ns: int | None = None
    last_token_ns: int | None = None
    relabel_ns: int | None = None
    end_ns: int = 0

    # Durations.
    dns_ns: int | None = None
    connect_ns: int | None = None
    tls_ns: int | None = None
    late_ns: int | None = None
    tpot_ns: int | None = None
    longest_gap_ns: int | None = None
    reader_wait_ns: int | None = None
    server_queue_ns: int | None = None
    server_load_ns: int | None = None
    server_prefill_ns: int | None = None

    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None

    flags: list[str] = []
    prompt: str | None = None
    chunks: list[Chunk] = []

    # In the provider's own words, where it gave them.
    finish_reason: str | None = None
    request_id: str | None = None
    region: str | None = None
    service_tier: str | None = None
    upstream: str | None = None

    # Kept even where the prompt's text is not.
    prompt_chars: int | None = None

    # An instant. Without `sentence_timed`, as in an import, None does not mean that the reply had no sentence.
    first_sentence_ns: int | None = None
    sentence_timed: bool = False

    # Why a reply that ended well is of no use.
    unusable: str | None = None

    # The request's place in a conversation. One that fails ends it, and has the count of the turns that were left.
    conversation: int | None = None
    turn: int | None = None
    step: int | None = None
    ends_turn: bool = False
    turns_unreached: int | None = None

    # What was sent, as ranges of blocks' numbers. A record has the blocks that no earlier one has, and their JSON.
    blocks: str | None = None
    new_blocks: list[Block] | None = None
    new_texts: list[str] | None = None

    # The arrivals a second that it was one of, and the engine that sent it where there were several.
    rate: float | None = None
    worker: str | None = None


class Price(Struct, frozen=True):
    """US dollars per million tokens."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


class Target(Struct, frozen=True, kw_only=True):
    """What may be shown and stored about a target: nothing here is secret."""

    label: str
    model: str
    provider: str = "chat"
    protocol: str = "chat"
    url: str = ""
    key_env: str | None = None
    headers: list[str] = []
    body: dict[str, Any] = {}
    proxy: str | None = None
    price: Price | None = None
    tokenizer: str | None = None
    warmup: int = 0
    simulated: bool = False
    reasoning_asked: str | None = None
    reasoning_sent: str | None = None
    key_command: str | None = None  # only the program's name
    original: bool = False  # in a rerun, one whose replies were recorded earlier

    @property
    def key_origin(self) -> str:
        if self.key_command:
            return f"from key_command ({self.key_command})"
        return self.key_env or "none"

    @property
    def started_by_us(self) -> bool:
        return self.provider in STARTED_BY_US


class Level(Struct, frozen=True, kw_only=True):
    """A level that a search for capacity saw to its end. `shortfall` says why its load was not held, if it was not.

    It was `beyond_us` if this client was the limit.
    """

    target: str
    users: int
    shortfall: str | None = None
    beyond_us: bool = False


class ServerState(Struct, frozen=True, array_like=True, gc=False):
    """What a target's own metrics said at an instant of the run's clock. `memory_used` is a share of its KV cache."""

    target: str
    at_ns: int
    waiting: float | None = None
    running: float | None = None
    memory_used: float | None = None
    preemptions: float | None = None


class RunInfo(Struct, frozen=True, kw_only=True):
    """`ended` says why the run ended. It stays None while it runs, and after a crash."""

    format: int = FORMAT
    started_at: int = 0
    settings: Settings = Settings()
    targets: list[Target] = []
    tags: dict[str, str] = {}
    environment: dict[str, str] = {}
    ended: str | None = None
    planned: list[Allotment] = []
    untimed: int = 0  # what passed through a tap, and is no request of this recording
    levels: list[Level] = []
    server_states: list[ServerState] = []
    workers: list[str] = []
    lost_workers: list[str] = []

    @property
    def is_imported(self) -> bool:
        return "imported_from" in self.environment
