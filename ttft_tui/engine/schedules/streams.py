"""Load: each target works through its requests at its own pace, and none waits for another."""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator

from ttft_tui.core import limits
from ttft_tui.core.plan import Arriving, Refilling
from ttft_tui.core.units import SECOND
from ttft_tui.engine.job import Job
from ttft_tui.engine.lineup import Lineup
from ttft_tui.engine.schedules.schedule import Work
from ttft_tui.engine.target import Sender


class _Load(ABC):
    """With `serial`, the targets take the load one after another."""

    def __init__(self, lineup: Lineup, concurrency: int | None, rate: float | None = None) -> None:
        self._lineup = lineup
        self._rate = rate
        self._concurrency = concurrency

    async def run(self, work: Work) -> None:
        lineup = self._lineup
        first_round = lineup.round + 1
        first_conversation = lineup.conversation + 1
        lineup.round += work.rounds
        lineup.conversation += work.size
        for sender in list(lineup.senders):
            self._start(sender, self._jobs(work, first_round, first_conversation), work.seed)
            if lineup.settings.serial:
                await lineup.until_quiet()
                await lineup.meet()
        await lineup.until_quiet()

    def _jobs(self, work: Work, first_round: int, first_conversation: int) -> Iterator[Job]:
        """Of a conversation, its first turn."""
        round_number = first_round
        for number, (case, pick) in enumerate(work.shuffled(), first_conversation):
            conversation = number if self._lineup.settings.has_conversations else None
            yield Job(round_number, case, pick, self._concurrency, conversation=conversation, rate=self._rate)
            round_number += case.rounds_of(pick)

    async def _see_through(self, sender: Sender, job: Job) -> Job:
        """Sends a prompt, or a whole conversation as one user on one stream. Returns the last job that it sent."""
        with sender.slot() as slot:
            await sender.send_on(slot, job)
            while sender.can_take(following := job.next_turn()):
                await self._pause_after(job)
                if not await self._lineup.until_cleared(sender):
                    break
                job = following
                await sender.send_on(slot, job)
        return job

    async def _pause_after(self, job: Job) -> None:
        if pause_ns := self._lineup.pause_after(job.round):
            await self._lineup.sleep(pause_ns)

    @abstractmethod
    def _start(self, sender: Sender, jobs: Iterator[Job], seed: float) -> None: ...


class Refills(_Load):
    """A fixed number of streams, each of which sends again as soon as it is free."""

    def __init__(self, lineup: Lineup, pace: Refilling) -> None:
        super().__init__(lineup, pace.streams)
        self._streams = pace.streams

    def _start(self, sender: Sender, jobs: Iterator[Job], seed: float) -> None:
        share = self._lineup.share
        own = (job for number, job in enumerate(jobs) if share.has(number % self._streams))
        for _ in range(share.of(self._streams)):
            self._lineup.spawn(sender, self._stream(sender, own))

    async def _stream(self, sender: Sender, shared_jobs: Iterator[Job]) -> None:
        lineup = self._lineup
        for job in shared_jobs:
            if not await lineup.until_cleared(sender):
                return
            last = await self._see_through(sender, job)
            await self._pause_after(last)


class Arrivals(_Load):
    """Random arrivals. Due times never slip to suit a slow server: a request that cannot leave on time is late."""

    def __init__(self, lineup: Lineup, pace: Arriving) -> None:
        super().__init__(lineup, pace.most_streams, pace.rate)
        self._pace = pace

    def _start(self, sender: Sender, jobs: Iterator[Job], seed: float) -> None:
        self._lineup.spawn(sender, self._arrive(sender, jobs, random.Random(seed)))

    async def _arrive(self, sender: Sender, jobs: Iterator[Job], chance: random.Random) -> None:
        lineup = self._lineup
        share = lineup.share
        most_streams = self._pace.most_streams
        fair_share = limits.STREAMS // len(lineup.senders)
        free_streams = asyncio.Semaphore(share.of(most_streams) if most_streams else fair_share)

        async def send(job: Job) -> None:
            try:
                await self._see_through(sender, job)
            finally:
                free_streams.release()

        # Every engine of a fleet draws all the moments, and keeps those that are its own.
        due_ns = lineup.clock.now_ns()
        for number, job in enumerate(jobs):
            if number > 0:
                due_ns += round(chance.expovariate(self._pace.rate) * SECOND)
            stream = number % most_streams if most_streams else number
            if not share.has(stream):
                continue
            await lineup.sleep(due_ns - lineup.clock.now_ns())
            await free_streams.acquire()
            was_paused = lineup.paused
            if not await lineup.until_cleared(sender):
                return
            if was_paused:  # the user's own pause makes nothing late
                due_ns = lineup.clock.now_ns()
            lineup.spawn(sender, send(job._replace(due_ns=due_ns)))
