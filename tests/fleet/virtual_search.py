"""A search on the engine's virtual clock, against the simulator's own queues. An hour of load takes a second."""

import asyncio
import itertools
from pathlib import Path

from msgspec.structs import replace

from tests.endpoint import delta, usage
from tests.engine.virtual_time import ORIGIN_NS, ScriptedChannel, VirtualLoop, case, endpoint
from tests.helpers import STARTED
from ttft_tui.core import events
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Go, Halt, Hold, Plan, Share
from ttft_tui.core.record import RunInfo, ServerState
from ttft_tui.core.units import SECOND
from ttft_tui.engine.conductor import Conductor
from ttft_tui.engine.context import Context
from ttft_tui.fleet.bisection import RESOLUTION
from ttft_tui.fleet.scraping import EVERY_S, read_page
from ttft_tui.fleet.search import Search
from ttft_tui.planning import staging
from ttft_tui.recording.store import Stored
from ttft_tui.sim.model import Model, metrics_page
from ttft_tui.sim.script import Token

CHAT = Budget("1s", "ttft", SECOND)
PROMPT_TOKENS = 500
# Few chunks keep it quick. Each stands for several tokens.
CHUNKS = 3
TOKENS_PER_CHUNK = 20


class Sweep:
    """Takes a bisection's place, and tries every level up to the first that fails, as finely spaced."""

    def __init__(self):
        self.highest_passed, self._failed = 0, False

    def note(self, users, passed, measured):
        self.highest_passed, self._failed = (users, False) if passed else (self.highest_passed, True)

    def note_errors(self):
        pass

    def next_level(self):
        return None if self._failed else self.highest_passed + max(1, int(RESOLUTION * self.highest_passed))

    def is_a_step(self, users):
        return False


def replying_as(model):
    async def reply(call):
        if model.is_over_its_limit():
            await asyncio.sleep(0.01)
            return await call.refuse(429)
        pace_ns = TOKENS_PER_CHUNK * SECOND / model.profile.tps
        tokens = [Token(round(number * pace_ns), "answer", " word") for number in range(CHUNKS)]
        call.head(x_simulated="1")
        wait_ns = model.profile.draw_wait(model.chance, PROMPT_TOKENS)
        now_s = asyncio.get_running_loop().time()
        await model.reply(PROMPT_TOKENS, wait_ns, tokens, now_s, lambda token: call.events(delta(content=token.text)))
        call.events(delta("stop"), usage(PROMPT_TOKENS, CHUNKS * TOKENS_PER_CHUNK), "[DONE]")
        return call.end()

    return reply


def search(spec, seed=1, script=None, chooser=None, with_metrics=True, cases=None, path="search", **settings):
    """The recording, without its file. `chooser` takes the bisection's place."""
    chosen = Settings(**{"up_to": 256, "budget": CHAT, "cache": ["bust"], "seed": seed, "serial": True} | settings)
    target = endpoint("m")
    plan = Plan(
        info=RunInfo(started_at=STARTED, settings=chosen, targets=[target.target], environment={"host": "bench"}),
        endpoints=[target],
        stages=staging.stages(chosen, cases or [case("One?", "Two?")]),
        in_fleet=True,
    )
    records, levels, states = [], [], []
    searching = Search(plan)
    if chooser:
        searching._bisection = chooser

    async def main():
        loop = asyncio.get_running_loop()
        model, numbers, stopped = Model(spec, seed), itertools.count(1), set()

        def now_ns():
            return loop.clock.now_ns() - ORIGIN_NS

        def go_on(waiting):
            if not waiting.for_hold:
                return conductor.obey(Go(Share()))
            levels.extend(filter(None, [searching.conclude_trial()]))
            return conductor.obey(searching.next_hold(now_ns()) or Halt())

        def emit(event):
            if isinstance(event, events.Waiting) and not conductor.lineup.halted:
                loop.call_soon(go_on, event)

        def finished(record, _):
            searching.take(record)
            records.append(record)
            if searching.trial.is_over and searching.trial not in stopped:
                stopped.add(searching.trial)
                loop.call_soon(conductor.obey, Hold())

        def scrape():
            states.append(ServerState("m", now_ns(), **read_page(metrics_page([model]), spec)))
            loop.call_later(EVERY_S, scrape)

        def open_channel(_):
            return ScriptedChannel("m", numbers, script or replying_as(model), loop.clock)

        if with_metrics:
            scrape()
        context = Context(plan, loop.clock, ORIGIN_NS, open_channel, itertools.count(1), emit, finished)
        async with asyncio.timeout(86400), asyncio.TaskGroup() as tasks:
            conductor = Conductor(context, tasks)
            await conductor.run()

    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.run(main())
    part = Stored(Path(path), replace(plan.info, ended="finished", levels=levels, server_states=states), None)
    part.records = records
    part.whole = part.records.__getitem__
    part.requests.blocks = {}
    return part
