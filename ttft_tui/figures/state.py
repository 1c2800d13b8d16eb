"""The fold from events to what the panes show. Live runs and replays share it."""

from dataclasses import dataclass, field

from ttft_tui.core import events
from ttft_tui.core.budget import Budget, Metric
from ttft_tui.core.record import Chunk, Record, Target
from ttft_tui.figures import metrics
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
        """When the request got to the moment that the metric times, if it has."""
        if metric == "total":
            return self.record.last_token_ns if self.record and self.record.status == "ok" else None
        return self.first_token_ns if metric == "ttft" else self.first_answer_ns


@dataclass
class Lane:
    """One target. Of several streams at once, the one in slot 0 is shown."""

    target: Target
    tally: Tally
    shown: Attempt | None = None
    last: Record | None = None
    open: int = 0
    cost_usd: float = 0.0

    def follow(self, event: events.OfRequest) -> None:
        """Moves the shown request on."""
        shown = self.shown
        if isinstance(event, events.Began):
            if event.slot == 0:
                self.shown = Attempt(event.request, event.round, event.at_ns, event.prompt, event.warmup)
        elif shown is None or shown.request != event.request:
            return
        elif isinstance(event, events.Streamed):
            shown.chunks.append(event.chunk)
            if shown.first_answer_ns is None and metrics.starts_answer(event.chunk):
                shown.first_answer_ns = event.chunk.at_ns
        elif isinstance(event, events.Sent):
            shown.start_ns = event.at_ns
        elif isinstance(event, events.Relabelled):
            shown.chunks, shown.first_answer_ns, shown.relabelled = metrics.relabel(shown.chunks), None, True
        else:
            shown.record, shown.first_answer_ns = event.record, metrics.phases(event.record)[1]

    def count(self, event: events.OfRequest, tallied: bool) -> None:
        if isinstance(event, events.Began):
            self.open += 1
        elif isinstance(event, events.Ended):
            self.open -= 1
            self.last = event.record
            self.cost_usd += event.record.cost_usd or 0
            if tallied:
                self.tally.add(event.record)

    def rest_left(self, now_ns: int) -> int:
        last = self.last
        return max(0, last.start_ns + last.end_ns + last.rest_ns - now_ns) if last and last.rest_ns else 0

    @property
    def stopped(self) -> bool:
        return bool(self.last and self.last.stopped and not self.open)


class Board:
    """One that no pane shows is not `tallied`, and so stays the same size however long it runs."""

    def __init__(self, budget: Budget, targets: list[Target], rounds: int, tallied: bool = True) -> None:
        self.budget, self._tallied = budget, tallied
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
            case events.Progress():
                self.rounds, self.idle = event.rounds, event.idle
            case events.Halted():
                self.halted = event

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
        metric, shown = self.budget.metric, lane.shown
        own = shown.reached(metric) if shown and not shown.warmup else None
        if shown is None or own is None or len(self.lanes) < 2 or shown.round != self.round:
            return None
        rivals = [other.shown for other in self.lanes.values() if other.shown]
        times = [rival.reached(metric) for rival in rivals if rival.round == shown.round]
        return 1 + sum(time is not None and time < own for time in times)
