"""Tapped recordings with known contents, made by the clerk's own code on a clock of ours."""

import itertools
import json
from pathlib import Path

from tests.endpoint import delta, sse, usage
from tests.helpers import STARTED
from ttft_tui.core.budget import Budget
from ttft_tui.core.clock import SYSTEM_CLOCK
from ttft_tui.core.events import Joined
from ttft_tui.core.options import Settings
from ttft_tui.core.record import RunInfo
from ttft_tui.core.units import MS, SECOND
from ttft_tui.engine.scribe import Scribe
from ttft_tui.net.channel import Journey
from ttft_tui.recording import journal, store
from ttft_tui.tap import sightings
from ttft_tui.tap.calls import Calls
from ttft_tui.tap.tap_plan import TapPlan, Upstream
from ttft_tui.wire.http1 import Head

RULES = "Answer from the handbook, and name the section that you used. " * 80
FOUND = "4 Leave. Staff have 25 days a year. 4.2 Ask your manager first. 4.3 Sick days are given back."


def says(role, content):
    return {"role": role, "content": content}


def tool(name):
    return {"type": "function", "function": {"name": name, "parameters": {"type": "object"}}}


def used(name, result, call_id="c1"):
    """A call to a tool, and its result."""
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": "{}"}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": result}]


class App:
    """Times are in milliseconds. Each call begins `after` the last one ended, unless it is given its own `at`."""

    def __init__(self, path="app.parquet", origin="http://127.0.0.1:9", simulated=False, **settings):
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.events = []
        self._simulated = simulated
        self._now = 0
        self._numbers = itertools.count(1)
        chosen = Settings(history="recorded", tapped=True, budget=Budget("chat", "ttft", SECOND), **settings)
        info = RunInfo(started_at=STARTED, settings=chosen, environment={"host": "bench"})
        self._scribe = Scribe(journal.beside(self.path), info, False, SYSTEM_CLOCK, self.events.append)
        plan = TapPlan(info=info, upstreams=[Upstream(origin=origin)], journal="", interactive=True)
        self._calls = Calls(plan, 0, lambda: STARTED, self._emit, self._finished)

    def _emit(self, event):
        self.events.append(event)
        if isinstance(event, Joined):
            self._scribe.add_target(event.target)

    def _finished(self, record, request):
        self._scribe.add_record(record, request)

    def call(self, messages, after=0, at=None, wait=200, think=0, stream=100, status=200, cached=None, **more):
        answer, calls = more.pop("answer", "Fine."), more.pop("calls", None)
        number = next(self._numbers)
        start = self._now + after if at is None else at
        body = json.dumps({"model": "m", "messages": messages} | more).encode()
        headers = {"x-simulated": "1"} if self._simulated else {}
        frames = [(wait, b'{"error": "Busy"}')]
        if status == 200:
            frames = self._frames(len(body) // 4, wait, think, stream, answer, calls, cached)
        self._now = start + frames[-1][0]
        for sighting in (
            sightings.Asking(number, 0, "chat", "/v1/chat/completions", {}, start * MS),
            sightings.Uploading(number, body),
            sightings.Uploaded(number),
            sightings.Left(number, start * MS, Journey(sent=True)),
            sightings.Answering(number, Head(status=status, headers=headers, reason=""), (start + wait) * MS),
            *(sightings.Streaming(number, data, round((start + ms) * MS), 0, True) for ms, data in frames),
            sightings.Over(number, round(self._now * MS)),
        ):
            self._calls.take(sighting)

    def _frames(self, tokens, wait, think, stream, answer, calls, cached):
        said = [delta(content=f"{word} ") for word in answer.split()]
        if calls:
            said = [delta(tool_calls=[{"index": 0, "id": "c1", "function": {"name": calls, "arguments": "{}"}}])]
        details = {} if cached is None else {"prompt_tokens_details": {"cached_tokens": round(cached * tokens)}}
        frames = [(wait, sse(delta(reasoning_content="Let me see.")))] if think else []
        frames += [(wait + think + stream * place / len(said), sse(one)) for place, one in enumerate(said)]
        return [*frames, (wait + think + stream, sse(delta("stop"), usage(tokens, len(said), **details), "[DONE]"))]

    def saved(self):
        self._scribe.end("finished")
        self._scribe.close()
        return store.open_path(self.path)


def helpdesk(path="app.parquet", clock=True, **options):
    """A retrieval app with a clock in its system prompt, a slow search and one retry."""
    app = App(path, **options)
    history = []
    talk = {
        "How many days of leave do I get?": "You get 25 days a year, and five can be carried over. See section 4.",
        "Can I take them in my first month?": "Yes, once your manager agrees. Section 4.2 has the form to fill in.",
        "And if I fall ill on holiday?": "Those days go back into your allowance, if you have a doctor's note.",
    }

    def ask(turn, step, **fields):
        now = f"It is 09:{turn:02}:{step:02}. " if clock else ""
        cached = 0 if clock or not (turn or step) else 0.95
        messages = [says("system", now + RULES), *history]
        app.call(messages, model="swift", tools=[tool("search")], cached=cached, **fields)

    for turn, (question, answer) in enumerate(talk.items()):
        history.append(says("user", question))
        ask(turn, 0, after=300, wait=420 + 60 * turn, stream=80, calls="search")
        history += used("search", FOUND, f"c{turn}")
        if turn == 1:
            ask(turn, 1, after=900, wait=150, status=429)
        ask(turn, 2, after=500 if turn == 1 else 900, wait=520 + 90 * turn, think=300, stream=600, answer=answer)
        history.append(says("assistant", answer))
    return app.saved()
