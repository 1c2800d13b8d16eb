"""Takes a plan through its stages, each by its own schedule, and obeys the user's commands meanwhile."""

import asyncio
import random

from ttft_tui.core import events
from ttft_tui.core.plan import (
    Add,
    Again,
    Arriving,
    Ask,
    Command,
    Go,
    Halt,
    Hold,
    Holding,
    InRounds,
    Pace,
    Pause,
    Probing,
    Refilling,
    Remove,
    Stage,
)
from ttft_tui.engine.allotting import Remainder
from ttft_tui.engine.context import Context
from ttft_tui.engine.lineup import Lineup
from ttft_tui.engine.schedules.probes import Probes
from ttft_tui.engine.schedules.rounds import Rounds, SittingOut
from ttft_tui.engine.schedules.schedule import Schedule, Work
from ttft_tui.engine.schedules.streams import Arrivals, Refills
from ttft_tui.engine.schedules.users import Users
from ttft_tui.engine.target import Sender
from ttft_tui.figures.words import show_span


class Conductor:
    def __init__(self, context: Context, tasks: asyncio.TaskGroup) -> None:
        self.lineup = Lineup(context, tasks)
        self._context = context
        self._plan = context.plan
        self._chance = random.Random(self.lineup.settings.seed)
        self._remainder = Remainder()
        self._pass_is_due = not self._plan.chat_first
        planned = self._plan.rounds if self._pass_is_due else 0
        self._rounds = Rounds(self.lineup, self._chance, self._remainder, planned, on_screen=self._plan.interactive)
        self._picks = range(self.lineup.settings.n)

    async def run(self) -> None:
        """Returns when all is sent and answered, unless the plan is interactive and so waits for more."""
        lineup = self.lineup
        while True:
            if self._pass_is_due:
                await self._make_a_pass()
            await self._rounds.answer_questions()
            await lineup.until(lambda: lineup.quiet or self._has_more)
            if self._has_more:
                continue
            if not self._plan.interactive:
                return
            self._report(idle=True)
            await lineup.next_change()

    def obey(self, command: Command) -> None:
        match command:
            case Pause():
                self.lineup.paused = command.paused
            case Ask():
                self._rounds.questions.append(command)
                self._rounds.planned += 1
            case Again():
                for sender in self.lineup.senders:
                    sender.health.revive()
                self._plan_another_pass()
            case Add():
                self.lineup.senders.append(Sender(command.endpoint, self._context))
                self._context.emit(events.Joined(command.endpoint.target))
                self._allot_to([command.endpoint.target.label])
                has_only_chatted = self._plan.chat_first and self._picks.start == 0
                if not has_only_chatted:
                    self._plan_another_pass()
            case Remove():
                self._remove(command.label)
            case Go():
                self.lineup.go(command.share)
            case Hold():
                self.lineup.holds.append(command)
            case Halt():
                self.lineup.halt()
        self._report(idle=False)
        self.lineup.wake()

    @property
    def _has_more(self) -> bool:
        return self._pass_is_due or bool(self._rounds.questions)

    async def _make_a_pass(self) -> None:
        """Every stage once. Each pass goes on to prompts that the last did not reach."""
        picks = self._picks
        stages = self._plan.stages
        self._remainder.begin_pass(stages, picks)
        self._allot_to([sender.label for sender in self.lineup.real_senders])
        if self._plan.paused:
            await self.lineup.until_resumed()
        for stage in stages:
            work = Work(stage.cases, picks, seed=self._chance.random(), is_last=stage is stages[-1])
            await self._warm_up_for(stage)
            if not isinstance(stage.pace, InRounds):  # a load goes only to those who are there when it starts
                self._remainder.close(stage)
            await self._schedule(stage.pace).run(work)
            self._remainder.close(stage)
        self._pass_is_due = False
        self._picks = range(picks.stop, picks.stop + len(picks))
        self._tell_of_long_rests()

    @property
    def _has_the_rounds(self) -> bool:
        """Every engine of a fleet runs a race whole. Under load, the first one sends what goes one at a time."""
        return self.lineup.share.index == 0 or not self.lineup.settings.is_load

    async def _warm_up_for(self, stage: Stage) -> None:
        await self.lineup.meet()
        if self._has_the_rounds:
            await self._rounds.warm_up(stage.cases[0], stage.prime)
        await self.lineup.meet()

    def _allot_to(self, labels: list[str]) -> None:
        if allotted := self._remainder.allotted_to(labels, from_round=self.lineup.round + 1):
            self._context.emit(allotted)

    def _tell_of_long_rests(self) -> None:
        for sender in self.lineup.senders:
            if sender.health.rests_long:
                left = show_span(sender.health.rest_left_ns)
                self._context.emit(events.Noticed(f"{sender.label} rests for {left} more, which is too long to wait."))

    def _schedule(self, pace: Pace) -> Schedule:
        match pace:
            case InRounds():
                return self._rounds if self._has_the_rounds else SittingOut(self.lineup)
            case Holding():
                return Users(self.lineup)
            case Refilling():
                return Refills(self.lineup, pace)
            case Arriving():
                return Arrivals(self.lineup, pace)
            case Probing():
                return Probes(self.lineup, pace)

    def _plan_another_pass(self) -> None:
        if not self._pass_is_due:
            self._pass_is_due = True
            asked = len(self._rounds.questions)
            self._rounds.planned = self.lineup.round + asked + self._plan.rounds_in(self._picks)

    def _remove(self, label: str) -> None:
        for sender in list(self.lineup.senders):
            if sender.label == label:
                sender.stop()
                self.lineup.senders.remove(sender)
                self._context.emit(events.Left(label))

    def _report(self, idle: bool) -> None:
        self._context.emit(events.Progress(self._rounds.planned, idle))
