"""What a target's requests say about it: whether it rests, has stopped, or is slower than usual."""

from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.engine.context import Context
from ttft_tui.net.failures import Failure

# How long a silent target may hold up a round before the others go on without it.
PATIENCE_NS = 10 * SECOND
# A target that has worked gets a few tries: its server may only be restarting.
STRIKES = 3


class Health:
    """One target's standing. A target rests when its server asks, and stops when more requests would only fail too."""

    def __init__(self, context: Context) -> None:
        self.stopped = False
        self.patience_ns = PATIENCE_NS
        self._clock = context.clock
        self._gives_up = context.plan.policy.gives_up_on_targets
        self._rest_until_ns = 0
        self._has_answered = False
        self._strikes = 0

    @property
    def ready(self) -> bool:
        return not self.stopped and self._clock.now_ns() >= self._rest_until_ns

    def revive(self) -> None:
        self.stopped = False
        self._strikes = 0

    def observe(self, record: Record, failure: Failure | None) -> None:
        """Marks the record if it is the one that stops the target."""
        if record.chunks:
            self._has_answered = True
        if "client_fault" in record.flags:
            return
        if record.status == "ok":
            silences = [wait for wait in (record.first_token_ns, record.longest_gap_ns) if wait is not None]
            self.patience_ns = max(PATIENCE_NS, 2 * max(silences))
        if failure is None:
            self._strikes = 0
            return
        if record.rest_ns:
            self._rest_until_ns = max(self._rest_until_ns, self._clock.now_ns() + record.rest_ns)
        # A busy server's failure passes by itself. A bad key or a refused request is likely to come again.
        may_repeat = failure.lasting or failure.suspect
        self._strikes = self._strikes + 1 if may_repeat else 0
        never_worked = failure.lasting and not self._has_answered
        if self._gives_up and (never_worked or self._strikes >= STRIKES):
            self.stopped = True
            record.stopped = True
