"""Probes: a request to each target at a steady interval, for ever. No target waits for another."""

from ttft_tui.core.plan import Probing
from ttft_tui.engine.job import Job
from ttft_tui.engine.lineup import Lineup
from ttft_tui.engine.schedules.schedule import Work

# A round that is later than this share of the interval moves those after it. Missed probes are not made up.
SLACK = 0.1


class Probes:
    """With `serial`, the targets' probes are spread over the interval."""

    def __init__(self, lineup: Lineup, pace: Probing) -> None:
        self._lineup = lineup
        self._every_ns = pace.every_ns

    async def run(self, work: Work) -> None:
        lineup = self._lineup
        case = work.cases[0]
        due_ns = lineup.clock.now_ns()
        while True:
            await lineup.until_resumed()
            number = lineup.next_round()
            earliest_ns = lineup.clock.now_ns() - round(SLACK * self._every_ns)
            due_ns = max(due_ns, earliest_ns) + self._every_ns
            await self._probe_all(Job(number, case, pick=number))
            await lineup.sleep(due_ns - lineup.clock.now_ns())

    async def _probe_all(self, job: Job) -> None:
        lineup = self._lineup
        for place, sender in enumerate(lineup.senders):
            if lineup.settings.serial and place > 0:
                await lineup.sleep(self._every_ns / len(lineup.senders))
            if sender.health.ready and not sender.busy and lineup.lets_requests_leave:
                lineup.spawn(sender, sender.send(job))
