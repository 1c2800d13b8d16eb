"""The load screen, live and replayed."""

import re

from tests.helpers import record, save
from tests.ui.driving import assert_shows, seek, settle, text, until_shown
from tests.ui.scenes import app_of, under_load
from ttft_tui.config import load
from ttft_tui.core.options import Options
from ttft_tui.planning.setup import prepare
from ttft_tui.replay.player import Player
from ttft_tui.session.live import LiveRun
from ttft_tui.ui.workspace import Workspace


async def test_a_live_load_ends_with_its_whole_count_and_replays_to_the_same_ladder(tmp_path):
    setup = prepare(["m=sim:ttft=5ms,tps=2000"], Options(concurrency="2,4", n=12, budget="1m"), load.load())
    run = LiveRun(setup, tmp_path / "run.parquet", interactive=True)
    app = app_of(Workspace(setup.config, [run]))
    try:
        async with app.run_test(size=(100, 30)) as pilot:
            await until_shown(pilot, "24 of 24 requests", "✓ done")
            await settle(pilot)
            live = [line for line in text(app).splitlines() if "likely pass" in line]
    finally:
        parts = run.seal()

    app = app_of(Workspace(setup.config, players=[Player.of(parts)]))
    async with app.run_test(size=(100, 30)) as pilot:
        await seek(pilot, app.work.player.timeline.duration_ns)
        assert [line for line in text(app).splitlines() if "likely pass" in line] == live and len(live) == 2


async def test_a_search_replays_backwards_too_and_ends_on_its_answer():
    app = under_load(share=1)
    async with app.run_test(size=(120, 35)) as pilot:
        await settle(pilot)
        assert_shows(app, "the most that kept the budget", "✗ fail")
        await seek(pilot, app.work.player.timeline.duration_ns // 4)
        assert_shows(app, "users · ", "idle", "The server says")
        assert "✗" not in text(app)


async def test_a_throughput_of_six_digits_stays_apart_from_the_wait():
    records = [
        record(100, target=name, round=n, concurrency=2, slot=n % 2, output_tokens=50_000)
        for name in "abcd"
        for n in range(1, 5)
    ]
    player = Player.of([save("run.parquet", records, concurrency=[2])])
    app = app_of(Workspace(load.load().config, players=[player]))
    async with app.run_test(size=(80, 24)) as pilot:
        await seek(pilot, player.timeline.duration_ns)
        assert re.search(r"100 ms \d{3},\d{3} ", text(app))
