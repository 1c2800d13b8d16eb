"""Users who each ask, read the reply, think, and ask again. A search says how many there are."""

import itertools
from collections.abc import Iterator

from ttft_tui.core.plan import Case, Hold
from ttft_tui.core.record import Record
from ttft_tui.engine.job import Job
from ttft_tui.engine.lineup import Lineup
from ttft_tui.engine.schedules.schedule import Work
from ttft_tui.engine.target import Sender


class Users:
    """Each request is due when its user's pause ends, so its `late_ns` shows whether this engine kept up."""

    def __init__(self, lineup: Lineup) -> None:
        self._lineup = lineup

    async def run(self, work: Work) -> None:
        lineup = self._lineup
        while True:
            await lineup.report_quiet(for_hold=True)
            await self._until_told()
            if lineup.halted:
                return
            await self._hold(lineup.holds.popleft(), work.cases[0])

    async def _until_told(self) -> None:
        """Waits for the search's next word, or for the end of the run."""
        lineup = self._lineup
        await lineup.until(lambda: bool(lineup.holds) or lineup.halted)

    async def _hold(self, hold: Hold, case: Case) -> None:
        """Until it is told to stop."""
        lineup = self._lineup
        senders = [sender for sender in lineup.senders if sender.label == hold.label]
        jobs = self._jobs(hold, case)
        for sender in senders:
            for user in filter(hold.share.has, range(hold.users)):
                joins_after_ns = hold.ramp_ns * user // hold.users
                lineup.spawn(sender, self._user(sender, jobs, joins_after_ns))
        await self._until_told()
        if lineup.holds:
            lineup.holds.popleft()
            for sender in senders:
                sender.cancel()

    def _jobs(self, hold: Hold, case: Case) -> Iterator[Job]:
        """No two engines give out the same number, and a conversation leaves room for the longest."""
        in_conversations = self._lineup.settings.has_conversations
        most_rounds = case.most_rounds
        for number in itertools.count(hold.share.index, hold.share.count):
            first_round = hold.numbered_from + number * most_rounds + 1
            conversation = first_round if in_conversations else None
            yield Job(first_round, case, pick=number, concurrency=hold.users, conversation=conversation)

    async def _user(self, sender: Sender, jobs: Iterator[Job], joins_after_ns: int) -> None:
        lineup = self._lineup
        with sender.slot() as slot:
            due_ns = lineup.clock.now_ns() + joins_after_ns
            job = next(jobs)
            while True:
                await lineup.sleep(due_ns - lineup.clock.now_ns())
                was_paused = lineup.paused
                if not await lineup.until_cleared(sender):
                    return
                if was_paused:  # a pause of the run makes nothing late
                    due_ns = lineup.clock.now_ns()
                record = await sender.send_on(slot, job._replace(due_ns=due_ns))
                due_ns = self._free_at_ns(record) + lineup.pause_after(job.round)
                following = job.next_turn()
                job = following if sender.can_take(following) else next(jobs)

    def _free_at_ns(self, record: Record | None) -> int:
        """After the reply, and any rest that its server asked for."""
        if record is None:
            return self._lineup.clock.now_ns()
        ended_ns = self._lineup.origin_ns + record.start_ns + record.end_ns
        return ended_ns if record.rest_ns is None else ended_ns + record.rest_ns
