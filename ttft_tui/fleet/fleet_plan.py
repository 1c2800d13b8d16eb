"""What the coordinator is told when it starts."""

from msgspec import Struct

from ttft_tui.config.schema import Provider, TargetEntry
from ttft_tui.core.plan import Plan

# How long engines get to hand in their last requests when a run ends.
LAST_RECORDS_S = 3


class MetricsPage(Struct, frozen=True, kw_only=True):
    """A page that was only `guessed` may be missing without a word."""

    label: str
    model: str
    url: str
    headers: dict[str, str] = {}
    ca_file: str | None = None
    proxy: str | None = None
    guessed: bool = False


class Recipe(Struct, frozen=True, kw_only=True):
    """A target as the user wrote it, from which a worker makes its endpoint with keys of its own."""

    entry: TargetEntry
    provider: Provider


class FleetPlan(Struct, frozen=True, kw_only=True):
    """On a `cluster`, each endpoint that has a recipe is sent without its secrets."""

    plan: Plan
    cluster: str | None = None
    recipes: dict[str, Recipe] = {}
    pages: list[MetricsPage] = []
