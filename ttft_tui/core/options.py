"""The options of a run as users give them, and the settings that are stored with it.

Each option is declared in `Options`. Its flag, help, config key, checks and completion all follow from that.
"""

import os
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any, TypedDict, get_args

from msgspec import Struct

from ttft_tui.core import limits
from ttft_tui.core.budget import Budget
from ttft_tui.core.choices import LEVELS, Cache, Connection, History
from ttft_tui.core.option_kinds import (
    Choice,
    Choices,
    Count,
    Counts,
    Duration,
    DurationRange,
    File,
    Number,
    Pattern,
    Rates,
    Switch,
    Text,
    declared_in,
)
from ttft_tui.core.units import SECOND

Strings = str | list[str]
Numbers = int | str | list[int | str]
PathLike = str | os.PathLike[str]

DEFAULT_BUDGET = "chat"
# The fewest clean requests that can pass --check are 59.
N_FOR_CHECK = 60
N_CONVERSATIONS = 5


class Section(StrEnum):
    """The headings of `--help`, in order."""

    WHAT = "What to send"
    HOW = "How to send it"
    SHAPING = "Shaping the request (LABEL= limits each to one target)"
    JUDGING = "Judging"
    LOOKING = "Looking at the data"
    OUTPUT = "Recording and output"


class Options(Struct, frozen=True, kw_only=True):
    """The flags of `run` that a config file's [defaults] and `measure()` also take. None is unset."""

    n: Annotated[
        int | None,
        Count(
            spelling="-n",
            placeholder="N",
            title="Count",
            also="number requests rounds samples how many",
            help=(
                f"Requests per target and case. Default {{default}}, or {N_FOR_CHECK} with --check. "
                f"Or conversations, by default {N_CONVERSATIONS}."
            ),
            section=Section.WHAT,
            low=1,
            high=10**9,
            default=20,
            setting="n",
        ),
    ] = None
    prompt: Annotated[
        Strings | None,
        Text(
            spelling="-p --prompt",
            placeholder="TEXT",
            title="Prompts",
            also="question ask",
            help="A prompt; repeat for more. Default: built-in questions.",
            section=Section.WHAT,
            repeats=True,
            in_watch="flag",
        ),
    ] = None
    prompts: Annotated[
        str | None,
        File(
            spelling="--prompts",
            placeholder="FILE",
            title="Prompt file",
            also="data set csv",
            help="Prompts or a data set, as text, CSV, JSON or Parquet.",
            section=Section.WHAT,
        ),
    ] = None
    turns: Annotated[
        int | None,
        Count(
            spelling="--turns",
            placeholder="N",
            title="Turns",
            help="Hold conversations of up to so many turns.",
            section=Section.WHAT,
            low=1,
            high=1000,
            setting="turns",
        ),
    ] = None
    conversations: Annotated[
        str | None,
        File(
            spelling="--conversations",
            placeholder="FILE",
            title="Conversations",
            also="dialogue tools agent",
            help="Your own conversations, or support, voice or coding.",
            section=Section.WHAT,
        ),
    ] = None
    history: Annotated[
        str | None,
        Choice(
            spelling="--history",
            placeholder="live|recorded",
            title="History",
            help="Send back each model's own replies, or the file's. Default {default}.",
            section=Section.WHAT,
            choices=get_args(History),
            default="live",
            setting="history",
        ),
    ] = None
    expect: Annotated[
        str | None,
        Pattern(
            spelling="--expect",
            placeholder="REGEX",
            title="Answer must match",
            also="regex check",
            help="An answer that does not match is unusable.",
            section=Section.WHAT,
            setting="expect",
        ),
    ] = None
    column: Annotated[
        Strings | None,
        Text(
            spelling="--column",
            placeholder="FIELD=COLUMN",
            title="File columns",
            help="Where that file has its prompt, context, system or label.",
            section=Section.WHAT,
            repeats=True,
        ),
    ] = None
    system: Annotated[
        str | None,
        Text(
            spelling="--system",
            placeholder="TEXT|@FILE",
            title="System prompt",
            also="instructions persona",
            help="A system prompt.",
            section=Section.WHAT,
            in_watch="flag_and_config",
        ),
    ] = None
    lengths: Annotated[
        Numbers | None,
        Counts(
            spelling="--lengths",
            placeholder="30,500,10k",
            title="Prompt lengths",
            also="size long context",
            help="Generated prompts of these token counts.",
            section=Section.WHAT,
            setting="lengths",
        ),
    ] = None
    tokenizer: Annotated[
        Strings | None,
        Text(
            spelling="--tokenizer",
            placeholder="[LABEL=]NAME",
            title="Tokenizer",
            help="A Hugging Face tokenizer, for exact lengths.",
            section=Section.WHAT,
            repeats=True,
        ),
    ] = None
    corpus: Annotated[
        str | None,
        File(
            spelling="--corpus",
            placeholder="FILE",
            title="Filler text",
            help="Your own text, to fill generated prompts.",
            section=Section.WHAT,
        ),
    ] = None
    max_tokens: Annotated[
        int | None,
        Count(
            spelling="--max-tokens",
            placeholder="N",
            title="Output cap",
            also="max tokens limit length",
            help="Output cap. Default {default}.",
            section=Section.WHAT,
            low=1,
            high=10**9,
            default=2048,
            setting="max_tokens",
            in_watch="flag_and_config",
        ),
    ] = None
    concurrency: Annotated[
        Numbers | None,
        Counts(
            spelling="--concurrency",
            placeholder="1,4,16",
            title="Streams at once",
            also="load parallel users",
            help="Streams in flight per target. Default {default}, in rounds.",
            section=Section.HOW,
            default=1,
            setting="concurrency",
        ),
    ] = None
    rate: Annotated[
        float | str | list[float | str] | None,
        Rates(
            spelling="--rate",
            placeholder="1,5,20",
            title="Arrivals a second",
            also="load rps qps",
            help="Random arrivals per second and target.",
            section=Section.HOW,
            low=0.0001,
            high=10**5,
            setting="rate",
            list_setting="rates",
        ),
    ] = None
    serial: Annotated[
        bool | None,
        Switch(
            spelling="--serial/--together",
            title="One at a time",
            also="together",
            help="One request at a time, or all targets at once.",
            section=Section.HOW,
            setting="serial",
            in_watch="flag_and_config",
        ),
    ] = None
    pause: Annotated[
        str | None,
        DurationRange(
            spelling="--pause",
            placeholder="1s|2s..8s",
            title="Pause",
            also="think time delay",
            help="A rest between rounds, or a user's time to think.",
            section=Section.HOW,
            default="0",
            setting="pause_ns",
            top_setting="pause_max_ns",
        ),
    ] = None
    cache: Annotated[
        Strings | None,
        Choices(
            spelling="--cache",
            placeholder="bust,prefix,reuse",
            title="Prompt cache",
            also="caching",
            help="How much the prompt cache may help. Default {default}.",
            section=Section.WHAT,
            choices=get_args(Cache),
            noun="mode",
            default="bust",
            setting="cache",
        ),
    ] = None
    connection: Annotated[
        str | None,
        Choice(
            spelling="--connection",
            placeholder="reuse|new",
            title="Connection",
            also="keep-alive tls cold",
            help="With new, DNS, TCP and TLS count. Default {default}.",
            section=Section.HOW,
            choices=get_args(Connection),
            default="reuse",
            setting="connection",
            in_watch="flag_and_config",
        ),
    ] = None
    timeout: Annotated[
        str | None,
        Duration(
            spelling="--timeout",
            placeholder="240s",
            title="Timeout",
            help="The longest wait for a first or a next token.",
            section=Section.HOW,
            default="240s",
            setting="timeout_ns",
            in_watch="flag_and_config",
        ),
    ] = None
    warmup: Annotated[
        int | None,
        Count(
            spelling="--warmup",
            placeholder="N",
            title="Warm-ups",
            help="Extra requests, left out of the figures.",
            section=Section.HOW,
            low=0,
            high=10**6,
            in_watch="flag",
        ),
    ] = None
    reasoning: Annotated[
        Strings | None,
        Text(
            spelling="--reasoning",
            placeholder="off|low|medium|high",
            title="Reasoning",
            also="thinking effort",
            help="Set the provider's reasoning switch.",
            section=Section.SHAPING,
            repeats=True,
            suggestions=LEVELS,
            in_watch="flag_and_config",
        ),
    ] = None
    body: Annotated[
        Strings | None,
        Text(
            spelling="--body",
            placeholder="JSON",
            title="Extra fields",
            also="temperature top_p sampling json parameters",
            help='Extra fields, such as {"temperature": 0.2}; null removes one.',
            section=Section.SHAPING,
            repeats=True,
            in_watch="flag_and_config",
        ),
    ] = None
    header: Annotated[
        Strings | None,
        Text(
            spelling="--header",
            placeholder="'K: V'",
            title="Headers",
            help="An extra header. ${NAME} reads a variable.",
            section=Section.SHAPING,
            repeats=True,
            in_watch="flag_and_config",
        ),
    ] = None
    key_env: Annotated[
        Strings | None,
        Text(
            spelling="--key-env",
            placeholder="NAME",
            title="Key variable",
            also="api key token",
            help="The variable that holds the key.",
            section=Section.SHAPING,
            repeats=True,
            in_watch="flag_and_config",
        ),
    ] = None
    budget: Annotated[
        str | None,
        Text(
            spelling="--budget",
            placeholder="NAME",
            title="Budget",
            also="slo sla target limit",
            help="chat, voice, speech, support, longform, batch, or a duration.",
            section=Section.JUDGING,
            default=DEFAULT_BUDGET,
            in_watch="flag_and_config",
        ),
    ] = None
    baseline: Annotated[
        str | None,
        Text(
            spelling="--baseline",
            placeholder="LABEL",
            title="Baseline",
            also="gateway proxy overhead",
            help="Measure what the other targets add to this one.",
            section=Section.JUDGING,
            setting="baseline",
        ),
    ] = None
    max_cost: Annotated[
        float | None,
        Number(
            spelling="--max-cost",
            placeholder="USD",
            title="Cost cap",
            also="money spend dollars price",
            help="Stop at this spend. Default {default}.",
            section=Section.HOW,
            low=0,
            high=10**9,
            default=5,
            setting="max_cost",
            in_watch="flag_and_config",
        ),
    ] = None
    tag: Annotated[
        Strings | None,
        Text(
            spelling="--tag",
            placeholder="K=V",
            title="Tags",
            also="label",
            help="A tag on the recording; repeat for more.",
            section=Section.OUTPUT,
            repeats=True,
            in_watch="flag_and_config",
        ),
    ] = None
    no_text: Annotated[
        bool | None,
        Switch(
            spelling="--no-text/--text",
            title="Timings only",
            also="privacy",
            help="Keep timings and lengths only, or the text too.",
            section=Section.OUTPUT,
            in_watch="flag",
        ),
    ] = None
    seed: Annotated[
        int | None,
        Count(
            spelling="--seed",
            placeholder="N",
            title="Seed",
            also="random",
            help="The same prompts and order again.",
            section=Section.WHAT,
            low=0,
            high=2**63 - 1,
            setting="seed",
            in_watch="flag",
        ),
    ] = None
    workers: Annotated[
        int | None,
        Count(
            spelling="--workers",
            placeholder="N",
            title="Workers",
            also="processes",
            help="Share a load among so many processes. Default: as many as it needs.",
            section=Section.HOW,
            low=1,
            high=limits.WORKERS,
            setting="workers",
        ),
    ] = None
    cluster: Annotated[
        str | None,
        Text(
            spelling="--cluster",
            placeholder="ADDRESS",
            title="Dask cluster",
            also="machines regions",
            help="Send from each worker of this Dask cluster.",
            section=Section.HOW,
        ),
    ] = None
    server_metrics: Annotated[
        Strings | None,
        Text(
            spelling="--server-metrics",
            placeholder="[LABEL=]URL",
            title="Server metrics",
            also="prometheus",
            help="The server's Prometheus page, to read beside the run.",
            section=Section.JUDGING,
            repeats=True,
        ),
    ] = None


OPTIONS = declared_in(Options)
# A search chooses these itself, or has no use for them.
NOT_IN_A_SEARCH = ("n", "concurrency", "rate", "serial", "baseline")
# The recording says what is asked.
NOT_IN_A_RERUN = ("prompt", "prompts", "conversations", "history", "column", "lengths", "tokenizer", "corpus")


# A type checker cannot work keywords out from `Options`, so they are listed again. A test holds the two equal.
class RunOptions(TypedDict, total=False):
    """The flags of `ttft-tui run`, with underscores. Durations are text, such as "500ms"."""

    n: int
    prompt: str | Sequence[str]
    prompts: PathLike
    turns: int
    conversations: PathLike
    history: str
    expect: str
    column: str | Sequence[str]
    system: str
    lengths: str | Sequence[int]
    tokenizer: str | Sequence[str]
    corpus: PathLike
    max_tokens: int
    concurrency: int | str | Sequence[int]
    rate: float | str | Sequence[float]
    serial: bool
    pause: str
    cache: str | Sequence[str]
    connection: str
    timeout: str
    warmup: int
    reasoning: str | Sequence[str]
    body: str | Sequence[str]
    header: str | Sequence[str]
    key_env: str | Sequence[str]
    budget: str
    baseline: str
    max_cost: float
    tag: str | Sequence[str]
    no_text: bool
    seed: int
    workers: int
    cluster: str
    server_metrics: str | Sequence[str]


def in_rounds(concurrency: int | None, rate: float | None = None) -> bool:
    """Whether requests at this level of load go in rounds, where each waits for the other targets."""
    return concurrency == 1 and not rate


class Settings(Struct, frozen=True, kw_only=True):
    """How a run was made. It is stored with the run, so its fields are never renamed or removed.

    A default here is what an import, or a recording that lacks the field, reads as.
    """

    n: int = 20
    max_tokens: int = 2048
    timeout_ns: int = 240 * SECOND
    concurrency: list[int] = []
    rate: float | None = None
    cache: list[Cache] = []
    lengths: list[int] = []
    connection: Connection = "reuse"
    serial: bool = False
    pause_ns: int = 0
    every_ns: int | None = None
    seed: int = 0
    budget: Budget = Budget("chat", "ttft", SECOND)
    baseline: str | None = None
    max_cost: float = 5.0
    keep_text: bool = True
    pause_max_ns: int | None = None
    turns: int | None = None
    history: History | None = None
    expect: str | None = None
    tapped: bool = False
    rates: list[float] = []
    workers: int = 1
    up_to: int | None = None

    @property
    def all_rates(self) -> list[float]:
        if self.rates:
            return self.rates
        return [self.rate] if self.rate else []

    @property
    def is_search(self) -> bool:
        """Whether it looks for a capacity, and so chooses its levels as it goes."""
        return self.up_to is not None

    @property
    def is_load(self) -> bool:
        return self.is_search or self.rate is not None or max(self.concurrency, default=1) > 1

    @property
    def has_pauses(self) -> bool:
        return self.pause_ns > 0 or self.pause_max_ns is not None

    @property
    def has_lulls(self) -> bool:
        """Whether time with no request open is part of the load, as between arrivals."""
        return self.is_search or self.rate is not None or self.has_pauses

    @property
    def has_conversations(self) -> bool:
        return self.history is not None

    @property
    def in_rounds(self) -> bool:
        """Whether the whole run goes in rounds."""
        return len(self.concurrency) == 1 and in_rounds(self.concurrency[0], self.rate)

    @property
    def is_watch(self) -> bool:
        return self.every_ns is not None


def read_settings(options: Options) -> Settings:
    """Checks each option on its own, and puts those that name a `setting` there."""
    values: dict[str, Any] = {}
    for name, option in OPTIONS.items():
        values |= option.as_settings(getattr(options, name))
    return Settings(**values)
