"""The options of a run as users give them, and the settings that are stored with it."""

from msgspec import Struct

from ttft_tui.core.budget import Budget
from ttft_tui.core.choices import Cache, Connection
from ttft_tui.core.units import SECOND

Strings = str | list[str]
Numbers = int | str | list[int | str]


class Options(Struct, frozen=True, kw_only=True):
    """The flags of `run` that a config file's [defaults] and `measure()` also take. None is unset."""

    n: int | None = None
    prompt: Strings | None = None
    prompts: str | None = None
    system: str | None = None
    lengths: Numbers | None = None
    tokenizer: Strings | None = None
    corpus: str | None = None
    max_tokens: int | None = None
    concurrency: Numbers | None = None
    rate: float | None = None
    serial: bool | None = None
    pause: str | None = None
    cache: Strings | None = None
    connection: str | None = None
    timeout: str | None = None
    warmup: int | None = None
    reasoning: Strings | None = None
    body: Strings | None = None
    header: Strings | None = None
    key_env: Strings | None = None
    budget: str | None = None
    baseline: str | None = None
    max_cost: float | None = None
    tag: Strings | None = None
    no_text: bool | None = None
    seed: int | None = None


def in_rounds(concurrency: int | None, rate: float | None = None) -> bool:
    """Whether requests at this level of load go in rounds, where each waits for the other targets."""
    return concurrency == 1 and not rate


class Settings(Struct, frozen=True, kw_only=True):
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

    @property
    def in_rounds(self) -> bool:
        """Whether the whole run is."""
        return len(self.concurrency) == 1 and in_rounds(self.concurrency[0], self.rate)

    @property
    def is_watch(self) -> bool:
        return self.every_ns is not None
