"""The simulator's models on the engine's virtual clock, so that whole conversations take milliseconds."""

import asyncio

from tests.endpoint import delta, usage
from tests.engine import virtual_time
from ttft_tui.core.plan import Case, Prompt
from ttft_tui.core.units import SECOND
from ttft_tui.sim import script
from ttft_tui.sim.answers import answer_to
from ttft_tui.sim.conversations import built_in
from ttft_tui.sim.model import Model
from ttft_tui.sim.server import Spelling
from ttft_tui.wire.messages import estimated_tokens


def converse(models, names=("voice",), turns=None, seed=1, n=5, history="live", **settings):
    """The records of a run. `models` has the profile of each label."""
    made = {label: Model(spec, f"{seed}{label}") for label, spec in models.items()}

    async def reply(call):
        model = made[call.label]
        request = Prompt(call.body["messages"], call.body)
        read, cached = estimated_tokens(request), model.cached_tokens(request)
        wait_ns = model.profile.draw_wait(model.chance, read - cached * model.profile.cache)
        answer = answer_to(request, call.label, model.profile, model.chance)
        tokens = script.tokens(model.profile, answer, model.chance)
        spelling = Spelling(call.number)
        call.head(x_simulated="1")
        await asyncio.sleep(wait_ns / SECOND)
        played_ns = 0
        for token in tokens:
            await asyncio.sleep((token.after_ns - played_ns) / SECOND)
            played_ns = token.after_ns
            call.events(delta(**spelling.delta(token)))
        call.events(delta("stop"), usage(read, len(tokens), prompt_tokens_details={"cached_tokens": cached}), "[DONE]")
        call.end()

    case = Case(conversations=[built_in(name, turns) for name in names])
    return virtual_time.run(reply, list(models), [case], n=n, history=history, seed=seed, **settings).records
