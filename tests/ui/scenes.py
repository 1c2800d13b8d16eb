"""Fixed, simulated recordings, and the app at known instants of them."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from benchmarks import detector as simulation
from benchmarks.planted import THINKING
from tests.browsing.made_up import many_runs, past_watch
from tests.engine.virtual_models import converse
from tests.fleet.virtual_search import search
from tests.helpers import STARTED, record, save, timed_out
from tests.tap.made_up import helpdesk
from tests.ui.driving import HandClock, let_pass, press, settle
from ttft_tui.config import load, paths
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.record import Chunk
from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.planning.setup import Setup, prepare
from ttft_tui.recording import parquet, store
from ttft_tui.replay.blind import BlindTest
from ttft_tui.replay.player import Player
from ttft_tui.session.live import LiveRun
from ttft_tui.sim import profile, script
from ttft_tui.sim.answers import Answer
from ttft_tui.sim.questions import BRIEFLY, QUESTIONS
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.workspace import Workspace
from ttft_tui.watch.live import Outlets, WatchRun

SUPPORT = Budget("support", "ttft", 2 * SECOND)


def demo_records(rounds=20, models=tuple(profile.DEMOS["audit"].models), seed=3):
    chance, records, at = random.Random(seed), [], 0
    for number in range(1, rounds + 1):
        question = list(QUESTIONS)[(number - 14) % len(QUESTIONS)]
        for name in models:
            model = profile.parse(name.partition("-")[0])
            wait = model.draw_wait(chance, 25)
            tokens = script.tokens(model, Answer(QUESTIONS[question]), chance)
            chunks = [Chunk(int(wait + t.after_ns), t.kind, t.text, len(t.text)) for t in tokens]
            thought = sum(chunk.kind == "reasoning" for chunk in chunks)
            fields = {
                "prompt": f"{question} {BRIEFLY}",
                "output_tokens": len(chunks),
                "reasoning_tokens": thought,
                "flags": ["simulated"],
            }
            records.append(
                record(target=name, round=number, at_ns=at, chunks=chunks, end_ns=chunks[-1].at_ns + MS, **fields)
            )
        at += max(one.end_ns for one in records[-len(models) :]) + 800 * MS
    return records


def demo(name="demo", **options):
    return save(paths.library() / f"{name}.parquet", demo_records(**options), budget=SUPPORT)


def app_of(work=None, **options):
    return TtftApp(work or Workspace(load.load().config), clock=HandClock(), **options)


def stopped_at(*parts, number=1, after_ms=0, **options):
    player = Player.of(list(parts))
    player.seek(player.timeline.rounds[number - 1].start_ns + after_ms * MS)
    player.paused = True
    return app_of(Workspace(load.load().config, players=[player]), **options)


def middle_of_a_race(**options):
    return stopped_at(demo(), number=14, after_ms=1900, **options)


def calls():
    models = profile.DEMOS["conversation"].models
    speech = Budget("speech", "first_sentence", SECOND)
    with ThreadPoolExecutor() as pool:  # the virtual clock is a loop of its own, and another may be running here
        records = pool.submit(converse, {name: name for name in models}, n=3, seed=2).result()
    records.sort(key=lambda one: (one.round, list(models).index(one.target)))
    return save(paths.library() / "calls.parquet", records, budget=speech, history="live", n=3)


def middle_of_a_call(**options):
    return stopped_at(calls(), number=32, after_ms=2300, **options)


def tapped(**options):
    return stopped_at(
        helpdesk(paths.library() / "helpdesk.parquet", simulated=True), number=3, after_ms=2750, **options
    )


def under_load(share=0.93, **options):
    """Part of the way through a search for the capacity of a server with 8 slots."""
    with ThreadPoolExecutor() as pool:
        part = pool.submit(search, "ttft=200ms,p90=300ms,tps=100,slots=8", **THINKING).result()
    path = paths.library() / "capacity.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write(path, [part.info, *part.records])
    player = Player.of([store.open_path(path)])
    player.seek(round(share * player.timeline.duration_ns))
    player.paused = True
    return app_of(Workspace(load.load().config, players=[player]), **options)


def failing():
    def refused(**fields):
        return record(None, status="error", end_ns=90 * MS, **fields)

    records = [
        record(300, target="fine", words=["All", " is", " well."]),
        refused(target="no-key", error="HTTP 401: Incorrect API key. Check the key in OPENAI_API_KEY.", stopped=True),
        refused(target="limited", error="HTTP 429: Too many requests. Slow down with --pause.", rest_ns=30 * SECOND),
        timed_out(5, target="hung"),
        record(400, target="cut", status="truncated", error="The connection to gw.example broke."),
        record(250, target="thinker", thoughts=[" hm"] * 50, words=[], flags=["capped"]),
    ]
    return stopped_at(save("failing.parquet", records), after_ms=5000)


def wide():
    words = [
        "天空是蓝色的，因为空气分子对短波长的蓝光散射得更强。" * 3,
        " 🌍🌈 ",
        "한국어 텍스트도 잘립니다. [/] [b \x1b[31m",
    ]
    records = [
        record(300, target="通义千问", words=words, thoughts=["先想一想瑞利散射。" * 4], prompt="天空为什么是蓝色的？"),
        record(500, target="[b]old\x1b"),
    ]
    return stopped_at(save("wide.parquet", records), after_ms=2000)


def library():
    demo("voice-shortlist", rounds=6, models=["swift", "heron"])
    demo()
    (paths.library() / "broken.parquet").write_text("?")
    return app_of()


def full_library():
    past_watch()
    many_runs()
    return app_of()


class FixedCost(Setup):
    """List prices change with the package that holds them."""

    def cost_line(self):
        return "This costs at most $0.41."


def held():
    setup = prepare(["openai:gpt-5", "ours=llama-3@http://gpu.example:8000"], Options(), load.load(), strict=False)
    setup = FixedCost(**vars(setup))
    run = LiveRun(setup, paths.library() / "x.parquet", interactive=True)
    return app_of(Workspace(setup.config, [run]), held=True)


def blind():
    part = demo(rounds=3, models=["heron", "wren"])
    return stopped_at(part, blind=BlindTest([part], random.Random(1)))


def _probe(name, minute, waits):
    """Albatross is down for half an hour, swift is slow for an hour, and heron still is."""
    fields = {"target": name, "started_at": STARTED + minute * UNITS["m"]}
    if name == "albatross" and 420 < minute < 450:
        return record(None, status="error", error="HTTP 503.", **fields)
    wait_ns = next(waits)
    if wait_ns is None:
        return record(None, status="error", error="HTTP 503.", **fields)
    slow = (name == "heron" and minute > 540) or (name == "swift" and 300 < minute < 360)
    return record(wait_ns / MS * (2.6 if slow else 1), **fields)


def watching():
    names = ["swift", "heron", "albatross"]
    setup = prepare([f"sim:{name}" for name in names], Options(budget="10s"), load.load())
    setup = replace(setup, settings=Settings(every_ns=UNITS["m"], budget=setup.settings.budget))
    watch = WatchRun(setup, paths.data_dir() / "watch", Outlets())
    for name in names:
        waits = simulation.probes(simulation.PROFILES[name], random.Random(name))
        for minute in range(600):
            watch.monitor.observe(_probe(name, minute, waits))
    watch.monitor.lines.clear()
    watch.monitor.alerts.clear()
    return app_of(Workspace(setup.config, [watch]), held=True)


class Wait(NamedTuple):
    ms: int


class Scene(NamedTuple):
    """An app, and the keys and waits that lead to the picture."""

    make: Callable
    steps: tuple = ()

    async def arrange(self, pilot):
        await settle(pilot)
        for step in self.steps:
            if isinstance(step, Wait):
                await let_pass(pilot, step.ms)
            else:
                await press(pilot, step)
        for box in pilot.app.screen.query("Input"):
            box.cursor_blink = False


SCENES = {
    "race": Scene(middle_of_a_race),
    "zoom": Scene(middle_of_a_race, ("tab", "tab", "z")),
    "stats": Scene(middle_of_a_race, ("2",)),
    "requests": Scene(middle_of_a_race, ("3", "down")),
    "library": Scene(library),
    "full_library": Scene(full_library),
    "library_search": Scene(full_library, ("slash", *"heron eu")),
    "library_compare": Scene(full_library, ("c",)),
    "library_trend": Scene(full_library, ("h",)),
    "past_watch": Scene(full_library, ("slash", *"watch", "enter", "enter")),
    "empty_library": Scene(app_of),
    "failing": Scene(failing),
    "wide_characters": Scene(wide),
    "held": Scene(held),
    "settings": Scene(held, ("s", "down", "down", *"Be brief.")),
    "palette": Scene(held, ("ctrl+p", *"temp")),
    "add_models": Scene(held, ("a",)),
    "export": Scene(middle_of_a_race, ("e",)),
    "help": Scene(middle_of_a_race, ("question_mark",)),
    "delete": Scene(library, ("d",)),
    "four_views": Scene(middle_of_a_race, ("f", Wait(1500), "space")),
    "blind": Scene(blind, (Wait(1700),)),
    "reveal": Scene(blind, ("a", "b", "a")),
    "watch": Scene(watching),
    "conversation": Scene(middle_of_a_call),
    "conversation_stats": Scene(middle_of_a_call, ("2",)),
    "tap": Scene(tapped),
    "tap_call": Scene(tapped, ("3", "down", "down")),
    "tap_stats": Scene(tapped, ("2",)),
    "load": Scene(under_load),
    "load_stats": Scene(under_load, ("2",)),
    "spoken": Scene(middle_of_a_call, ("v", "v", "v", "v")),
}
