"""The fold from events to what the panes show. Live runs and replays share it."""

from dataclasses import dataclass, field

from ttft_tui.core import events
from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import Chunk, Record, Target
from ttft_tui.figures import metrics
from ttft_tui.figures.catalog import WAITS
from ttft_tui.figures.chunks import relabel, starts_answer
from ttft_tui.figures.ledger import Ledger
from ttft_tui.figures.shortfalls import FINISHED, RUNNING
from ttft_tui.figures.tally import Tally


@dataclass
class Attempt:
    """A request as far as it has got."""

    request: int
    round: int
    start_ns: int
    prompt: str | None
    warmup: bool
    chunks: list[Chunk] = field(default_factory=list)
    first_answer_ns: int | None = None
    relabelled: bool = False
    record: Record | None = None

    @property
    def first_token_ns(self) -> int | None:
        if self.record:
            return self.record.first_token_ns
        return self.chunks[0].at_ns if self.chunks else None

    def elapsed(self, now_ns: int) -> int:
        return self.record.end_ns if self.record else max(0, now_ns - self.start_ns)

    def reached(self, metric: Metric) -> int | None:
        """When the request got to the moment that the metric times, if it has.

        The first token and the first answer are known as they stream, and other waits once the request has ended.
        """
        if metric == "ttft":
            return self.first_token_ns
        if metric == "first_answer":
            return self.first_answer_ns
        if self.record is None:
            return None
        wait_ns: int | None = WAITS[metric].counted(self.record)
        return wait_ns

    def follow(self, event: events.OfRequest) -> None:
        if isinstance(event, events.Streamed):
            self.chunks.append(event.chunk)
            if self.first_answer_ns is None and starts_answer(event.chunk):
                self.first_answer_ns = event.chunk.at_ns
        elif isinstance(event, events.Sent):
            self.start_ns = event.at_ns
        elif isinstance(event, events.Relabelled):
            self.chunks = relabel(self.chunks)
            self.first_answer_ns = None
            self.relabelled = True
        elif isinstance(event, events.Ended):
            self.record = event.record
            _, self.first_answer_ns, _ = metrics.phases(event.record)


@dataclass
class Lane:
    """One target. Of several streams at once, the one in slot 0 is shown."""

    target: Target
    tally: Tally
    shown: Attempt | None = None
    last: Record | None = None
    open: int = 0
    cost_usd: float = 0.0
    ledger: Ledger = field(default_factory=Ledger, compare=False)

    def follow(self, event: events.OfRequest) -> None:
        """Moves the shown request on."""
        if isinstance(event, events.Began):
            if event.slot == 0:
                self.shown = Attempt(
                    request=event.request,
                    round=event.round,
                    start_ns=event.at_ns,
                    prompt=event.prompt,
                    warmup=event.warmup,
                )
        elif self.shown and self.shown.request == event.request:
            self.shown.follow(event)

    def count(self, event: events.OfRequest, tallied: bool) -> None:
        """Moves the totals on, whichever slot the request is in."""
        if isinstance(event, events.Began):
            self.open += 1
        elif isinstance(event, events.Ended):
            self.open -= 1
            self.last = event.record
            if event.record.cost_usd is not None:
                self.cost_usd += event.record.cost_usd
            if tallied:
                self.tally.add(event.record)
                self.ledger.add(event.record)

    def rest_left(self, now_ns: int) -> int:
        last = self.last
        if last is None or not last.rest_ns:
            return 0
        rested_at_ns = last.start_ns + last.end_ns + last.rest_ns
        return max(0, rested_at_ns - now_ns)

    @property
    def stopped(self) -> bool:
        return self.last is not None and self.last.stopped and not self.open


class Board:
    """A lane per target. A board that no pane shows is not `tallied`, so it stays one size however long it runs."""

    def __init__(self, budget: Budget, targets: list[Target], rounds: int, tallied: bool = True) -> None:
        self.budget = budget
        self._tallied = tallied
        self.lanes = {target.label: Lane(target, Tally(budget)) for target in targets}
        self.rounds = rounds
        self.idle = False
        self.halted: events.Halted | None = None

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Streamed() | events.Sent() | events.Relabelled() | events.Began() | events.Ended():
                if lane := self.lanes.get(event.target):
                    lane.follow(event)
                    lane.count(event, self._tallied)
            case events.Joined(target=target):
                self.lanes[target.label] = Lane(target, Tally(self.budget))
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
    def leader(self) -> Attempt | None:
        """The shown request of the latest round."""
        shown = [lane.shown for lane in self.lanes.values() if lane.shown]
        return max(shown, key=lambda attempt: attempt.round, default=None)

    @property
    def round(self) -> int:
        leader = self.leader
        return leader.round if leader else 0

    @property
    def cost_usd(self) -> float:
        return sum(lane.cost_usd for lane in self.lanes.values())

    def rank(self, lane: Lane) -> int | None:
        """The lane's place in the latest round by the budget's metric, once it has one and has rivals."""
        shown = lane.shown
        has_rivals = len(self.lanes) > 1
        if shown is None or shown.warmup or not has_rivals:
            return None
        own_ns = shown.reached(self.budget.metric)
        if own_ns is None or shown.round != self.round:
            return None
        racing = [other.shown for other in self.lanes.values() if other.shown and other.shown.round == shown.round]
        waits = [attempt.reached(self.budget.metric) for attempt in racing]
        quicker = [wait_ns for wait_ns in waits if wait_ns is not None and wait_ns < own_ns]
        return len(quicker) + 1
