"""The search for each target's capacity in turn. It hears of records, and says what to hold next. It has no I/O."""

from collections import deque

from ttft_tui.core.plan import Hold, Plan
from ttft_tui.core.record import Level, Record
from ttft_tui.figures.tally import Tally
from ttft_tui.fleet.bisection import Bisection
from ttft_tui.fleet.trial import Trial

# Users of so many conversations show how long one is.
CONVERSATIONS_SAMPLED = 100


class Search:
    """`trial` is the level that is being held, or has just been stopped."""

    def __init__(self, plan: Plan) -> None:
        self.trial: Trial | None = None
        self._settings = plan.info.settings
        self._labels = deque(endpoint.target.label for endpoint in plan.endpoints)
        case = plan.stages[0].cases[0]
        self._turns_each = case.rounds(range(CONVERSATIONS_SAMPLED)) / CONVERSATIONS_SAMPLED
        self._most_rounds = case.most_rounds
        self._last_round = 0
        self._begin_with_a_target()

    def _begin_with_a_target(self) -> None:
        assert self._settings.up_to
        self._bisection = Bisection(self._settings.up_to)
        self._tallies: dict[int, Tally] = {}

    def take(self, record: Record) -> None:
        self._last_round = max(self._last_round, record.round)
        if self.trial and record.target == self.trial.label and record.round:
            self.trial.take(record)

    def drop(self, label: str) -> None:
        if self.trial and self.trial.label == label:
            self.trial.spoil("it was taken out of the run")
            self.trial.ends_the_search = True
        elif label in self._labels:
            self._labels.remove(label)

    def conclude_trial(self) -> Level | None:
        """Call it once nothing of the trial is open."""
        trial, self.trial = self.trial, None
        if trial is None:
            return None
        level = trial.level()
        if trial.ends_the_search:
            self._next_target()
        elif level.shortfall and not level.beyond_us:
            self._bisection.spoil(trial.users)
        else:
            passed = trial.passed and not level.beyond_us
            self._bisection.note(trial.users, passed, trial.was_measured)
            if trial.met_errors and not trial.passed:
                self._bisection.note_errors()
        return level

    def _next_target(self) -> None:
        self._labels.popleft()
        self._begin_with_a_target()

    def next_hold(self, now_ns: int) -> Hold | None:
        """None when every target is done."""
        while self._labels:
            users = self._bisection.next_level()
            if users is None:
                self._next_target()
                continue
            ramp_ns = self._visit_ns()
            tally = self._tallies.setdefault(users, Tally(self._settings.budget))
            label = self._labels[0]
            self.trial = Trial(label, users, tally, now_ns + ramp_ns, self._bisection.is_a_step(users))
            return Hold(label, users, ramp_ns=ramp_ns, numbered_from=self._last_round + self._most_rounds)
        return None

    def _visit_ns(self) -> int:
        """How long a user takes over a prompt or a conversation. Users join over that time, to be spread through it."""
        known = self._tallies.get(self._bisection.highest_passed)
        reply_ns = known.sample("total").percentile(0.5).value if known else None
        if reply_ns is None:
            return 0
        settings = self._settings
        longest_pause_ns = settings.pause_max_ns or settings.pause_ns
        mean_pause_ns = (settings.pause_ns + longest_pause_ns) / 2
        return round(self._turns_each * (reply_ns + mean_pause_ns))
