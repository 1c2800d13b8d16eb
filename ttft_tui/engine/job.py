"""What a schedule hands to a target."""

from typing import NamedTuple

from ttft_tui.core.choices import Cache
from ttft_tui.core.plan import Case

WARM_UP = 0
# A pane shows the text of one stream.
SHOWN_SLOT = 0


class Job(NamedTuple):
    """A prompt or a turn to send, in a round or as a WARM_UP. `pick` chooses the case's prompt or conversation."""

    round: int
    case: Case
    pick: int
    concurrency: int | None = 1
    due_ns: int | None = None
    conversation: int | None = None
    turn: int = 1
    rate: float | None = None
    in_chat: bool = False

    @property
    def marking(self) -> Cache:
        """Where the marker goes. A rerun's warm-up must not leave one of its own requests in the cache."""
        would_spoil = self.round == WARM_UP and bool(self.case.recorded) and self.case.cache == "reuse"
        return "bust" if would_spoil else self.case.cache

    def next_turn(self) -> "Job":
        return self._replace(round=self.round + 1, turn=self.turn + 1, due_ns=None)
