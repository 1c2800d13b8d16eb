"""In a rerun, a target of the original. It sends nothing, and gives the replies that were recorded."""

import asyncio

from msgspec.structs import replace

from ttft_tui.core import events
from ttft_tui.core.plan import Endpoint
from ttft_tui.core.record import Record, Target, with_flag
from ttft_tui.core.units import SECOND
from ttft_tui.engine.context import Context
from ttft_tui.engine.job import SHOWN_SLOT, WARM_UP, Job
from ttft_tui.engine.target import Sender
from ttft_tui.net.channel import NoRoom


class Echo(Sender):
    """On screen a reply takes as long as it did. Otherwise it is only copied, and holds up no round."""

    def __init__(self, target: Target, context: Context) -> None:
        super().__init__(Endpoint(target=target, url=""), context)
        self._open_channel = lambda _: NoRoom()

    def _recorded_steps(self, job: Job) -> list[Record]:
        """A prompt that is sent a second time has no second reply to show."""
        if job.round == WARM_UP or job.pick >= len(job.case.recorded):
            return []
        for original in job.case.recorded_at(job.pick).originals:
            is_ours = original.label == self.label and original.concurrency == job.concurrency
            if is_ours and job.turn <= len(original.turns):
                return original.turns[job.turn - 1]
        return []

    def _is_next(self, job: Job) -> bool:
        return bool(self._recorded_steps(job))

    async def send_on(self, slot: int, job: Job) -> None:
        context = self._context
        steps = self._recorded_steps(job)
        now_ns = context.clock.now_ns() - context.origin_ns
        for step in steps:
            record = self._copy(step, job, slot, start_ns=now_ns + step.start_ns - steps[0].start_ns)
            if context.plan.interactive:
                await self._play(record)
            else:
                context.emit(events.Began.of(record, prompt=None))
                context.finished(record, [])

    def _copy(self, step: Record, job: Job, slot: int, start_ns: int) -> Record:
        return replace(
            step,
            request=next(self._context.request_numbers),
            round=job.round,
            target=self.label,
            concurrency=job.concurrency,
            prompt_label=job.case.prompt_label,
            cache=job.case.cache,
            rate=job.rate,
            worker=None,
            slot=slot,
            conversation=job.conversation,
            began_ns=start_ns,
            start_ns=start_ns,
            rest_ns=None,
            stopped=False,
            flags=with_flag(step.flags, "original"),
        )

    async def _play(self, record: Record) -> None:
        context = self._context
        await self._sleep_until(record.start_ns)
        context.emit(events.Began.of(record, record.prompt))
        shown_chunks = record.chunks if record.slot == SHOWN_SLOT else []
        try:
            for chunk in shown_chunks:
                await self._sleep_until(record.start_ns + chunk.at_ns)
                context.emit(events.Streamed(record.target, record.request, chunk))
            await self._sleep_until(record.start_ns + record.end_ns)
        finally:
            context.finished(record, [])

    async def _sleep_until(self, at_ns: int) -> None:
        context = self._context
        await asyncio.sleep((context.origin_ns + at_ns - context.clock.now_ns()) / SECOND)
