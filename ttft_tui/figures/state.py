"""The fold from events to what the panes show. Live runs and replays share it."""

from dataclasses import dataclass, field

from ttft_tui.core import events
from ttft_tui.core.allotment import CaseKey
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Record, Target
from ttft_tui.figures.attempts import Attempt, ShownTurn
from ttft_tui.figures.calls import CallLog
from ttft_tui.figures.crowd import Crowd
from ttft_tui.figures.ledger import Ledger, case_of
from ttft_tui.figures.past import KEPT, Past
from ttft_tui.figures.shortfalls import FINISHED, RUNNING, Shortfall
from ttft_tui.figures.tally import Tally
from ttft_tui.figures.turns import TurnGatherer


@dataclass
class Lane:
    """One target. Of several streams at once, the one in slot 0 is shown.

    `turns` are those of the shown conversation so far. A single prompt is one turn by itself.
    What it showed before those is its `past`. Each case has a tally of its own, as it has a row in a summary.
    Under load it has a `crowd` instead.
    """

    target: Target
    budget: Budget
    tallies: dict[CaseKey | None, Tally] = field(default_factory=dict)
    turns: list[ShownTurn] = field(default_factory=list)
    past: Past = field(default_factory=Past, compare=False)
    last: Record | None = None
    open: int = 0
    cost_usd: float = 0.0
    ledger: Ledger = field(default_factory=Ledger, compare=False)
    crowd: Crowd | None = field(default=None, compare=False)
    _gatherer: TurnGatherer = field(default_factory=TurnGatherer, compare=False)

    @property
    def turn(self) -> ShownTurn | None:
        return self.turns[-1] if self.turns else None

    @property
    def shown(self) -> Attempt | None:
        return self.turns[-1].latest if self.turns else None

    @property
    def case(self) -> CaseKey | None:
        """That of the request in sight."""
        if self.shown:
            return self.shown.began.case
        return case_of(self.last) if self.last else None

    @property
    def tally(self) -> Tally:
        return self._tally_of(self.case)

    def _tally_of(self, case: CaseKey | None) -> Tally:
        if case not in self.tallies:
            self.tallies[case] = Tally(self.budget)
        return self.tallies[case]

    @property
    def shortfalls(self) -> list[Shortfall]:
        return self.ledger.shortfalls([self.case] if self.case else None)

    def follow(self, event: events.OfRequest) -> None:
        """Moves the shown request on."""
        if isinstance(event, events.Began):
            if event.slot == 0:
                self._show(Attempt(event, start_ns=event.at_ns))
        elif (shown := self.shown) and shown.began.request == event.request:
            shown.follow(event)

    def _show(self, attempt: Attempt) -> None:
        began = attempt.began
        current = self.turn
        if current is None or began.conversation is None or began.conversation != current.conversation:
            self.past.keep(self.turns)
            self.turns = [ShownTurn([attempt])]
        elif began.turn == current.number:
            current.steps.append(attempt)
        else:
            self.turns.append(ShownTurn([attempt]))

    def count(self, event: events.OfRequest, tallied: bool) -> None:
        """Moves the totals on, whichever slot the request is in."""
        if self.crowd:
            self.crowd.follow(event)
        if isinstance(event, events.Began):
            self.open += 1
        elif isinstance(event, events.Ended):
            self.open -= 1
            self.last = event.record
            if event.record.cost_usd is not None:
                self.cost_usd += event.record.cost_usd
            if tallied and (turn := self._gatherer.finished_by(event.record)):
                self.ledger.add(turn)
                self._add(turn)

    def _add(self, turn: Record) -> None:
        if self.crowd:
            self.crowd.add(turn)
        else:
            self._tally_of(case_of(turn)).add(turn)

    def rejudge(self, budget: Budget, records: list[Record]) -> None:
        """`records` are all that have ended in this lane."""
        self.budget = budget
        self.tallies = {}
        if self.crowd:
            self.crowd = self.crowd.emptied(budget)
        gatherer = TurnGatherer()
        for record in records:
            if turn := gatherer.finished_by(record):
                self._add(turn)

    def rest_left(self, now_ns: int) -> int:
        last = self.last
        if last is None or not last.rest_ns:
            return 0
        rested_at_ns = last.start_ns + last.end_ns + last.rest_ns
        return max(0, rested_at_ns - now_ns)

    @property
    def is_simulated(self) -> bool:
        """A simulator at a URL is known only by its replies."""
        return self.target.simulated or (self.last is not None and "simulated" in self.last.flags)

    @property
    def stopped(self) -> bool:
        return self.last is not None and self.last.stopped and not self.open


class Board:
    """A lane per target. A board that no pane shows is not `tallied`, so it stays one size however long it runs.

    A tap's board also has its `calls`. That of a run under `load` has its settings.
    """

    def __init__(
        self,
        budget: Budget,
        targets: list[Target],
        rounds: int,
        tallied: bool = True,
        calls: CallLog | None = None,
        load: Settings | None = None,
    ) -> None:
        self.budget = budget
        self.calls = calls
        self.load = load
        self._tallied = tallied
        self.lanes = {target.label: self._lane(target) for target in targets}
        self.rounds = rounds
        self.idle = False
        self.halted: events.Halted | None = None

    def _lane(self, target: Target) -> Lane:
        crowd = Crowd(self.budget, self.load) if self.load and self._tallied else None
        return Lane(target, self.budget, past=Past(KEPT if self._tallied else 0), crowd=crowd)

    def rejudge(self, budget: Budget, records: list[Record]) -> None:
        self.budget = budget
        for label, lane in self.lanes.items():
            lane.rejudge(budget, [record for record in records if record.target == label])

    def _crowd_of(self, label: str) -> Crowd | None:
        return self.lanes[label].crowd if label in self.lanes else None

    def apply(self, event: events.Event) -> None:
        match event:
            case _ if isinstance(event, events.OfRequest):
                if lane := self.lanes.get(event.target):
                    lane.follow(event)
                    lane.count(event, self._tallied)
                if self.calls:
                    self.calls.follow(event)
            case events.Joined(target=target):
                self.lanes[target.label] = self._lane(target)
            case events.Settled(level=level) if crowd := self._crowd_of(level.target):
                crowd.levels[level.users] = level
            case events.Scraped(state=state) if crowd := self._crowd_of(state.target):
                crowd.server = state
            case events.Left():
                self.lanes.pop(event.target, None)
            case events.Allotted():
                self._allot(event)
            case events.Progress():
                self.rounds = event.rounds
                self.idle = event.idle
                self._note_ending()
            case events.Halted():
                self.halted = event
                self._note_ending()

    def _allot(self, event: events.Allotted) -> None:
        for allotment in event.allotments:
            for label in allotment.targets:
                if lane := self.lanes.get(label):
                    lane.ledger.allot(allotment)

    def _note_ending(self) -> None:
        for lane in self.lanes.values():
            lane.ledger.ending = self.ending

    @property
    def ending(self) -> str:
        """How the run stands, in a recording's words. One that only waits for commands has finished."""
        if self.halted:
            return "failed" if self.halted.fatal else "max_cost"
        return FINISHED if self.idle else RUNNING

    @property
    def leader(self) -> ShownTurn | None:
        """The shown turn of the latest round."""
        shown = [lane.turn for lane in self.lanes.values() if lane.turn]
        return max(shown, key=lambda turn: turn.round, default=None)

    @property
    def round(self) -> int:
        leader = self.leader
        return leader.round if leader else 0

    @property
    def cost_usd(self) -> float:
        """An original was paid for in its own run."""
        return sum(lane.cost_usd for lane in self.lanes.values() if not lane.target.original)

    def rank(self, lane: Lane) -> int | None:
        """The lane's place in the latest round by the budget's metric, once it has one and has rivals.

        An unusable reply has no place, and takes none from another.
        """
        shown = lane.turn
        has_rivals = len(self.lanes) > 1 and self.calls is None
        if shown is None or shown.warmup or shown.unusable or not has_rivals:
            return None
        own_ns = shown.reached(self.budget.metric)
        if own_ns is None or shown.round != self.round:
            return None
        racing = [other.turn for other in self.lanes.values() if other.turn and other.turn.round == shown.round]
        waits = [turn.reached(self.budget.metric) for turn in racing if not turn.unusable]
        quicker = [wait_ns for wait_ns in waits if wait_ns is not None and wait_ns < own_ns]
        return len(quicker) + 1
