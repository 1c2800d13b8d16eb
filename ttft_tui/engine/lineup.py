"""The targets of a run and what holds for them all. Schedules send through it, and wait on it."""

import asyncio
import contextlib
import random
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from ttft_tui.core import events
from ttft_tui.core.plan import Hold, Share
from ttft_tui.core.units import SECOND
from ttft_tui.engine.context import Context
from ttft_tui.engine.echo import Echo
from ttft_tui.engine.target import Sender

# Rests end and targets stall with no event to say so.
RECHECK_S = 0.05


class Lineup:
    """While `paused` or held, new requests wait. Once `halted`, nothing more leaves.

    `round` and `conversation` are the numbers of the last ones begun. In a fleet, `share` is this engine's part.
    """

    def __init__(self, context: Context, tasks: asyncio.TaskGroup) -> None:
        plan = context.plan
        self.clock = context.clock
        self.origin_ns = context.origin_ns
        self.is_held = context.is_held
        self.settings = plan.info.settings
        self.senders: list[Sender] = [Echo(target, context) for target in plan.originals]
        self.senders += [Sender(endpoint, context) for endpoint in plan.endpoints]
        self.paused = plan.paused
        self.halted = False
        self.round = plan.rounds_before
        self.conversation = 0
        self.share = Share()
        self.holds: deque[Hold] = deque()
        self._emit = context.emit
        self._in_fleet = plan.in_fleet
        self._may_go = False
        self._tasks = tasks
        self._changed = asyncio.Event()

    @property
    def over(self) -> bool:
        return self.halted or all(sender.health.stopped or sender.health.rests_long for sender in self.real_senders)

    @property
    def real_senders(self) -> list[Sender]:
        return [sender for sender in self.senders if not isinstance(sender, Echo)]

    @property
    def quiet(self) -> bool:
        return not any(sender.busy for sender in self.senders)

    @property
    def lets_requests_leave(self) -> bool:
        return not self.paused and not self.is_held()

    def next_round(self) -> int:
        self.round += 1
        return self.round

    def next_conversation(self) -> int:
        self.conversation += 1
        return self.conversation

    def halt(self) -> None:
        """Open requests finish, as they are paid for."""
        self.halted = True
        for sender in self.senders:
            sender.halt()

    def pause_after(self, round_number: int) -> int:
        """One from a range is drawn by the round's number, so that every target gets the same."""
        settings = self.settings
        if settings.pause_max_ns is None:
            return settings.pause_ns
        chance = random.Random(f"{settings.seed}:{round_number}")
        return chance.randint(settings.pause_ns, settings.pause_max_ns)

    def spawn(self, sender: Sender, work: Coroutine[Any, Any, Any]) -> None:
        """The sender is busy until this work is done."""

        def done(task: asyncio.Task[None]) -> None:
            sender.tasks.discard(task)
            self.wake()

        task = self._tasks.create_task(work)
        sender.tasks.add(task)
        task.add_done_callback(done)

    def wake(self) -> None:
        """Makes all who wait look again."""
        self._changed.set()

    async def next_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_S):
                    await self.next_change()

    async def until_quiet(self) -> None:
        await self.until(lambda: self.quiet)

    async def meet(self) -> None:
        """In a fleet, waits for the other engines, so that no two levels of load overlap."""
        if not self._in_fleet or self.halted:
            return
        await self.report_quiet(for_hold=False)
        await self.until(lambda: self._may_go or self.halted)
        self._may_go = False

    async def report_quiet(self, for_hold: bool) -> None:
        await self.until_quiet()
        self._emit(events.Waiting(for_hold))

    def go(self, share: Share) -> None:
        self.share = share
        self._may_go = True

    async def until_resumed(self) -> None:
        while self.paused:
            await self.next_change()

    async def until_cleared(self, sender: Sender) -> bool:
        """Waits out a pause or a rest, but a long one only while others work. False if it is to send no more."""

        def is_out() -> bool:
            if self.halted or sender.health.stopped:
                return True
            return sender.health.rests_long and all(other.health.rests_long for other in self.senders if other.busy)

        await self.until(lambda: is_out() or (sender.health.ready and self.lets_requests_leave))
        return not is_out()

    async def sleep(self, duration_ns: float) -> None:
        await asyncio.sleep(duration_ns / SECOND)
