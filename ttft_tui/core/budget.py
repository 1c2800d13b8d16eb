"""How long a use can wait. It is stored with each run, so its fields are never renamed or removed."""

from typing import Literal

from msgspec import Struct

Metric = Literal["ttft", "first_answer", "total"]


class Budget(Struct, frozen=True):
    """How long a use can wait. With no limit there is no verdict."""

    name: str = "chat"
    metric: Metric = "ttft"
    limit_ns: int | None = None
    keep_pace: bool = False
