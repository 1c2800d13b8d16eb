"""Rounds: every target gets the same prompt or turn, and the next round waits for them all."""

import random
from collections import deque

from ttft_tui.core.plan import BREATH_NS, Ask, Case
from ttft_tui.core.units import SECOND
from ttft_tui.engine.allotting import Remainder
from ttft_tui.engine.job import WARM_UP, Job
from ttft_tui.engine.lineup import RECHECK_S, Lineup
from ttft_tui.engine.schedules.schedule import Work
from ttft_tui.engine.target import Sender


class Rounds:
    """Warm-ups and the user's own questions go in rounds too, whatever the stage's pace.

    `planned` is the number of the last round, after which there is no rest. `questions` go ahead of the next round.
    """

    def __init__(
        self, lineup: Lineup, chance: random.Random, remainder: Remainder, planned: int, on_screen: bool
    ) -> None:
        self.planned = planned
        self.questions: deque[Ask] = deque()
        self._chat_number = 0
        self._lineup = lineup
        self._chance = chance
        self._remainder = remainder
        self._least_rest_ns = BREATH_NS if on_screen else 0

    async def run(self, work: Work) -> None:
        lineup = self._lineup
        for case, pick in work.shuffled():
            await self.answer_questions()
            await self.warm_up(case)  # for a target that has just joined
            if lineup.over:
                return
            self._remainder.begin(case, pick)
            if lineup.settings.has_conversations:
                await self._converse(case, pick)
            else:
                await self._race(Job(lineup.next_round(), case, pick), lineup.senders)
                await self._rest()
        if not work.is_last:
            await lineup.until_quiet()

    async def _converse(self, case: Case, pick: int) -> None:
        """A round for each turn. A target that drops out waits for the next conversation."""
        lineup = self._lineup
        number = lineup.next_conversation()
        for turn in range(1, case.rounds_of(pick) + 1):
            await self.answer_questions()
            job = Job(lineup.next_round(), case, pick, conversation=number, turn=turn)
            takers = [sender for sender in lineup.senders if sender.can_take(job)]
            if takers and not lineup.over:
                await self._race(job, takers)
                await self._rest()

    async def warm_up(self, case: Case, prime: bool = False) -> None:
        """Each target has its warm-ups once. To `prime` the cache, each gets at least one now."""
        needs: dict[Sender, int] = {}
        for sender in self._lineup.senders:
            own = 0 if sender.is_warm else sender.endpoint.target.warmup
            needs[sender] = max(own, 1) if prime else own
            sender.is_warm = True
        for done in range(max(needs.values(), default=0)):
            # Prompts count from the end, so that the first round's is not among them.
            job = Job(WARM_UP, case, pick=-1 - done)
            await self._race(job, [sender for sender, need in needs.items() if need > done])

    async def answer_questions(self) -> None:
        """Also waits out a pause, which holds back no question."""
        lineup = self._lineup
        while self.questions or lineup.paused:
            if not self.questions:
                await lineup.next_change()
                continue
            ask = self.questions.popleft()
            chosen = [sender for sender in lineup.senders if not ask.labels or sender.label in ask.labels]
            await self._race(self._job_for(ask), chosen, asked=True)
            if not lineup.paused:
                await self._rest()

    def _job_for(self, ask: Ask) -> Job:
        job = Job(self._lineup.next_round(), ask.case, pick=0)
        if not ask.case.conversations:
            return job
        turn = ask.case.rounds_of(0)
        if turn == 1:
            self._chat_number = self._lineup.next_conversation()
        return job._replace(conversation=self._chat_number, turn=turn, in_chat=True)

    async def _rest(self) -> None:
        lineup = self._lineup
        if lineup.round == self.planned:
            return
        until_ns = lineup.clock.now_ns() + max(self._least_rest_ns, lineup.pause_after(lineup.round))
        while not lineup.over and lineup.clock.now_ns() < until_ns:
            left_ns = until_ns - lineup.clock.now_ns()
            await lineup.sleep(min(left_ns, RECHECK_S * SECOND))

    async def _race(self, job: Job, senders: list[Sender], asked: bool = False) -> None:
        lineup = self._lineup
        settings = lineup.settings
        await lineup.until(lambda: lineup.halted or (_can_start(senders) and not lineup.is_held()))
        for place, sender in enumerate(self._order(senders, job)):
            if settings.serial and place > 0:
                await lineup.sleep(settings.pause_ns)
                await lineup.until(lambda: asked or not lineup.paused)
            if lineup.halted or not sender.health.ready:
                continue
            sender.backlog.append(job)
            if not sender.busy:
                lineup.spawn(sender, sender.work_off_backlog())
            if settings.serial:
                await lineup.until_quiet()
        await lineup.until(self._round_is_over)

    def _order(self, senders: list[Sender], job: Job) -> list[Sender]:
        """Against a baseline, each side goes first every other round. Otherwise it is by chance."""
        if not self._lineup.settings.baseline:
            return self._chance.sample(senders, len(senders))
        is_odd_round = job.round % 2 == 1
        return list(senders) if is_odd_round else list(reversed(senders))

    def _round_is_over(self) -> bool:
        """A stalled target is left behind, as long as there is another to carry on."""
        busy = [sender for sender in self._lineup.senders if sender.busy]
        another_is_free = any(sender.health.ready and not sender.busy for sender in self._lineup.senders)
        return not busy or (another_is_free and all(sender.stalled for sender in busy))


class SittingOut:
    """Another engine of the fleet has these rounds. This one only keeps its numbers in step."""

    def __init__(self, lineup: Lineup) -> None:
        self._lineup = lineup

    async def run(self, work: Work) -> None:
        self._lineup.round += work.rounds
        if self._lineup.settings.has_conversations:
            self._lineup.conversation += work.size


def _can_start(senders: list[Sender]) -> bool:
    """Whether one of them is ready and none is about to be, or there is none left to wait for."""
    healths = [sender.health for sender in senders]
    if any(health.worth_waiting_for for health in healths):
        return False
    return any(health.ready for health in healths) or all(health.stopped or health.rests_long for health in healths)
