"""One target's side of a run: its streams, and the sending of each request."""

import asyncio
import heapq
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from ttft_tui.core import events
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Record
from ttft_tui.core.secrets import scrub
from ttft_tui.core.text import shorten
from ttft_tui.core.units import SECOND
from ttft_tui.engine.chat import Chat
from ttft_tui.engine.context import Context
from ttft_tui.engine.dialogue import Dialogue
from ttft_tui.engine.exchange import Exchange
from ttft_tui.engine.health import Health
from ttft_tui.engine.job import SHOWN_SLOT, WARM_UP, Job
from ttft_tui.engine.keyed_exchange import KeyedExchange
from ttft_tui.engine.overrun import Overrun
from ttft_tui.engine.question import Question
from ttft_tui.engine.reenactment import Reenactment
from ttft_tui.figures.turns import is_over_with
from ttft_tui.net.channel import Channel
from ttft_tui.recording.recorder import Recorder
from ttft_tui.wire import messages
from ttft_tui.wire.blocks import blocks_of
from ttft_tui.wire.caps import cap_in
from ttft_tui.wire.protocols import request_body

PROMPT_CHARS_KEPT = 20_000
# How long a connection gets to close after a reply, and how often we look.
HANG_UP_NS = SECOND // 10
HANG_UP_POLL_S = 0.005
# Between steps that wait is on the turn's clock, so a server that was never seen to close gets less.
HANG_UP_IN_TURN_NS = SECOND // 50

Asker = Question | Dialogue | Reenactment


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
        self._open_channel = context.open_channel
        self._channels: list[Channel] = []
        self._free_slots: list[int] = []
        self._open: dict[int, Overrun] = {}
        self._dialogues: dict[int, Dialogue | Reenactment] = {}
        self._chat: Chat | None = None
        self._halted = False
        self._keeps_alive = False
        self._hangs_up = False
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
        self.cancel()

    def cancel(self) -> None:
        """Ends what is open, and the conversations that it is part of."""
        self._dialogues.clear()
        for task in self.tasks:
            task.cancel()

    def halt(self) -> None:
        """Nothing more leaves, not even the next step of a turn."""
        self._halted = True
        self.backlog.clear()

    def can_take(self, job: Job) -> bool:
        """A turn after the first needs its conversation to be going, or to be waiting in the backlog."""
        is_behind = any(waiting.conversation == job.conversation for waiting in self.backlog)
        return is_behind or self._is_next(job)

    def _is_next(self, job: Job) -> bool:
        if job.turn == 1 or job.in_chat:
            return True
        dialogue = self._dialogues.get(job.conversation) if job.conversation else None
        return dialogue is not None and dialogue.turn == job.turn - 1

    async def work_off_backlog(self) -> None:
        """A target that fell behind makes up its rounds, unless it is failing anyway."""
        while self.backlog:
            job = self.backlog.popleft()
            if not self._is_next(job):
                continue
            record = await self.send(job)
            timed_out = record is not None and record.status == "timeout"
            if timed_out or not self.health.ready:
                self.backlog.clear()

    @contextmanager
    def slot(self) -> Iterator[int]:
        slot = self._take_slot()
        try:
            yield slot
        finally:
            heapq.heappush(self._free_slots, slot)

    def _take_slot(self) -> int:
        if self._free_slots:
            return heapq.heappop(self._free_slots)
        self._channels.append(self._open_channel(self.endpoint))
        return len(self._channels) - 1

    async def send(self, job: Job) -> Record | None:
        with self.slot() as slot:
            return await self.send_on(slot, job)

    async def send_on(self, slot: int, job: Job) -> Record | None:
        """A prompt, or all the steps of a turn. Returns the last record, if anything was sent."""
        if job.conversation is None:
            return await self._request(job, slot, Question(job, self.endpoint, self._settings))
        if job.in_chat:
            return await self._take_turn(job, slot, self._chat_for(job))
        if job.turn == 1:
            kind = Reenactment if job.case.recorded else Dialogue
            self._dialogues[job.conversation] = kind(job, self.endpoint, self._settings)
        dialogue = self._dialogues[job.conversation]
        try:
            return await self._take_turn(job, slot, dialogue)
        finally:
            if dialogue.is_over:
                self._dialogues.pop(job.conversation, None)

    def _chat_for(self, job: Job) -> Chat:
        if self._chat is None or self._chat.number != job.conversation:
            self._chat = Chat(job, self.endpoint, self._settings)
        self._chat.go_on_with(job)
        return self._chat

    async def _take_turn(self, job: Job, slot: int, dialogue: Dialogue | Reenactment) -> Record:
        """A pause does not hold back a step, as that would falsify the turn's times."""
        context = self._context
        dialogue.begin_turn()
        record = await self._request(job, slot, dialogue)
        while not (record.ends_turn or self._halted):
            results_at_ns = context.origin_ns + record.start_ns + record.end_ns + dialogue.tool_delay_ns
            await asyncio.sleep((results_at_ns - context.clock.now_ns()) / SECOND)
            if not self._halted:
                record = await self._request(job._replace(due_ns=None), slot, dialogue)
        return record

    async def _request(self, job: Job, slot: int, asker: Asker) -> Record:
        """Always leaves a finished record, even when cancelled."""
        context = self._context
        plain = asker.prompt()
        prompt = messages.marked(plain, job.marking, asker.marker)
        fields, _ = request_body(self.endpoint, prompt, self._settings.max_tokens, job.case.cache)
        body = msgspec.json.encode(fields)
        recorder = self._begin(job, slot, asker)
        overrun = Overrun(recorder, cap_in(fields))
        self._open[slot] = overrun
        record = recorder.record
        exchange = self._exchange(self._channels[slot], recorder, overrun)
        try:
            await exchange.run(body)
        finally:
            del self._open[slot]
            if job.due_ns is not None:
                record.late_ns = max(0, context.origin_ns + record.start_ns - job.due_ns)
            failure = recorder.finish(messages.whole_text(prompt), exchange.ending, messages.image_tokens(prompt))
            request = blocks_of(plain, self.endpoint.secrets)  # before the reply joins the history
            asker.take(record, recorder.said)
            self.health.observe(record, failure)
            context.finished(record, request)
        if record.status == "ok" and self._settings.connection == "reuse":
            await self._see_if_it_hangs_up(record)
        return record

    def _exchange(self, channel: Channel, recorder: Recorder, overrun: Overrun) -> Exchange | KeyedExchange:
        if self._keeper:
            return KeyedExchange(channel, recorder, self._context, overrun, self._keeper)
        return Exchange(channel, recorder, self._context, overrun)

    def _begin(self, job: Job, slot: int, asker: Asker) -> Recorder:
        context = self._context
        target = self.endpoint.target
        question = shorten(scrub(asker.news, self.endpoint.secrets), PROMPT_CHARS_KEPT)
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
            conversation=job.conversation,
            turn=asker.turn,
            step=asker.step,
            rate=job.rate,
        )
        is_warm_up = job.round == WARM_UP
        if is_warm_up:
            record.flags.append("warmup")
        if target.simulated:
            record.flags.append("simulated")
        is_shown = context.plan.interactive and slot == SHOWN_SLOT
        context.emit(events.Began.of(record, question if is_shown else None))
        emit = context.emit if is_shown else None
        glance = context.emit if context.plan.interactive and not is_shown else None
        return Recorder(
            record, self.endpoint, context.clock, context.origin_ns, emit, keeps_reply=asker.needs_reply, glance=glance
        )

    async def _see_if_it_hangs_up(self, record: Record) -> None:
        """llama.cpp closes each connection just after the reply, unannounced.

        A request written in that moment would fail and may not be retried. So until a connection has
        been seen to last, each gets a little time to close before it is used again.
        """
        was_reused = record.connect_ns is None
        if was_reused:
            self._keeps_alive = True
        channel = self._channels[record.slot]
        clock = self._context.clock
        is_brief = not (is_over_with(record) or self._hangs_up)
        until_ns = clock.now_ns() + (HANG_UP_IN_TURN_NS if is_brief else HANG_UP_NS)
        while not self._keeps_alive and channel.connected and clock.now_ns() < until_ns:
            await asyncio.sleep(HANG_UP_POLL_S)
        self._hangs_up = not channel.connected
