"""What a run set out to send. It is stored with the run, so that what is missing can be told."""

from typing import NamedTuple

from msgspec import Struct

# The label of prompts that are typed into the app. They are extra, and never planned.
TYPED = "typed"


class CaseKey(NamedTuple):
    """What tells one case from another, as a record has it."""

    length: int | None
    prompt_label: str | None
    concurrency: int | None
    cache: str | None
    rate: float | None = None


class Allotment(Struct, frozen=True, kw_only=True):
    """So many requests in one case, for each of these targets, in the rounds from `from_round` on.

    A run has one for each case, and gets more when it is repeated or a target joins it.
    """

    targets: list[str]
    requests: int
    from_round: int = 1
    length: int | None = None
    prompt_label: str | None = None
    concurrency: int | None = None
    cache: str | None = None
    rate: float | None = None

    @property
    def case(self) -> CaseKey:
        return CaseKey(self.length, self.prompt_label, self.concurrency, self.cache, self.rate)
