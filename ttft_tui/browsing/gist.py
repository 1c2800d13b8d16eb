"""What the listing keeps of one file. It is cached, so it holds no prompt, reply, address or key."""

from enum import IntEnum

from msgspec import Struct

from ttft_tui.core.allotment import CaseKey
from ttft_tui.core.budget import Budget, Metric


class Depth(IntEnum):
    """How far a file has been read. Each step costs several times as much as the one before."""

    UNREAD = 0
    OUTLINED = 1  # its metadata
    COUNTED = 2  # its flags
    MEASURED = 3  # every request


class Named(Struct, frozen=True, array_like=True, gc=False):
    label: str
    model: str
    provider: str


class Wait(Struct, frozen=True, array_like=True, gc=False):
    """A median is `at_least` so long if it rests on a timeout."""

    median_ns: int
    p95_ns: int
    at_least: bool = False


class Result(Struct, frozen=True, array_like=True, gc=False):
    """One target in one case.

    `subject` is a digest of who was asked: the model, its address and the request's own fields.
    `conditions` is one of how: the case, the kind of run, the system prompt, the tools and the machine that asked.
    """

    label: str
    case: CaseKey
    subject: str
    conditions: str
    simulated: bool
    prompt_chars: int | None
    count: int
    failed: int
    met: int
    judged: int
    waits: dict[Metric, Wait]


class Gist(Struct, frozen=True, array_like=True, gc=False):
    """`capacity` has, for each target of a search, the most users with which it kept the budget."""

    depth: Depth
    kind: str
    started_at: int
    last_at: int
    targets: list[Named]
    tags: dict[str, str]
    budget: Budget
    ended: str | None
    simulated: bool
    live: bool = False
    partly_read: bool = False
    requests: int = 0
    results: list[Result] = []
    capacity: dict[str, int] = {}
