"""One level of load, from its ramp until it is settled. It has no I/O.

A turn counts if it ends while the level is steady. Users send again only once they are answered, so those that end in
that time are a fair sample, and nothing has to wait for the last of them.
"""

from collections import deque

from ttft_tui.core.record import Level, Record, with_flag
from ttft_tui.engine.health import LONG_REST_NS
from ttft_tui.figures import metrics, shortfalls
from ttft_tui.figures.ledger import delay_ns
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.turns import TurnGatherer
from ttft_tui.figures.words import show_span

# A verdict is looked for at these sizes, each twice the last. Looking after every turn would find one by luck.
FIRST_LOOK = 60
FIRST_LOOK_AT_A_STEP = 5
TURNS_PER_USER = 2
# A level that is still too close to call by this look is taken as it seems.
LAST_LOOK = 480
# A level is hopeless once more than half of so many turns have missed.
HOPELESS_AFTER = 20
HUNG_TIMES_BUDGET = 3
# Users who spend more of their time than this waiting for us are fewer users than were asked for.
MOST_HELD_UP = 0.1


class Trial:
    """`tally` may hold an earlier try of the same level. A trial `is_over` once it has told what it can."""

    def __init__(self, label: str, users: int, tally: Tally, full_at_ns: int, is_a_step: bool) -> None:
        self.label = label
        self.users = users
        self.tally = tally
        self.is_over = False
        self.ends_the_search = False
        self._is_a_step = is_a_step
        self._gatherer = TurnGatherer()
        if is_a_step:
            self._next_look = max(FIRST_LOOK_AT_A_STEP, users)
        else:
            self._next_look = max(FIRST_LOOK, TURNS_PER_USER * users)
        self._latest_missed: deque[bool] = deque(maxlen=HOPELESS_AFTER)
        self._abandoned: list[Record] = []
        self._shortfall: str | None = None
        self._beyond_us = False
        self._held_up_ns = 0
        self._first_start_ns: int | None = None
        self._last_end_ns = 0
        self.settle_from(full_at_ns)

    def settle_from(self, full_at_ns: int) -> None:
        """It is steady once every user is in, and more turns than there are users have ended since."""
        self._full_at_ns = full_at_ns
        self._turns_to_settle = self.users + 1

    def spoil(self, reason: str) -> None:
        self._shortfall = reason
        self.is_over = True

    def take(self, record: Record) -> None:
        """Flags the record if it is not to count."""
        if record.stopped:  # even after the verdict, as its users would send nothing at the next level
            self.spoil("it stopped after failing")
            self.ends_the_search = True
        elif self.is_over:
            self._take_late(record)
            return
        if self._turns_to_settle:
            record.flags = with_flag(record.flags, "ramp")
        self._watch_for_faults(record)
        turn = self._gatherer.finished_by(record)
        if turn is None:
            return
        self._latest_missed.append(metrics.within(turn, self.tally.budget) is False)
        if self._turns_to_settle:
            self._settle(turn)
        elif metrics.counts(turn):
            self._count(turn)

    def _has_hung(self, record: Record) -> bool:
        """Any busy server has a few waiting past the budget at the end. This one has waited far longer."""
        limit_ns = self.tally.budget.limit_ns
        if record.status != "cancelled" or record.first_token_ns is not None or limit_ns is None:
            return False
        waited_throughout = self._first_start_ns is not None and record.start_ns <= self._first_start_ns
        hung_after_ns = limit_ns if waited_throughout else HUNG_TIMES_BUDGET * limit_ns
        return record.end_ns > hung_after_ns

    def _take_late(self, record: Record) -> None:
        """One that has hung stays in, so that a server cannot pass by never answering."""
        if self._has_hung(record):
            self._abandoned.append(record)
        else:
            record.flags = with_flag(record.flags, "ramp")

    def _watch_for_faults(self, record: Record) -> None:
        if record.rest_ns and record.rest_ns > LONG_REST_NS:
            self.spoil(f"it asked for a rest of {show_span(record.rest_ns)}")
            self.ends_the_search = True
        elif metrics.was_capped_unheard(record):
            self.spoil("a reply used up the output cap on unseen thinking (raise --max-tokens)")
            self.ends_the_search = True
        elif metrics.is_our_fault(record):
            self.spoil(f"this machine could not send a request ({(record.error or '').rstrip('.')})")
            self._beyond_us = True

    def _settle(self, turn: Record) -> None:
        if sum(self._latest_missed) > HOPELESS_AFTER / 2:  # it will only get worse
            self._turns_to_settle = 0
        elif turn.start_ns + turn.end_ns >= self._full_at_ns:
            self._turns_to_settle -= 1

    def _count(self, turn: Record) -> None:
        self.tally.add(turn)
        self._held_up_ns += max(0, delay_ns(turn) or 0)
        self._last_end_ns = max(self._last_end_ns, turn.start_ns + turn.end_ns)
        if self._first_start_ns is None:
            self._first_start_ns = turn.start_ns

        met, judged = self.tally.score
        most_have_missed = judged >= HOPELESS_AFTER and met < judged / 2
        if most_have_missed and self.tally.verdict == "fail":
            self.is_over = True
        elif len(self.tally) >= self._next_look:
            self._look()

    def _look(self) -> None:
        verdict = self.tally.verdict
        will_do = verdict in ("pass", "fail") or (self._is_a_step and verdict == "likely_pass")
        is_the_last_look = len(self.tally) >= max(LAST_LOOK, 2 * TURNS_PER_USER * self.users)
        if will_do or is_the_last_look:
            self.is_over = True
        self._next_look = 2 * len(self.tally)

    @property
    def passed(self) -> bool:
        has_hung = shortfalls.of_abandoned(self.tally, self._abandoned) is not None
        return self.tally.verdict in ("pass", "likely_pass") and not has_hung

    @property
    def met_errors(self) -> bool:
        """Whether most of its misses were failures, which need not come from the load."""
        met, judged = self.tally.score
        missed = judged - met
        return self.tally.failed > missed / 2

    @property
    def was_measured(self) -> bool:
        return not self._is_a_step or self.tally.verdict == "pass"

    def level(self) -> Level:
        """What is recorded of it, once every engine is quiet."""
        shortfall = self._shortfall
        beyond_us = self._beyond_us
        if shortfall is None and self._first_start_ns is not None:
            steady_ns = max(1, self._last_end_ns - self._first_start_ns)
            held_up = self._held_up_ns / (self.users * steady_ns)
            if held_up > MOST_HELD_UP:
                shortfall = f"this client fell behind, and kept its users waiting for {held_up:.0%} of their time"
                beyond_us = True
        return Level(target=self.label, users=self.users, shortfall=shortfall, beyond_us=beyond_us)
