"""The keys of config files. docs/configuration.md describes them."""

from typing import Any, Literal

from msgspec import Struct, field

from ttft_tui.core.issued_key import KeyCommand
from ttft_tui.core.options import Options, Strings
from ttft_tui.core.record import Price
from ttft_tui.core.text import is_invisible
from ttft_tui.figures.catalog import KnownMetric

ProtocolName = Literal["chat", "responses", "anthropic", "gemini", "ollama"]
# From least to most. No flag asks for `minimal`, but it is the nearest to `off` that some models have.
Level = Literal["off", "minimal", "low", "medium", "high"]
# Text that may be the start of a marker is held back, so a marker must be short.
MARKER_CHARS = 200


class MarkerEntry(Struct, frozen=True, kw_only=True):
    """What a model writes before and after its reasoning."""

    opening: str
    closing: str

    def __post_init__(self) -> None:
        for text in (self.opening, self.closing):
            visible = "".join(text.split())
            if not visible or is_invisible(visible):
                raise ValueError("a marker cannot be blank")
            if len(text) > MARKER_CHARS:
                raise ValueError(f"a marker has at most {MARKER_CHARS} characters")


class ModelRule(Struct, frozen=True, kw_only=True):
    """Keys of a provider that are different for the models that `match`."""

    match: Strings
    protocol: ProtocolName | None = None
    url: str | None = None
    url_env: str | None = None
    root: str | None = None
    route: str | None = None
    region_env: Strings | None = None
    project_env: Strings | None = None
    body: dict[str, Any] | None = None
    reasoning: dict[str, dict[str, Any]] | None = None
    levels: list[Level] | None = None
    cache_mark: dict[str, Any] | None = None
    markers: list[MarkerEntry] | None = None


class Provider(Struct, frozen=True, kw_only=True):
    protocol: ProtocolName = "chat"
    url: str | None = None
    url_env: str | None = None
    root: str | None = None
    key_env: Strings = []
    key_optional: bool = False
    key_header: str | None = None
    cap_field: str = "max_tokens"
    ask_usage: bool = True
    local: bool = False
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}
    reasoning: dict[str, dict[str, Any]] = {}
    prices: str | None = None
    ca_file: str | None = None
    token_env: str | None = None
    route: str | None = None
    region: str | None = None
    region_env: Strings = []
    project: str | None = None
    project_env: Strings = []
    levels: list[Level] = field(default_factory=lambda: ["off", "low", "medium", "high"])
    cache_mark: dict[str, Any] = {}
    markers: list[MarkerEntry] = []
    key_command: KeyCommand | None = None
    models: list[ModelRule] = []


class TargetEntry(Struct, frozen=True, kw_only=True):
    model: str
    provider: str = "chat"
    url: str | None = None
    key_env: str | None = None
    headers: dict[str, str] = {}
    body: dict[str, Any] = {}
    reasoning: str | None = None
    tokenizer: str | None = None
    ca_file: str | None = None
    price: Price | None = None
    key_command: KeyCommand | None = None


class BudgetEntry(Struct, frozen=True, kw_only=True):
    within: str | None = None
    metric: KnownMetric = "ttft"
    keep_pace: bool = False


class Config(Struct, frozen=True, kw_only=True):
    theme: str | None = None
    defaults: Options | None = None
    targets: dict[str, TargetEntry] = {}
    providers: dict[str, Provider] = {}
    budgets: dict[str, BudgetEntry] = {}
    keys: dict[str, str] = {}
