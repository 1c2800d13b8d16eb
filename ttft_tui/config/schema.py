"""The keys of config files. docs/configuration.md describes them."""

from typing import Any, Literal

from msgspec import Struct

from ttft_tui.core.options import Options, Strings
from ttft_tui.core.record import Price
from ttft_tui.figures.catalog import KnownMetric


class Provider(Struct, frozen=True, kw_only=True):
    protocol: Literal["chat", "responses", "anthropic", "gemini", "ollama"] = "chat"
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
