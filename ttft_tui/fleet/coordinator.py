"""Folds the engines' events into one run. All of it happens on one thread, which the others post to."""

import contextlib
import itertools
import queue
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.clock import SYSTEM_CLOCK
from ttft_tui.core.errors import file_error
from ttft_tui.core.plan import Ask, Command, Go, Halt, Hold, Pause, Rejudge, Remove, Share
from ttft_tui.core.record import Level
from ttft_tui.core.units import clock_ns
from ttft_tui.engine import json_lines
from ttft_tui.engine.scribe import Scribe
from ttft_tui.engine.spending import Spending
from ttft_tui.fleet import scraping
from ttft_tui.fleet.fleet_plan import LAST_RECORDS_S, FleetPlan
from ttft_tui.fleet.members import Member
from ttft_tui.fleet.search import Search
from ttft_tui.fleet.seat import Seat
from ttft_tui.fleet.viewer import Viewer
from ttft_tui.wire.blocks import Written

IDLE_S = 0.1
NEVER_NS = 2**62


class Coordinator:
    def __init__(self, fleet: FleetPlan, members: Sequence[Member], viewer: Viewer) -> None:
        plan = fleet.plan
        self._fleet = fleet
        self._viewer = viewer
        self._emit = viewer.emit
        self._is_race = not plan.info.settings.is_load
        self._search = Search(plan) if plan.info.settings.is_search else None
        self._spending = Spending(plan, SYSTEM_CLOCK)
        self._posted: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._scribe: Scribe | None = None
        self._levels: list[Level] = []
        self._lost: list[str] = []
        self._ended: str | None = None
        self._is_halted = False
        self._is_stopping_a_trial = False
        self._leaves_at_s: float | None = None
        self._origin_ns = clock_ns()
        self._origin_unix_ns = time.time_ns()

        numbers = itertools.count(1)
        are_named = len(members) > 1 or fleet.cluster is not None
        self._workers = [member.name for member in members] if are_named else []
        self._seats = [
            Seat(member, Share(index, len(members)), self._is_race, member.name if are_named else None, numbers)
            for index, member in enumerate(members)
        ]

    def post(self, work: Callable[[], object]) -> None:
        """Any thread may call it."""
        self._posted.put(work)

    def _now_ns(self) -> int:
        return clock_ns() - self._origin_ns

    @property
    def _is_leaving(self) -> bool:
        return self._leaves_at_s is not None

    @property
    def _has_waited_long_enough(self) -> bool:
        """For the engines' last records, once they were dismissed."""
        return self._leaves_at_s is not None and time.monotonic() >= self._leaves_at_s

    @property
    def _all_are_idle(self) -> bool:
        return all(seat.is_idle for seat in self._seats)

    def run(self) -> None:
        if not self._open_journal():
            return
        self._emit(events.Opened(self._origin_ns))
        for seat in self._seats:
            seat.member.start(replace(self._fleet.plan, in_fleet=True), partial(self._post_events, seat))
        for page in self._fleet.pages:
            scraping.start(page, self._now_ns, lambda event: self.post(partial(self._on_scraped, event)))

        while self._seats and not self._has_waited_long_enough:
            patience_s = self._viewer.patience_s
            with contextlib.suppress(queue.Empty):
                work = self._posted.get(timeout=IDLE_S if patience_s is None else patience_s)
                work()
            if self._viewer.patience_s == 0:
                self._viewer.flush()
        ending = self._ended or ("worker_lost" if self._lost else "finished")
        self._write(lambda scribe: scribe.end(ending))

    # The journal

    def _open_journal(self) -> bool:
        plan = self._fleet.plan
        info = replace(plan.info, workers=self._workers)
        try:
            self._scribe = Scribe(Path(plan.journal), info, rolls=False, clock=SYSTEM_CLOCK, emit=self._emit)
        except OSError as error:
            self._cannot_write(error)
        return self._scribe is not None

    def _write(self, entry: Callable[[Scribe], None]) -> None:
        """A journal that fails ends the run, as what followed would be lost."""
        try:
            if self._scribe:
                entry(self._scribe)
        except OSError as error:
            self._cannot_write(error)
            self.dismiss("failed")

    def _cannot_write(self, error: OSError) -> None:
        self._scribe = None
        self._emit(events.Halted(str(file_error("write", Path(self._fleet.plan.journal), error)), fatal=True))

    # From the viewer

    def _tell(self, command: Command, seats: list[Seat] | None = None) -> None:
        line = json_lines.as_line(command)
        for seat in self._seats if seats is None else seats:
            seat.member.send(line)

    def obey(self, command: Command) -> None:
        if isinstance(command, Rejudge):
            self._write(lambda scribe: scribe.set_budget(command.budget))
            return
        goes_once = isinstance(command, Ask) and not self._is_race
        self._tell(command, self._seats[:1] if goes_once else None)
        search = self._search
        if search and isinstance(command, Remove):
            search.drop(command.label)
            self._stop_a_finished_trial()
        elif search and search.trial and isinstance(command, Pause):
            search.trial.settle_from(NEVER_NS if command.paused else self._now_ns())

    def dismiss(self, why: str = "interrupted") -> None:
        if self._is_leaving:
            return
        if not self._all_are_idle:
            self._ended = self._ended or why
        self._leaves_at_s = time.monotonic() + LAST_RECORDS_S
        self._abandon_the_trial()
        for seat in self._seats:
            seat.member.dismiss()

    # From the engines

    def _post_events(self, seat: Seat, batch: list[events.Event] | None) -> None:
        if batch is None:
            self.post(partial(self._on_gone, seat))
        else:
            self.post(partial(self._on_events, seat, batch))

    def _on_events(self, seat: Seat, batch: list[events.Event]) -> None:
        for event in batch:
            match event:
                case events.Began():
                    self._emit(seat.began(event))
                case events.Sent() | events.Streamed() | events.Reached() | events.Relabelled():
                    self._emit(seat.moved_on(event))
                case events.Delivered():
                    self._on_delivered(seat, event)
                case _:
                    self._on_news(seat, event)

    def _on_news(self, seat: Seat, event: events.Event) -> None:
        """Every engine says the same of the plan, so only the first is heard on that."""
        copies = len(self._seats) if self._is_race else 1
        match event:
            case events.Opened():
                seat.open(event.origin_ns, self._origin_ns, self._origin_unix_ns)
            case events.Waiting():
                seat.waiting = event
                self._release()
            case events.Closed():
                seat.is_closed = True
            case events.Halted(fatal=True):
                seat.last_words = event.message
            case events.Progress():
                seat.is_idle = event.idle
                self._emit(events.Progress(rounds=event.rounds * copies, idle=self._all_are_idle))
            case events.Allotted() if seat is self._seats[0]:
                allotments = [replace(one, requests=one.requests * copies) for one in event.allotments]
                self._write(lambda scribe: scribe.add_allotments(allotments))
                self._emit(events.Allotted(allotments))
            case events.Left() if seat is self._seats[0]:
                self._emit(event)
            case events.Noticed():
                self._emit(event)

    def _on_delivered(self, seat: Seat, event: events.Delivered) -> None:
        record = event.record
        seat.adopt(record)
        if self._search:
            self._search.take(record)
        request = [Written(block, text) for block, text in event.request]
        self._write(lambda scribe: scribe.add_record(record, request))
        self._emit(events.Ended.of(record))
        self._stop_a_finished_trial()
        if record.cost_usd and "original" not in record.flags:
            self._spend(record.cost_usd)

    def _spend(self, cost_usd: float) -> None:
        self._spending.add(cost_usd)
        if self._spending.is_at_cap() and not self._is_halted:
            self._ended = "max_cost"
            self._halt()
            self._emit(self._spending.halted())

    def _halt(self) -> None:
        self._is_halted = True
        self._abandon_the_trial()
        self._tell(Halt())

    def _on_scraped(self, event: events.Event) -> None:
        if isinstance(event, events.Scraped):
            if self._all_are_idle:
                return
            self._write(lambda scribe: scribe.add_server_state(event.state))
        self._emit(event)

    def _on_gone(self, seat: Seat) -> None:
        self._seats.remove(seat)
        if seat.is_closed or self._is_leaving:
            return
        self._lost.append(seat.member.name)
        self._write(lambda scribe: scribe.update(lost_workers=list(self._lost)))
        lost = f"Worker {seat.member.name} was lost. {seat.last_words}".rstrip()
        if not self._seats:
            self._emit(events.Halted(f"{lost} None is left. What they had delivered is kept.", fatal=True))
            return
        self._emit(events.Noticed(f"{lost} The others go on."))
        if self._search and self._search.trial and not self._search.trial.is_over:
            self._search.trial.spoil(f"the load was not held, as worker {seat.member.name} was lost")
        self._stop_a_finished_trial()
        self._release()

    # Stages and levels

    def _release(self) -> None:
        """Once all wait, each gets its share among those that are left."""
        waits = [seat.waiting for seat in self._seats if seat.waiting]
        all_are_waiting = len(waits) == len(self._seats)
        if not all_are_waiting or self._is_halted or self._is_leaving:
            return
        for index, seat in enumerate(self._seats):
            seat.waiting = None
            if not self._is_race:
                seat.share = Share(index, len(self._seats))
        if self._search and waits[0].for_hold:
            self._hold_the_next_level(self._search)
            return
        for seat in self._seats:
            self._tell(Go(seat.share), [seat])

    def _stop_a_finished_trial(self) -> None:
        trial = self._search.trial if self._search else None
        if trial and trial.is_over and not (self._is_stopping_a_trial or self._is_halted):
            self._is_stopping_a_trial = True
            self._tell(Hold())

    def _abandon_the_trial(self) -> None:
        """What ends from now on does so under a falling load, and must not count."""
        if self._search and self._search.trial:
            self._search.trial.is_over = True

    def _hold_the_next_level(self, search: Search) -> None:
        self._is_stopping_a_trial = False
        if level := search.conclude_trial():
            self._levels.append(level)
            self._write(lambda scribe: scribe.update(levels=list(self._levels)))
            self._emit(events.Settled(level))
        hold = search.next_hold(self._now_ns())
        if hold is None:
            self._halt()
            return
        for seat in self._seats:
            self._tell(replace(hold, share=seat.share), [seat])
