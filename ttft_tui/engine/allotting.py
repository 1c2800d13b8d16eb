"""Keeps count of what a pass has yet to send, and says who is due to get it."""

from collections import Counter

from ttft_tui.core import events
from ttft_tui.core.allotment import Allotment, CaseKey
from ttft_tui.core.plan import Arriving, Case, Holding, InRounds, Pace, Probing, Refilling, Stage


def _concurrency(pace: Pace) -> int | None:
    """What the records of this pace have as theirs."""
    match pace:
        case Refilling():
            return pace.streams
        case Arriving():
            return pace.most_streams
        case InRounds() | Probing():
            return 1
        case Holding():
            return None


def _key(case: Case, pace: Pace) -> CaseKey:
    rate = pace.rate if isinstance(pace, Arriving) else None
    return CaseKey(case.length, case.prompt_label, _concurrency(pace), case.cache, rate)


class Remainder:
    """The requests or turns of the present pass that are still to come, for each target."""

    def __init__(self) -> None:
        self._left: Counter[CaseKey] = Counter()

    def begin_pass(self, stages: list[Stage], picks: range) -> None:
        """Probes go on for ever, and a search decides as it goes, so neither has any that is due."""
        self._left.clear()
        for stage in stages:
            if not isinstance(stage.pace, Probing | Holding):
                for case in stage.cases:
                    self._left[_key(case, stage.pace)] += case.rounds(picks)

    def begin(self, case: Case, pick: int) -> None:
        """A target that joins from now on has no part in this prompt, or in any turn of this conversation."""
        self._left[_key(case, InRounds())] -= case.rounds_of(pick)

    def close(self, stage: Stage) -> None:
        """A target that joins from now on has no part in this stage."""
        for case in stage.cases:
            del self._left[_key(case, stage.pace)]

    def allotted_to(self, targets: list[str], from_round: int) -> events.Allotted | None:
        allotments = [
            Allotment(targets=targets, requests=count, from_round=from_round, **case._asdict())
            for case, count in self._left.items()
            if count > 0
        ]
        return events.Allotted(allotments) if allotments else None
