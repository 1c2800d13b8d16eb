"""When each request leaves: in rounds, from slots that refill, or at random arrivals."""

import asyncio
import contextlib
import random
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from ttft_tui.core import events, limits
from ttft_tui.core.plan import (
    BREATH_NS,
    Add,
    Again,
    Arriving,
    Ask,
    Case,
    Command,
    InRounds,
    Pause,
    Plan,
    Probing,
    Refilling,
    Remove,
    Stage,
)
from ttft_tui.core.units import SECOND, clock_ns
from ttft_tui.engine.target import Context, Job, Runner

# Rests end and targets stall with no event to say so.
RECHECK_S = 0.05


def _streams(stage: Stage) -> int | None:
    if isinstance(stage.pace, Arriving):
        return stage.pace.most_streams
    return stage.pace.streams if isinstance(stage.pace, Refilling) else 1


class Scheduler:
    def __init__(self, plan: Plan, context: Context, tasks: asyncio.TaskGroup) -> None:
        self.runners = [Runner(endpoint, context) for endpoint in plan.endpoints]
        self.halted = False
        self._plan, self._context, self._tasks = plan, context, tasks
        self._settings = plan.info.settings
        self._chance = random.Random(self._settings.seed)
        self._changed = asyncio.Event()
        self._paused = plan.paused
        self._passes = 1
        self._asked: deque[Ask] = deque()
        self._round, self._turns_done = plan.rounds_before, 0
        self._rounds = plan.rounds

    def obey(self, command: Command) -> None:
        match command:
            case Pause():
                self._paused = command.paused
            case Ask():
                self._asked.append(command)
                self._rounds += 1
            case Again() | Add():
                if isinstance(command, Add):
                    self.runners.append(Runner(command.endpoint, self._context))
                    self._context.emit(events.Joined(command.endpoint.target))
                else:
                    for runner in self.runners:
                        runner.revive()
                if not self._passes:
                    self._passes, self._rounds = 1, self._round + len(self._asked) + self._plan.rounds
            case Remove():
                for runner in [runner for runner in self.runners if runner.label == command.label]:
                    runner.stop()
                    self.runners.remove(runner)
                    self._context.emit(events.Left(runner.label))
        self._report(idle=False)
        self._wake()

    def halt(self) -> None:
        """Nothing more leaves. Open requests finish, as they are paid for."""
        self.halted = True
        for runner in self.runners:
            runner.backlog.clear()

    def _wake(self) -> None:
        self._changed.set()

    def _report(self, idle: bool) -> None:
        self._context.emit(events.Progress(self._rounds, idle))

    async def _until(self, condition: Callable[[], object], recheck: float | None = RECHECK_S) -> None:
        while not condition():
            self._changed.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(recheck):
                    await self._changed.wait()

    def _spawn(self, runner: Runner, work: Coroutine[Any, Any, Any]) -> None:
        task = self._tasks.create_task(work)
        runner.tasks.add(task)
        task.add_done_callback(runner.tasks.discard)
        task.add_done_callback(lambda _: self._wake())

    @property
    def _over(self) -> bool:
        return self.halted or all(runner.stopped for runner in self.runners)

    def _quiet(self) -> bool:
        return not any(runner.tasks for runner in self.runners)

    async def _probe(self, every_ns: int) -> None:
        """For ever, and no target waits for another. With `serial` they are spread over the interval."""
        case, due_ns = self._plan.stages[0].cases[0], clock_ns()
        gap_s = every_ns / SECOND / len(self.runners) if self._settings.serial else 0
        await self._until(lambda: not self._paused, recheck=None)
        await self._warm_up(case, prime=False)
        while True:
            await self._until(lambda: not self._paused, recheck=None)
            self._round += 1
            due_ns = max(due_ns, clock_ns() - every_ns // 10) + every_ns  # missed probes are not made up
            for place, runner in enumerate(self.runners):
                if place and gap_s:
                    await asyncio.sleep(gap_s)
                if runner.ready and not runner.tasks and not self._paused:
                    self._spawn(runner, runner.send(Job(self._round, case, self._round)))
            await asyncio.sleep((due_ns - clock_ns()) / SECOND)

    async def run(self) -> None:
        if self._plan.stages and isinstance(pace := self._plan.stages[0].pace, Probing):
            await self._probe(pace.every_ns)
        while True:
            if self._passes:
                for stage in self._plan.stages:
                    await self._stage(stage)
                self._passes, self._turns_done = 0, self._turns_done + self._settings.n
            await self._answer_questions()
            await self._until(lambda: self._quiet() or self._asked or self._passes)
            if self._asked or self._passes:
                continue
            if not self._plan.interactive:
                return
            self._report(idle=True)
            self._changed.clear()
            await self._changed.wait()

    def _jobs(self, stage: Stage, first_round: int, seed: float) -> Iterator[Job]:
        """Cases take turns in shuffled order, so that a slow minute falls on all alike."""
        chance, number = random.Random(seed), first_round
        for turn in range(self._turns_done, self._turns_done + self._settings.n):
            for case in chance.sample(stage.cases, len(stage.cases)):
                yield Job(number, case, turn, _streams(stage))
                number += 1

    async def _stage(self, stage: Stage) -> None:
        seed = self._chance.random()
        await self._warm_up(stage.cases[0], stage.prime)
        if isinstance(stage.pace, InRounds):
            for job in self._jobs(stage, 0, seed):
                await self._answer_questions()
                await self._warm_up(job.case, prime=False)
                if self._over:
                    return
                self._round += 1
                await self._race(job._replace(round=self._round), self.runners)
                await self._rest(last=self._round == self._rounds)
            await self._until(lambda: self._quiet() or stage is self._plan.stages[-1])
            return
        first = self._round + 1
        self._round += self._settings.n * len(stage.cases)
        for runner in list(self.runners):
            jobs = self._jobs(stage, first, seed)
            if self._settings.rate:
                self._spawn(runner, self._arrivals(runner, jobs, _streams(stage), seed))
            else:
                for _ in range(_streams(stage) or 1):
                    self._spawn(runner, self._refill(runner, jobs))
            if self._settings.serial:
                await self._until(self._quiet)
        await self._until(self._quiet)

    async def _warm_up(self, case: Case, prime: bool) -> None:
        needs = {r: max(prime, 0 if r.warm else r.endpoint.target.warmup) for r in self.runners}
        for runner in needs:
            runner.warm = True
        for turn in range(max(needs.values(), default=0)):
            await self._race(Job(0, case, -1 - turn), [runner for runner in needs if needs[runner] > turn])

    async def _answer_questions(self) -> None:
        await self._until(lambda: not self._paused or self._asked, recheck=None)
        while self._asked:
            self._round += 1
            ask = self._asked.popleft()
            chosen = [runner for runner in self.runners if not ask.labels or runner.label in ask.labels]
            await self._race(Job(self._round, ask.case, 0), chosen, asked=True)
            await self._rest(last=self._round == self._rounds or self._paused)
            await self._until(lambda: not self._paused or self._asked, recheck=None)

    async def _rest(self, last: bool) -> None:
        until = clock_ns() + max(self._settings.pause_ns, BREATH_NS * self._plan.interactive)
        while not last and not self._over and (left := until - clock_ns()) > 0:
            await asyncio.sleep(min(left / SECOND, RECHECK_S))

    def _order(self, runners: list[Runner], job: Job) -> list[Runner]:
        if self._settings.baseline:
            return list(runners if job.round % 2 else reversed(runners))
        return self._chance.sample(runners, len(runners))

    async def _race(self, job: Job, runners: list[Runner], asked: bool = False) -> None:
        await self._until(lambda: self.halted or all(r.stopped for r in runners) or any(r.ready for r in runners))
        for place, runner in enumerate(self._order(runners, job)):
            if self._settings.serial and place:
                await asyncio.sleep(self._settings.pause_ns / SECOND)
                await self._until(lambda: not self._paused or asked)
            if self.halted or not runner.ready:
                continue
            runner.backlog.append(job)
            if not runner.tasks:
                self._spawn(runner, runner.work_off_backlog())
            if self._settings.serial:
                await self._until(self._quiet)
        await self._until(self._round_over)

    def _round_over(self) -> bool:
        """A stalled target is left behind, as long as there is another to carry on."""
        busy = [runner for runner in self.runners if runner.tasks]
        free = any(not runner.tasks and runner.ready for runner in self.runners)
        return not busy or (free and all(runner.stalled for runner in busy))

    async def _cleared(self, runner: Runner) -> bool:
        await self._until(lambda: self.halted or runner.stopped or (runner.ready and not self._paused))
        return not (self.halted or runner.stopped)

    async def _refill(self, runner: Runner, jobs: Iterator[Job]) -> None:
        for job in jobs:
            if not await self._cleared(runner):
                return
            await runner.send(job)
            if self._settings.pause_ns:
                await asyncio.sleep(self._settings.pause_ns / SECOND)

    async def _arrivals(self, runner: Runner, jobs: Iterator[Job], most: int | None, seed: float) -> None:
        """Due times never slip to suit a slow server: a request that cannot leave on time is late."""
        free = asyncio.Semaphore(most or limits.STREAMS // len(self.runners))
        chance, due_ns = random.Random(seed), clock_ns()

        async def send(job: Job) -> None:
            try:
                await runner.send(job)
            finally:
                free.release()

        for job in jobs:
            await asyncio.sleep((due_ns - clock_ns()) / SECOND)
            await free.acquire()
            was_paused = self._paused
            if not await self._cleared(runner):
                return
            due_ns = clock_ns() if was_paused else due_ns
            self._spawn(runner, send(job._replace(due_ns=due_ns)))
            due_ns += round(chance.expovariate(self._settings.rate or 1) * SECOND)
