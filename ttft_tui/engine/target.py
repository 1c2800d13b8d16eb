"""One target's side of a run: its slots, its backlog of rounds, and whether it rests or has stopped."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from ttft_tui.core import events
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Case, Endpoint
from ttft_tui.core.record import Record
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import shorten
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.engine.exchange import Exchange, Slot
from ttft_tui.figures import metrics
from ttft_tui.net.sweeper import Sweeper
from ttft_tui.wire import messages
from ttft_tui.wire.protocols import request_body

# How long a silent target may hold up a round before the others go on without it.
PATIENCE_NS = 10 * SECOND
HANG_UP_NS = SECOND // 10
STRIKES = 3
PROMPT_CHARS_KEPT = 20_000


class Job(NamedTuple):
    """Round 0 is a warm-up. `turn` picks the case's prompt."""

    round: int
    case: Case
    turn: int
    concurrency: int | None = 1
    due_ns: int | None = None


@dataclass
class Context:
    """What all runners of a run share."""

    settings: Settings
    sweeper: Sweeper
    origin_ns: int
    emit: Callable[[events.Event], None]
    finished: Callable[[Record], None]
    interactive: bool = False
    numbers: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1))


class Runner:
    def __init__(self, endpoint: Endpoint, context: Context) -> None:
        self.endpoint, self.label = endpoint, endpoint.target.label
        self.stopped = False
        self.warm = False
        self.rest_until_ns = 0
        self.backlog: deque[Job] = deque()
        self.tasks: set[asyncio.Task[None]] = set()
        self._context = context
        self._slots: dict[int, Slot] = {}
        self._open: dict[int, Exchange] = {}
        self._answered = self._keeps_alive = False
        self._strikes = 0
        self._patience_ns = PATIENCE_NS

    @property
    def ready(self) -> bool:
        return not self.stopped and clock_ns() >= self.rest_until_ns

    @property
    def stalled(self) -> bool:
        return any(clock_ns() - exchange.heard_ns > self._patience_ns for exchange in self._open.values())

    def revive(self) -> None:
        self.stopped, self._strikes = False, 0

    def stop(self) -> None:
        self.stopped = True
        for task in self.tasks:
            task.cancel()

    async def work_off_backlog(self) -> None:
        """A target that fell behind makes up its rounds, unless it is failing anyway."""
        while self.backlog:
            record = await self.send(self.backlog.popleft())
            if record.status == "timeout" or not self.ready:
                self.backlog.clear()

    async def send(self, job: Job) -> Record:
        context, endpoint, case = self._context, self.endpoint, job.case
        settings, target = context.settings, endpoint.target
        number = next(number for number in itertools.count() if number not in self._open)
        if number not in self._slots or self._slots[number].spoiled:
            self._slots[number] = Slot(endpoint, settings, context.sweeper)
        prompt = case.prompt(self.label, job.turn)
        marked = messages.marked(prompt, case.cache, messages.fresh_marker(case.marker_letters))
        body = msgspec.json.encode(request_body(endpoint, marked, settings.max_tokens, case.cache)[0])
        asked = shorten(scrub(messages.question(prompt), endpoint.secrets), PROMPT_CHARS_KEPT)
        record = Record(
            request=next(context.numbers),
            round=job.round,
            target=self.label,
            model=target.model,
            length=case.length,
            prompt_label=case.prompt_label,
            concurrency=job.concurrency,
            cache=case.cache,
            slot=number,
            began_ns=clock_ns() - context.origin_ns,
            flags=["warmup"] * (job.round == 0) + ["simulated"] * target.simulated,
            prompt=asked,
        )
        shown = context.interactive and number == 0
        began = record.request, job.round, number, record.began_ns, asked if shown else None, job.round == 0
        context.emit(events.Began(self.label, *began))
        emit = context.emit if shown else None
        exchange = Exchange(record, endpoint, self._slots[number], settings, context.origin_ns, emit)
        self._open[number] = exchange
        try:
            await exchange.run(body)
        finally:
            del self._open[number]
            if job.due_ns is not None:
                record.late_ns = max(0, context.origin_ns + record.start_ns - job.due_ns)
            metrics.complete(
                record, messages.whole_text(marked), target.price, exchange.cache_writes, exchange.doubtful_start
            )
            self._judge(exchange)
            context.finished(record)
            context.sweeper.keep_up()
        if record.status == "ok" and settings.connection == "reuse":
            await self._see_if_it_hangs_up(number, exchange)
        return record

    async def _see_if_it_hangs_up(self, number: int, exchange: Exchange) -> None:
        """llama.cpp closes each connection just after the reply, unannounced.

        A request written in that moment would fail and may not be retried. So until a connection has
        been seen to last, each gets a little time to close before it is used again.
        """
        self._keeps_alive = self._keeps_alive or exchange.record.connect_ns is None
        inbox, until = self._slots[number].backend.inbox, clock_ns() + HANG_UP_NS
        self._open[number] = exchange
        try:
            while inbox and not (self._keeps_alive or inbox.packets or inbox.sock.fileno() < 0) and clock_ns() < until:
                await asyncio.sleep(0.005)
        finally:
            del self._open[number]

    def _judge(self, exchange: Exchange) -> None:
        record, failure = exchange.record, exchange.failure
        self._answered = self._answered or bool(record.chunks)
        if record.status == "ok":
            silence = max(record.first_token_ns or 0, record.longest_gap_ns or 0)
            self._patience_ns = max(PATIENCE_NS, 2 * silence)
        if failure and failure.rest_ns:
            self.rest_until_ns = max(self.rest_until_ns, clock_ns() + failure.rest_ns)
        self._strikes = self._strikes + 1 if failure and (failure.lasting or failure.suspect) else 0
        # A target that has worked gets a few tries: its server may only be restarting.
        hopeless = failure and (self._strikes >= STRIKES or (failure.lasting and not self._answered))
        if hopeless and not self._context.settings.every_ns:  # a watch is there to see it come back
            self.stopped = record.stopped = True
