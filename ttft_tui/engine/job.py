"""What a schedule hands to a target."""

from typing import NamedTuple

from ttft_tui.core.plan import Case

WARM_UP = 0


class Job(NamedTuple):
    """A prompt or a turn to send, in a round or as a WARM_UP. `pick` chooses the case's prompt or conversation."""

    round: int
    case: Case
    pick: int
    concurrency: int | None = 1
    due_ns: int | None = None
    conversation: int | None = None
    turn: int = 1

    def next_turn(self) -> "Job":
        return self._replace(round=self.round + 1, turn=self.turn + 1, due_ns=None)
