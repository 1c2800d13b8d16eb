"""The engine on a clock that jumps to the next timer, with channels that have no socket."""

import asyncio
import itertools
import json
import selectors
from dataclasses import dataclass, field

from tests.endpoint import delta, sse
from tests.helpers import STARTED
from ttft_tui.core.clock import Clock
from ttft_tui.core.options import Settings
from ttft_tui.core.packet import Packet
from ttft_tui.core.plan import Case, Endpoint, Plan, Prompt
from ttft_tui.core.record import RunInfo, Target
from ttft_tui.core.units import SECOND
from ttft_tui.engine.conductor import Conductor
from ttft_tui.engine.context import Context
from ttft_tui.planning import staging
from ttft_tui.wire.http1 import Head

# The clock does not start at 0, so that a time counted from the wrong origin shows.
ORIGIN_NS = 1000 * SECOND


class _Jumping(selectors.DefaultSelector):
    now_ns = ORIGIN_NS

    def select(self, timeout=None):
        assert timeout is not None, "nothing is left that could ever happen"
        self.now_ns += round(timeout * SECOND)
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _Jumping()
        super().__init__(self._jumping)
        self.clock = Clock(lambda: self._jumping.now_ns, lambda: STARTED + self._jumping.now_ns - ORIGIN_NS)

    def time(self):
        return self._jumping.now_ns / SECOND


class Call:
    """What a script is given: the request, which is its target's `number`th, and ways to answer it."""

    def __init__(self, channel, body, listener):
        self.channel, self.body, self.listener = channel, json.loads(body), listener
        self.label, self.number = channel.label, next(channel.numbers)

    def packet(self, data=b"", age_s=0):
        return Packet(data, self.channel.clock.now_ns() - round(age_s * SECOND), by_kernel=True)

    def head(self, status=200, **headers):
        self.listener.on_head(Head(status, {name.replace("_", "-"): v for name, v in headers.items()}), self.packet())

    def events(self, *payloads, age_s=0):
        self.listener.on_body([self.packet(sse(*payloads), age_s)])

    def end(self):
        self.listener.on_end(self.packet())

    async def say(self, wait_s=1):
        self.head()
        await asyncio.sleep(wait_s)
        self.events(delta("stop", content="Hi"), "[DONE]")
        self.end()

    async def refuse(self, status, **headers):
        self.head(status, **headers)
        self.end()


class ScriptedChannel:
    def __init__(self, label, numbers, script, clock):
        self.label, self.numbers, self.script, self.clock = label, numbers, script, clock
        self.connected, self.unparsed_since = False, None

    async def post(self, body, listener):
        if not self.connected:
            self.connected, listener.journey.connect_ns = True, 1
        listener.journey.sent = True
        listener.on_start(self.clock.now_ns())
        try:
            await self.script(Call(self, body, listener))
        except BaseException:
            self.connected = False
            raise

    def has_unparsed(self, before_ns):
        return self.unparsed_since is not None and self.unparsed_since < before_ns


@dataclass
class Run:
    records: list = field(default_factory=list)
    events: list = field(default_factory=list)

    def of(self, label):
        return sorted((record for record in self.records if record.target == label), key=lambda r: r.request)

    def starts(self, label="a"):
        """In seconds."""
        return [round(record.start_ns / SECOND, 3) for record in self.of(label)]


def endpoint(label, warmup=0):
    return Endpoint(target=Target(label=label, model=label, warmup=warmup), url="")


def case(*texts, **fields):
    return Case(prompts=[Prompt([{"role": "user", "content": text}]) for text in texts], **fields)


def run(
    script=Call.say,
    targets="a",
    cases=None,
    commands=(),
    for_s=86400,
    interactive=False,
    warmup=0,
    held_s=(0, 0),
    endpoints=None,
    fetch_key=None,
    **settings,
):
    """Runs a plan to its end, or for so long. `commands` are pairs of a time in seconds and a command.

    Between the two times of `held_s`, the supervisor would let no request leave.
    """
    settings = Settings(**{"concurrency": [1], "cache": ["bust"]} | settings)
    plan = Plan(
        info=RunInfo(settings=settings),
        endpoints=endpoints or [endpoint(label, warmup) for label in targets],
        stages=staging.stages(settings, cases or [case("One?", "Two?", "Three?")]),
        policy=staging.policy(settings),
        interactive=interactive,
    )
    result, numbers = Run(), {}

    async def main():
        loop = asyncio.get_running_loop()

        def open_channel(endpoint):
            label = endpoint.target.label
            return ScriptedChannel(label, numbers.setdefault(label, itertools.count(1)), script, loop.clock)

        def is_held():
            return held_s[0] <= loop.time() - ORIGIN_NS / SECOND < held_s[1]

        context = Context(
            plan,
            loop.clock,
            ORIGIN_NS,
            open_channel,
            itertools.count(1),
            result.events.append,
            lambda record, _: result.records.append(record),
            is_held,
            fetch_key,
        )
        try:
            async with asyncio.timeout(for_s), asyncio.TaskGroup() as tasks:
                conductor = Conductor(context, tasks)
                for at_s, command in commands:
                    loop.call_later(at_s, conductor.obey, command)
                await conductor.run()
        except TimeoutError:
            pass

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(main())
    return result
