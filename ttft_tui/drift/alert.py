"""An alert, as it is kept until it is sent."""

from typing import Literal

from msgspec import Struct


class Alert(Struct, kw_only=True):
    """The body of a webhook. `id` is the same for an episode's start and end."""

    text: str
    event: Literal["start", "end", "paused", "resumed"]
    id: str | None = None
    target: str | None = None
    kind: str | None = None
    since: str | None = None
    until: str | None = None
    normal_ms: float | None = None
    now_ms: float | None = None
    others_affected: list[str] = []
    tags: dict[str, str] = {}
    simulated: bool = False
