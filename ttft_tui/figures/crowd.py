"""A target under load, as its pane shows it: every stream's phase, and each level's own figures."""

from collections import deque
from copy import copy
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ttft_tui.core import events
from ttft_tui.core.allotment import TYPED, CaseKey
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Settings
from ttft_tui.core.record import Level, Record, ServerState
from ttft_tui.figures import metrics
from ttft_tui.figures.flow import Flow
from ttft_tui.figures.ledger import case_of
from ttft_tui.figures.tally import Tally

Phase = Literal["waiting", "reasoning", "answer"]
# More than any pane is wide.
RECENT_KEPT = 400


class Load(NamedTuple):
    """A level of load: so many streams or users, or arrivals at a rate."""

    concurrency: int | None
    rate: float | None

    @property
    def size(self) -> float:
        return self.rate or self.concurrency or 0


class Stream(NamedTuple):
    began_ns: int
    phase: Phase = "waiting"


class Recent(NamedTuple):
    wait_ns: int | None
    within: bool | None
    counts: bool


@dataclass
class Rung:
    """The figures of one level. No two levels are ever pooled."""

    tally: Tally
    flow: Flow
    cases: set[CaseKey] = field(default_factory=set)

    def copy_with(self, tally: Tally) -> "Rung":
        return Rung(tally, copy(self.flow), set(self.cases))


class Bookmark(NamedTuple):
    """A crowd's figures at one moment. A tally only grows, so it is shared, and `counts` has its length then."""

    rungs: dict[Load, Rung]
    counts: dict[Load, int]
    recent: tuple[Recent, ...]
    done: int
    steady_at: Load | None


class Crowd:
    """`streams` are the open ones, by slot. `done` counts the requests or turns that have ended."""

    def __init__(self, budget: Budget, settings: Settings) -> None:
        self.budget = budget
        self.settings = settings
        self.load: Load | None = None
        self.streams: dict[int, Stream] = {}
        self.rungs: dict[Load, Rung] = {}
        self.levels: dict[int, Level] = {}
        self.recent: deque[Recent] = deque(maxlen=RECENT_KEPT)
        self.server: ServerState | None = None
        self.done = 0
        self._steady_at: Load | None = None
        self._slots: dict[int, int] = {}

    def emptied(self, budget: Budget) -> "Crowd":
        """The same open streams, with no figures."""
        crowd = Crowd(budget, self.settings)
        crowd.load = self.load
        crowd.streams = self.streams
        crowd.server = self.server
        crowd._slots = self._slots
        return crowd

    def bookmark(self) -> Bookmark:
        rungs = {load: rung.copy_with(rung.tally) for load, rung in self.rungs.items()}
        counts = {load: len(rung.tally) for load, rung in self.rungs.items()}
        return Bookmark(rungs, counts, tuple(self.recent), self.done, self._steady_at)

    def return_to(self, mark: Bookmark) -> None:
        self.rungs = {load: rung.copy_with(rung.tally.head(mark.counts[load])) for load, rung in mark.rungs.items()}
        self.recent = deque(mark.recent, maxlen=RECENT_KEPT)
        self.done = mark.done
        self._steady_at = mark.steady_at

    def follow(self, event: events.OfRequest) -> None:
        if isinstance(event, events.Began):
            self._slots[event.request] = event.slot
            self.streams[event.slot] = Stream(event.at_ns)
            if not event.warmup:
                self.load = Load(event.concurrency, event.rate)
            return
        slot = self._slots.get(event.request)
        if slot is None or slot not in self.streams:
            return
        if isinstance(event, events.Ended):
            del self._slots[event.request]
            del self.streams[slot]
        elif isinstance(event, events.Reached | events.Streamed):
            kind = event.kind if isinstance(event, events.Reached) else event.chunk.kind
            self.streams[slot] = Stream(self.streams[slot].began_ns, "reasoning" if kind == "reasoning" else "answer")

    @property
    def settling(self) -> bool:
        """Whether the present level's requests do not count yet."""
        return self.settings.is_search and self._steady_at != self.load

    def add(self, turn: Record) -> None:
        """A request, or a whole turn, that has ended."""
        if "warmup" in turn.flags or turn.prompt_label == TYPED:
            return
        load = Load(turn.concurrency, turn.rate)
        if load not in self.rungs:
            self.rungs[load] = Rung(Tally(self.budget), Flow(self.budget, self.settings.has_lulls))
        rung = self.rungs[load]
        rung.tally.add(turn)
        rung.flow.add(turn)
        rung.cases.add(case_of(turn))
        self.done += 1
        if turn.turns_unreached:
            self.done += turn.turns_unreached
        if turn.status != "cancelled":
            self._steady_at = None if "ramp" in turn.flags else load
            wait_ns, _ = metrics.wait(turn, self.budget.metric)
            self.recent.append(Recent(wait_ns, metrics.within(turn, self.budget), metrics.counts(turn)))
