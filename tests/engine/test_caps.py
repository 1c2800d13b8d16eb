"""Caps on cost and time hold in the engine, whatever becomes of the process that started it."""

import asyncio
import os
import signal
import threading
from pathlib import Path

import msgspec
import pytest

from tests.engine.virtual_time import run
from tests.helpers import alive, children, until
from ttft_tui.core import events
from ttft_tui.core.clock import Clock
from ttft_tui.core.options import Settings
from ttft_tui.core.plan import Plan
from ttft_tui.core.record import Chunk, RunInfo
from ttft_tui.core.units import SECOND, UNITS
from ttft_tui.engine import pipes
from ttft_tui.engine.spending import Spending
from ttft_tui.planning.staging import WATCH


@pytest.fixture
def stopped(serve, launch, home):
    """Starts a command whose requests cost 6 cents each, and stops it as Ctrl-Z does before the first is answered."""

    def start(*arguments, input_price=6000):
        may_answer = threading.Event()
        server = serve(lambda call: may_answer.wait(60) and call.say(gap=0))
        target = f"[targets.m]\nmodel='m'\nurl='{server.url}'\nprice={{input={input_price}, output=0}}"
        (home / "config.toml").write_text(target)
        process = launch(*arguments, "--no-ui")
        until(lambda: server.seen, 60)
        process.send_signal(signal.SIGSTOP)
        may_answer.set()
        (engine,) = children(process.pid)
        return process, engine, server

    return start


def resume(process):
    process.send_signal(signal.SIGCONT)
    return "".join(process.communicate(timeout=60))


def test_a_watch_keeps_to_its_cost_and_its_time(stopped):
    process, engine, server = stopped("watch", "m", "--every", "100ms", "--max-cost", 0.2, "--for", "5s")
    until(lambda: not alive(engine), 60)
    resume(process)
    assert (len(server.seen), process.returncode) == (4, 0)


def test_a_run_keeps_to_its_cost(stopped):
    process, engine, server = stopped("m", "-n", 100, "--max-cost", 0.2)
    until(lambda: not alive(engine), 60)
    assert "Stopped after spending $0.24" in resume(process)
    assert len(server.seen) == 4


def test_a_viewer_that_is_stopped_until_the_end_still_hears_it_all(stopped):
    process, engine, server = stopped("m", "-n", 900, "--max-cost", 3.995, "-o", "run.parquet", input_price=1000)
    until(lambda: '"ended":"max_cost"' in Path("run.parquet.journal").read_text(), 120)
    threading.Event().wait(2 * pipes.LAST_WORDS_S)
    assert alive(engine)
    assert ("Stopped after spending $4.00" in resume(process), len(server.seen)) == (True, 400)


def test_a_watch_has_one_allowance_a_day_over_all_its_starts():
    now_ns = [10 * UNITS["d"]]
    info = RunInfo(settings=Settings(max_cost=1))
    plan = Plan(info=info, endpoints=[], stages=[], policy=WATCH, spent_usd=0.75, spent_on_day="1970-01-11")
    spending = Spending(plan, Clock(lambda: 0, lambda: now_ns[0]))
    assert not spending.is_at_cap()
    spending.add(0.25)
    at_cap = []
    for day in (10, 9, 10, 11):
        now_ns[0] = day * UNITS["d"]
        at_cap.append(spending.is_at_cap())
    assert at_cap == [True, True, True, False]


@pytest.mark.parametrize("pace", [{}, {"concurrency": [2]}, {"concurrency": [], "rate": 1}, {"every_ns": SECOND}])
def test_no_schedule_sends_while_it_is_held(pace):
    starts = run(n=20, held_s=(3.5, 50), for_s=100, **pace).starts()
    assert len(starts) >= 20 and [start for start in starts if 3.5 < start < 50] == []


async def test_what_waits_for_a_frozen_viewer_is_bounded_and_only_text_is_dropped(monkeypatch):
    monkeypatch.setattr(pipes, "TEXT_BACKLOG_BYTES", 100_000)
    monkeypatch.setattr(pipes, "BACKLOG_BYTES", 200_000)
    reading, writing = os.pipe()
    outbox, notices = pipes.Outbox(writing, batch_s=1), 0
    while not outbox.is_full:
        outbox.emit(events.Streamed("m", 1, Chunk(0, "answer", "word " * 200, 1000)))
        outbox.emit(events.Noticed("word " * 200))
        outbox.flush()
        notices += 1
        assert notices < 1000
    heard = []
    with os.fdopen(reading, "rb") as viewer:
        for _ in range(notices):
            heard += msgspec.json.decode(viewer.readline(), type=list[events.Event])
        await asyncio.to_thread(outbox.close)
    os.close(writing)
    texts = sum(isinstance(event, events.Streamed) for event in heard)
    assert (len(heard) - texts, 0 < texts < notices, outbox.is_full) == (notices, True, False)
