"""What a run meant to send to a target, against what it did send. Panes, reports and a watch all keep one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ttft_tui.core.allotment import Allotment, CaseKey
from ttft_tui.core.options import in_rounds
from ttft_tui.core.record import Record
from ttft_tui.figures import metrics, shortfalls
from ttft_tui.figures.shortfalls import HELD_UP_NS, LATE_NS, RUNNING, Load, Sending, Setbacks, Shortfall


def case_of(record: Record) -> CaseKey:
    return CaseKey(record.length, record.prompt_label, record.concurrency, record.cache, record.rate)


def delay_ns(record: Record) -> int | None:
    """How long an arrival waited to leave. Opening a connection is part of any start, unless it was held up."""
    if record.late_ns is None:
        return None
    connecting_ns = record.start_ns - record.began_ns
    return record.late_ns if connecting_ns > HELD_UP_NS else record.late_ns - connecting_ns


def _stage_of(case: CaseKey) -> CaseKey:
    """Cases that bust the cache take turns on the same streams. Any other has them to itself."""
    return case._replace(length=None, prompt_label=None) if case.cache == "bust" else case


@dataclass
class _Stage:
    """A level of load, and the latest rest in it that no request has yet been seen to wait for."""

    load: Load
    rest_from_ns: int = 0
    rest_until_ns: int | None = None

    def add(self, record: Record) -> None:
        delay = delay_ns(record)
        if delay is None:
            self._add_refill(record)
            return
        load = self.load
        load.arrivals += 1
        if delay > LATE_NS:
            load.late += 1
        load.latest_ns = max(load.latest_ns, delay)

    def _add_refill(self, record: Record) -> None:
        load = self.load
        load.most_open = max(load.most_open, record.slot + 1)  # a request takes the lowest slot that is free
        load.busy_ns += record.end_ns
        connecting_ns = record.start_ns - record.began_ns
        if connecting_ns > HELD_UP_NS:
            load.idle_ns += connecting_ns
        if load.streams:
            self._count_rests(record, load.streams)

    def _count_rests(self, record: Record, streams: int) -> None:
        """A rest holds back every stream, but only if there was more to send."""
        if self.rest_until_ns is not None and record.began_ns >= self.rest_until_ns:
            self.load.idle_ns += streams * (self.rest_until_ns - self.rest_from_ns)
            self.rest_until_ns = None
        if not record.rest_ns:
            return
        ended_ns = record.start_ns + record.end_ns
        if self.rest_until_ns is None:
            self.rest_from_ns = ended_ns
            self.rest_until_ns = ended_ns
        self.rest_until_ns = max(self.rest_until_ns, ended_ns + record.rest_ns)


class Ledger:
    """One target in one run, whose requests or turns are added as they end. A watch's has its interval, and no plan.

    `ending` is how the run stands.
    """

    def __init__(self, ending: str = RUNNING, every_ns: int | None = None, records: Iterable[Record] = ()) -> None:
        self.ending = ending
        self._every_ns = every_ns
        self._cases: defaultdict[CaseKey, Sending] = defaultdict(Sending)
        self._stages: dict[CaseKey, _Stage] = {}  # of the planned cases, several of which may share one
        self._setbacks = Setbacks()
        for record in records:
            self.add(record)

    def allot(self, allotment: Allotment) -> None:
        case = allotment.case
        self._cases[case].planned += allotment.requests
        shared = self._stages.setdefault(_stage_of(case), _Stage(Load(case.concurrency)))
        self._stages[case] = shared

    def add(self, record: Record) -> None:
        self._note_setbacks(record)
        if metrics.is_run_up(record):
            return
        case = case_of(record)
        sending = self._cases[case]
        sending.sent += 1
        if record.status == "cancelled":
            sending.cancelled += 1
        if metrics.is_our_fault(record):
            sending.ours += 1
        if metrics.was_capped_unheard(record):
            sending.capped += 1
        if record.stopped:
            sending.stopped = True
        sending.in_turns = record.conversation is not None
        if record.turns_unreached:
            sending.unreached += record.turns_unreached
        if record.rest_ns:
            sending.rest_ns += record.rest_ns
        if sending.planned:
            self._stages[case].add(record)

    def _note_setbacks(self, record: Record) -> None:
        if record.stopped:
            self._setbacks.stopped = True
        if record.rest_ns:
            self._setbacks.rested = True
        if record.status == "timeout":
            self._setbacks.timed_out = True

    @property
    def planned_cases(self) -> list[CaseKey]:
        return [case for case, sending in self._cases.items() if sending.planned]

    def sending(self, cases: Iterable[CaseKey]) -> Sending:
        """These cases together."""
        total = Sending()
        for case in cases:
            if case in self._cases:
                total.include(self._cases[case])
        return total

    def shortfalls(self, cases: Iterable[CaseKey] | None = None) -> list[Shortfall]:
        """Why these cases, or else all of them, cannot carry a sure verdict. It is empty if they can."""
        chosen = [case for case in (self._cases if cases is None else cases) if case in self._cases]
        everything = self.sending(chosen)
        if self._every_ns is not None:
            return shortfalls.of_probes(everything, self._every_ns)
        planned = [case for case in chosen if self._cases[case].planned]
        found = [
            self._completion(planned),
            shortfalls.of_conversations(everything),
            *self._loads(planned),
            shortfalls.of_our_faults(everything),
        ]
        return [shortfall for shortfall in found if shortfall]

    def _completion(self, cases: list[CaseKey]) -> Shortfall | None:
        goes_in_rounds = all(in_rounds(case.concurrency) and not self._stages[case].load.arrivals for case in cases)
        return shortfalls.of_completion(self.sending(cases), self._setbacks, self.ending, goes_in_rounds)

    def _loads(self, cases: list[CaseKey]) -> list[Shortfall | None]:
        unfinished = {_stage_of(case) for case, sending in self._cases.items() if sending.unsent}
        stages = dict.fromkeys(_stage_of(case) for case in cases)
        return [shortfalls.of_load(self._stages[stage].load, all_sent=stage not in unfinished) for stage in stages]
