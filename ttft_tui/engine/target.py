"""One target's side of a run: its streams, and the sending of each request."""

import asyncio
import heapq
from collections import deque
from typing import NamedTuple

import msgspec

from ttft_tui.core import events
from ttft_tui.core.plan import Case, Endpoint, Prompt
from ttft_tui.core.record import Record
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import shorten
from ttft_tui.core.units import SECOND
from ttft_tui.engine.context import Context
from ttft_tui.engine.exchange import Exchange
from ttft_tui.engine.health import Health
from ttft_tui.engine.keyed_exchange import KeyedExchange
from ttft_tui.engine.overrun import Overrun
from ttft_tui.net.channel import Channel
from ttft_tui.recording.recorder import Recorder
from ttft_tui.wire import messages
from ttft_tui.wire.caps import cap_in
from ttft_tui.wire.protocols import request_body

WARM_UP = 0
SHOWN_SLOT = 0
PROMPT_CHARS_KEPT = 20_000
# How long a connection gets to close after a reply, and how often we look.
HANG_UP_NS = SECOND // 10
HANG_UP_POLL_S = 0.005


class Job(NamedTuple):
    """A request to make, in a round or as a WARM_UP. `turn` picks the case's prompt."""

    round: int
    case: Case
    turn: int
    concurrency: int | None = 1
    due_ns: int | None = None


class Sender:
    """Each stream is a numbered slot with a channel of its own. A request takes the lowest that is free."""

    def __init__(self, endpoint: Endpoint, context: Context) -> None:
        self.endpoint = endpoint
        self.label = endpoint.target.label
        self.health = Health(context)
        self.is_warm = False
        self.backlog: deque[Job] = deque()
        self.tasks: set[asyncio.Task[None]] = set()
        self._context = context
        self._settings = context.plan.info.settings
        self._channels: list[Channel] = []
        self._free_slots: list[int] = []
        self._open: dict[int, Overrun] = {}
        self._keeps_alive = False
        self._keeper = context.keepers.of(endpoint)

    @property
    def busy(self) -> bool:
        return bool(self.tasks)

    @property
    def stalled(self) -> bool:
        now_ns = self._context.clock.now_ns()
        return any(now_ns - reply.headway_ns() > self.health.patience_ns for reply in self._open.values())

    def stop(self) -> None:
        self.health.stopped = True
        for task in self.tasks:
            task.cancel()

    async def work_off_backlog(self) -> None:
        """A target that fell behind makes up its rounds, unless it is failing anyway."""
        while self.backlog:
            record = await self.send(self.backlog.popleft())
            if record.status == "timeout" or not self.health.ready:
                self.backlog.clear()

    async def send(self, job: Job) -> Record:
        slot = self._take_slot()
        try:
            record = await self._request(job, slot)
            if record.status == "ok" and self._settings.connection == "reuse":
                await self._see_if_it_hangs_up(record)
        finally:
            self._open.pop(slot, None)
            heapq.heappush(self._free_slots, slot)
        return record

    def _take_slot(self) -> int:
        if self._free_slots:
            return heapq.heappop(self._free_slots)
        self._channels.append(self._context.open_channel(self.endpoint))
        return len(self._channels) - 1

    async def _request(self, job: Job, slot: int) -> Record:
        """Always leaves a finished record, even when cancelled."""
        context, case = self._context, job.case
        prompt = case.prompt(self.label, job.turn)
        marked = messages.marked(prompt, case.cache, messages.fresh_marker(case.marker_letters))
        fields, _ = request_body(self.endpoint, marked, self._settings.max_tokens, case.cache)
        body = msgspec.json.encode(fields)
        recorder = self._begin(job, slot, prompt)
        overrun = self._open[slot] = Overrun(recorder, cap_in(fields))
        record = recorder.record
        exchange = self._exchange(self._channels[slot], recorder, overrun)
        try:
            await exchange.run(body)
        finally:
            if job.due_ns is not None:
                record.late_ns = max(0, context.origin_ns + record.start_ns - job.due_ns)
            failure = recorder.finish(messages.whole_text(marked), exchange.ending, messages.image_tokens(marked))
            self.health.observe(record, failure)
            context.finished(record)
        return record

    def _exchange(self, channel: Channel, recorder: Recorder, overrun: Overrun) -> Exchange | KeyedExchange:
        if self._keeper:
            return KeyedExchange(channel, recorder, self._context, overrun, self._keeper)
        return Exchange(channel, recorder, self._context, overrun)

    def _begin(self, job: Job, slot: int, prompt: Prompt) -> Recorder:
        context, target = self._context, self.endpoint.target
        question = shorten(scrub(messages.question(prompt), self.endpoint.secrets), PROMPT_CHARS_KEPT)
        record = Record(
            request=next(context.request_numbers),
            round=job.round,
            target=self.label,
            model=target.model,
            length=job.case.length,
            prompt_label=job.case.prompt_label,
            concurrency=job.concurrency,
            cache=job.case.cache,
            slot=slot,
            began_ns=context.clock.now_ns() - context.origin_ns,
            prompt=question,
        )
        is_warm_up = job.round == WARM_UP
        if is_warm_up:
            record.flags.append("warmup")
        if target.simulated:
            record.flags.append("simulated")
        is_shown = context.plan.interactive and slot == SHOWN_SLOT
        context.emit(
            events.Began(
                target=self.label,
                request=record.request,
                round=job.round,
                slot=slot,
                at_ns=record.began_ns,
                prompt=question if is_shown else None,
                warmup=is_warm_up,
            )
        )
        return Recorder(record, self.endpoint, context.clock, context.origin_ns, context.emit if is_shown else None)

    async def _see_if_it_hangs_up(self, record: Record) -> None:
        """llama.cpp closes each connection just after the reply, unannounced.

        A request written in that moment would fail and may not be retried. So until a connection has
        been seen to last, each gets a little time to close before it is used again.
        """
        was_reused = record.connect_ns is None
        if was_reused:
            self._keeps_alive = True
        channel, clock = self._channels[record.slot], self._context.clock
        until_ns = clock.now_ns() + HANG_UP_NS
        while not self._keeps_alive and channel.connected and clock.now_ns() < until_ns:
            await asyncio.sleep(HANG_UP_POLL_S)
