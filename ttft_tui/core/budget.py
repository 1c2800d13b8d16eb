"""How long a use can wait. It is stored with each run, so its fields are never renamed or removed."""

from msgspec import Struct

# The name of a figure that a budget can limit: a key of `figures.catalog.WAITS`.
Metric = str


class Budget(Struct, frozen=True):
    """How long a use can wait. With no limit there is no verdict."""

    name: str = "chat"
    metric: Metric = "ttft"
    limit_ns: int | None = None
    keep_pace: bool = False
