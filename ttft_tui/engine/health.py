"""What a target's requests say about it: whether it rests, has stopped, or is slower than usual."""

from dataclasses import dataclass

from ttft_tui.core.record import Record
from ttft_tui.core.units import SECOND
from ttft_tui.engine.context import Context
from ttft_tui.net.failures import Failure

# How long a silent target may hold up a round before the others go on without it.
PATIENCE_NS = 10 * SECOND
# A target that is slower than that gets this many times the longest silence of its last reply.
TIMES_ITS_SILENCE = 2
# A target that has worked gets a few tries: its server may only be restarting.
STRIKES = 3
# A busy server that names no rest gets this one, doubled each time up to the longest.
FIRST_BACKOFF_NS = SECOND // 2
LONGEST_BACKOFF_NS = 16 * SECOND
# A server that has been nothing but busy for this long is given up on.
BUSY_TOO_LONG_NS = 60 * SECOND
# Limits by the minute are waited out. A run does not stay open for a rest that is longer than this.
LONG_REST_NS = 120 * SECOND


@dataclass
class _BusySpell:
    """Refusals with no reply between them. Requests that were open together count as one try."""

    began_ns: int
    tried_ns: int
    tries: int = 1
    backoff_ns: int = 0


class Health:
    """One target's standing. It rests when its server asks or is busy, and stops when more requests would fail too."""

    def __init__(self, context: Context) -> None:
        self.stopped = False
        self.patience_ns = PATIENCE_NS
        self._clock = context.clock
        self._gives_up = context.plan.policy.gives_up_on_targets
        self._origin_ns = context.origin_ns
        self._settings = context.plan.info.settings
        self._rest_until_ns = 0
        self._spell: _BusySpell | None = None
        self._has_answered = False
        self._strikes = 0

    @property
    def ready(self) -> bool:
        return not self.stopped and self._clock.now_ns() >= self._rest_until_ns

    @property
    def rest_left_ns(self) -> int:
        return max(0, self._rest_until_ns - self._clock.now_ns())

    @property
    def rests_long(self) -> bool:
        return not self.stopped and self.rest_left_ns > LONG_REST_NS

    @property
    def worth_waiting_for(self) -> bool:
        """Whether it is backing off so briefly that a round should wait. The rest was our idea, not the server's."""
        spell = self._spell
        if spell is None or not spell.backoff_ns or self.stopped or self.ready:
            return False
        return self._rest_until_ns - spell.began_ns <= PATIENCE_NS

    def revive(self) -> None:
        self.stopped = False
        self._spell = None
        self._strikes = 0

    def observe(self, record: Record, failure: Failure | None) -> None:
        """Marks the record with any rest that we choose, and if it is the one that stops the target."""
        if record.chunks:
            self._has_answered = True
        machine_ran_short = "client_fault" in record.flags and not (failure and failure.suspect)
        if machine_ran_short:
            return
        if record.status == "ok":
            silences = [wait for wait in (record.first_token_ns, record.longest_gap_ns) if wait is not None]
            self.patience_ns = max(PATIENCE_NS, TIMES_ITS_SILENCE * max(silences))
        if failure is None:
            self._strikes = 0
            self._spell = None
        else:
            self._note_failure(record, failure)

    def _note_failure(self, record: Record, failure: Failure) -> None:
        busy_too_long = False
        if failure.busy:
            spell = self._count_try(record)
            busy_too_long = spell.tries >= STRIKES and spell.tried_ns - spell.began_ns >= BUSY_TOO_LONG_NS
            if record.rest_ns is None:
                record.rest_ns = self._back_off(spell)
        # In a search only the user who was refused rests. If all did, a limit would pass for a lighter load.
        if record.rest_ns and not self._settings.is_search:
            self._rest_until_ns = max(self._rest_until_ns, self._clock.now_ns() + record.rest_ns)
        # A busy server's failure passes by itself. A bad key or a refused request is likely to come again.
        # But a conversation that is refused once under way has only grown too long, and the next starts afresh.
        is_under_way = record.conversation is not None and (record.turn, record.step) != (1, 1)
        may_repeat = failure.lasting or (failure.suspect and not is_under_way)
        self._strikes = self._strikes + 1 if may_repeat else 0
        never_worked = failure.lasting and not self._has_answered
        if self._gives_up and (never_worked or busy_too_long or self._strikes >= STRIKES):
            self.stopped = True
            record.stopped = True
            record.rest_ns = failure.rest_ns

    def _count_try(self, record: Record) -> _BusySpell:
        now_ns = self._clock.now_ns()
        if self._spell is None:
            self._spell = _BusySpell(began_ns=now_ns, tried_ns=now_ns)
            return self._spell
        began_after_the_last_try = self._origin_ns + record.began_ns >= self._spell.tried_ns
        if began_after_the_last_try and self.ready:
            self._spell.tries += 1
            self._spell.tried_ns = now_ns
            self._spell.backoff_ns = min(2 * self._spell.backoff_ns, LONGEST_BACKOFF_NS)
        return self._spell

    def _back_off(self, spell: _BusySpell) -> int | None:
        """Probes keep their interval. Arrivals keep their rate once the server is up, as real users would."""
        keeps_its_pace = self._settings.is_watch or (self._settings.rate is not None and self._has_answered)
        may_be_chance = self._has_answered and spell.tries == 1
        if keeps_its_pace or may_be_chance:
            return None
        spell.backoff_ns = max(spell.backoff_ns, FIRST_BACKOFF_NS)
        return spell.backoff_ns
