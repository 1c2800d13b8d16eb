"""Each screen at both sizes. After a change that is meant, run pytest with --snapshot-update and look."""

import random
from dataclasses import replace

import pytest

from benchmarks import detector as simulation
from tests.helpers import STARTED, record, save, timed_out
from tests.ui.scenes import demo, settle, stopped_at
from ttft_tui.config import load, paths
from ttft_tui.core.options import Options, Settings
from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.planning.setup import Setup, prepare
from ttft_tui.replay.blind import BlindTest
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.workspace import Workspace
from ttft_tui.watch.live import Outlets, WatchRun


def middle_of_a_race(**options):
    return stopped_at(demo(), number=14, after_ms=1900, **options)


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
    return TtftApp(Workspace(load.load().config))


class FixedCost(Setup):
    """List prices change with the package that holds them."""

    def cost_line(self):
        return "This costs at most $0.41."


def held():
    setup = prepare(["openai:gpt-5", "ours=llama-3@http://gpu.example:8000"], Options(), load.load(), strict=False)
    setup = FixedCost(**vars(setup))
    return TtftApp(
        Workspace(setup.config, [LiveRun(setup, paths.library() / "x.parquet", interactive=True)]), held=True
    )


def blind():
    test = BlindTest([part := demo(rounds=3, models=["heron", "wren"])], random.Random(1))
    deal = test.deal

    def stopped():
        player = deal()
        player.seek(1700 * MS)
        player.paused = True
        return player

    test.deal = stopped
    return stopped_at(part, blind=test)


def watching():
    names = ["swift", "heron", "albatross"]
    setup = prepare([f"sim:{name}" for name in names], Options(budget="10s"), load.load())
    setup = replace(setup, settings=Settings(every_ns=UNITS["m"], budget=setup.settings.budget))
    watch = WatchRun(setup, paths.data_dir() / "watch", Outlets())
    for name in names:
        waits = simulation.probes(simulation.PROFILES[name], random.Random(name))
        for minute in range(600):
            slow = (name == "heron" and minute > 540) or (name == "swift" and 300 < minute < 360)
            ms = (
                None
                if name == "albatross" and 420 < minute < 450
                else (ns := next(waits)) and ns / MS * (2.6 if slow else 1)
            )
            failure = {"status": "error", "error": "HTTP 503."} if ms is None else {}
            watch.monitor.observe(record(ms, target=name, started_at=STARTED + minute * UNITS["m"], **failure))
    watch.monitor.lines.clear()
    watch.monitor.alerts.clear()
    return TtftApp(Workspace(setup.config, [watch]), held=True)


SCENES = {
    "race": (middle_of_a_race, []),
    "zoom": (middle_of_a_race, ["tab", "tab", "z"]),
    "stats": (middle_of_a_race, ["2"]),
    "requests": (middle_of_a_race, ["3", "down"]),
    "library": (library, []),
    "empty_library": (lambda: TtftApp(Workspace(load.load().config)), []),
    "failing": (failing, []),
    "wide_characters": (wide, []),
    "held": (held, []),
    "add_models": (held, ["a"]),
    "export": (middle_of_a_race, ["e"]),
    "help": (middle_of_a_race, ["question_mark"]),
    "delete": (library, ["d"]),
    "four_views": (middle_of_a_race, ["f"]),
    "blind": (blind, []),
    "reveal": (blind, ["a", "b", "a"]),
    "watch": (watching, []),
}


async def arrange(pilot, name):
    await settle(pilot)
    if name == "four_views":
        await pilot.press("f")
        pilot.app.work.player.paused = True
        pilot.app.work.player.seek(1500 * MS)
        await settle(pilot)
    else:
        await settle(pilot, *SCENES[name][1])
    for box in pilot.app.screen.query("Input"):
        box.cursor_blink = False


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["80x24", "200x50"])
@pytest.mark.parametrize("name", SCENES)
def test_screen(snap_compare, name, size):
    assert snap_compare(SCENES[name][0](), terminal_size=size, run_before=lambda pilot: arrange(pilot, name))
