"""A tap in the app, live and replayed, and following a run from outside."""

import asyncio

from tests.tap.harness import Tap
from tests.tap.made_up import App, helpdesk, says
from tests.ui.driving import assert_shows, press, settle, text, until, until_shown
from tests.ui.scenes import app_of, stopped_at
from ttft_tui.config import load
from ttft_tui.replay import following
from ttft_tui.ui.workspace import Workspace


async def test_a_live_tap_says_where_to_point_and_then_draws_each_call(serve, tmp_path):
    server = serve()
    tap = Tap(server.url, tmp_path / "tap.parquet")
    app = app_of(Workspace(load.load().config, followed=tap.run, addresses=tap.run.addresses))
    try:
        async with app.run_test(size=(100, 30)) as pilot:
            await settle(pilot)
            assert_shows(app, "Waiting for a call", tap.url, f"in place of {server.url}")
            await asyncio.to_thread(tap.ask, model="parrot")
            await until_shown(pilot, "parrot", "Hello there", "between calls", "call 1")
            assert "pause" not in text(app) and "add model" not in text(app)
    finally:
        tap.run.close()


async def test_choosing_a_call_shows_its_request_its_reply_and_what_changed():
    app = stopped_at(helpdesk(), number=1, after_ms=2900)
    async with app.run_test(size=(120, 60)) as pilot:
        await settle(pilot)
        assert_shows(app, "900 ms")
        await pilot.click("CallStrip", offset=(10, 2))
        await settle(pilot)
        assert_shows(app, "Since call 1, the system prompt changes at character 14", "was It is 09:00:00")
        assert_shows(app, "You get 25 days", "The request", "search", "system · 4,976 characters")


async def test_a_follower_keeps_up_and_knows_when_the_run_has_ended():
    run = App()
    assert following.read(run.path, None) is None
    run.call([says("user", "First")], answer="Alpha")
    follower = following.Follower(run.path, following.read(run.path, None), None, speed=1)
    app = app_of(Workspace(load.load().config, players=[follower]))
    async with app.run_test(size=(100, 30)) as pilot:
        await until_shown(pilot, "Alpha", "following")
        await press(pilot, "tab")
        run.call([says("user", "Second")], after=500, answer="Beta")
        await until_shown(pilot, "Beta")
        assert app.main.page.grid.selected == "m"

        for number in range(30):
            run.call([says("user", f"Number {number}")], after=900, answer="Gamma")
        await until(pilot, lambda: follower.finished_requests == 32)
        assert_shows(app, "Number 29")

        run.saved()
        await until_shown(pilot, "▶ replay")
