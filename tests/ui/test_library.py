"""The Library page."""

import shutil
from pathlib import Path

import pytest
from textual.events import Key

from tests.browsing.made_up import DAY, past_watch, run
from tests.helpers import ROOT, STARTED
from tests.ui.driving import assert_shows, press, settle, text
from tests.ui.scenes import SCENES, app_of, full_library, under_load
from ttft_tui.browsing import shelf
from ttft_tui.browsing.gist import Depth
from ttft_tui.config import load, paths
from ttft_tui.recording import library, names
from ttft_tui.replay.player import Player
from ttft_tui.ui.screens import library_reading
from ttft_tui.ui.workspace import Workspace

SIZE = 120, 35


def rows(app):
    return [item.name for item in app.main.page.listing.rows]


def three_runs():
    run("dawn", {"swift": 300, "heron": 900}, STARTED - 2 * DAY, n=20)
    run("noon", {"wren": 100}, STARTED - DAY, tags={"site": "lab"})
    run("dusk", {"swift": 900, "heron": 900}, n=20)
    return app_of()


async def test_letters_are_typed_into_the_search_and_esc_leaves_it_and_then_clears_it():
    async with (app := three_runs()).run_test(size=SIZE) as pilot:
        await press(pilot, "slash", "d")
        assert_shows(app, "3 of 3")
        await press(pilot, *"awn q1?")
        assert_shows(app, "dawn q1?", "Nothing matches among 3 recordings")
        await press(pilot, *["backspace"] * 4, "escape")
        assert (rows(app), app.focused, len(app.screen_stack)) == (["dawn"], None, 1)
        assert_shows(app, "esc clears")
        await press(pilot, "escape")
        assert (rows(app), app.main.page.listing.current.name) == (["dusk", "noon", "dawn"], "dawn")


async def test_no_letter_is_lost_when_the_search_is_typed_in_one_burst():
    async with (app := three_runs()).run_test(size=SIZE) as pilot:
        await settle(pilot)
        for key, character in [("slash", "/"), *zip("dawn", "dawn", strict=True)]:
            app.post_message(Key(key, character))
        await settle(pilot)
        assert_shows(app, "/ dawn", "1 of 3")


async def test_the_arrows_choose_while_typing_and_a_half_typed_date_keeps_the_list():
    async with (app := three_runs()).run_test(size=SIZE) as pilot:
        await press(pilot, "slash", *"swift until:2026-0", "down")
        assert_shows(app, "needs a date or an age")
        await press(pilot, *"5-26")
        assert rows(app) == ["dawn"]
        await press(pilot, "enter", "enter")
        assert app.work.player.title == "dawn"


async def test_keys_and_clicks_sort():
    async with (app := three_runs()).run_test(size=SIZE) as pilot:
        await press(pilot, "O")
        assert rows(app) == ["dawn", "noon", "dusk"]
        await pilot.click(offset=(text(app).splitlines()[2].index("median wait"), 2))
        await settle(pilot)
        assert rows(app) == ["noon", "dawn", "dusk"]
        await press(pilot, "o", "o")
        assert (rows(app), "name▴" in text(app)) == (["dawn", "dusk", "noon"], True)


async def test_the_list_fills_in_newest_first_with_the_rows_in_sight_ahead(monkeypatch):
    for number in range(30):
        run(f"run-{number}", {"swift": 300}, STARTED + number * DAY, n=1)
    read = shelf.Shelf.read
    measured = []

    def noting(self, item, depth):
        if depth == Depth.MEASURED:
            measured.append(item.name)
        return read(self, item, depth)

    monkeypatch.setattr(shelf.Shelf, "read", noting)
    monkeypatch.setattr(library_reading, "BATCH_S", 0)
    async with (app := app_of()).run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        assert sorted(measured[:8]) == [f"run-{number}" for number in range(22, 30)]
        assert (measured[-1], len(measured), app.main.page.listing.cursor) == ("run-0", 30, 0)


async def test_compare_finds_the_run_before_and_scrolls():
    async with (app := three_runs()).run_test(size=(80, 24)) as pilot:
        await press(pilot, "c")
        assert_shows(app, "From dawn to dusk", "slower", "more lines")
        await press(pilot, "d", "pagedown", "pagedown", "pagedown", "pagedown")
        assert_shows(app, "After: Share", "at the end")
        await press(pilot, "escape", "down", "c")
        assert_shows(app, "No earlier run", "Press esc, mark any")


async def test_compare_takes_the_marked_two():
    async with (app := three_runs()).run_test(size=SIZE) as pilot:
        await press(pilot, "space", "space", "c")
        assert_shows(app, "From noon to dusk", "Nothing matches")
        await press(pilot, "escape", "space", "c")
        assert [toast.message for toast in app._notifications] == [
            "3 are marked, and a comparison takes two. Unmark the others."
        ]
        await press(pilot, "escape")
        assert "3 marked" not in text(app)


async def test_the_trend_starts_with_the_model_that_was_searched_for():
    async with (app := full_library()).run_test(size=(80, 24)) as pilot:
        await press(pilot, "slash", *"heron", "enter", "h")
        assert "heron" in text(app).splitlines()[3]
        assert_shows(app, "54% slower in the last 14 runs", "28 runs · 4 more not alike", "simulated")


async def test_a_wide_page_has_the_trend_beside_the_preview():
    async with (app := full_library()).run_test(size=(200, 50)) as pilot:
        await settle(pilot)
        assert_shows(app, "Runs like it", "54% slower", "verdict")


async def test_rerun_opens_the_settings_on_the_recording(monkeypatch):
    async with (app := three_runs()).run_test() as pilot:
        asked = []
        monkeypatch.setattr(app, "open_settings", lambda recording: asked.append(recording.name))
        await press(pilot, "down", "a")
        assert asked == ["noon.parquet"]


async def test_a_search_for_capacity_shows_what_it_kept():
    async with (app := under_load()).run_test(size=SIZE) as pilot:
        await press(pilot, "4")
        assert "at once" in text(app).splitlines()[3]


async def test_a_watch_opens_on_its_whole_history_and_then_replays():
    past_watch()
    async with (app := app_of()).run_test(size=SIZE) as pilot:
        await press(pilot, "enter")
        assert_shows(app, "Stopped May 23", "May 20", "▲ slow", "heron for 3 h")
        await press(pilot, "z")
        assert "May 20" not in text(app) and app.work.player is None
        await press(pilot, "enter")
        assert app.main.shows_panes and app.work.player.finished_requests == 864


@pytest.mark.parametrize("state", ["kept", "damaged"])
async def test_replay_opens_a_watch_on_its_history_wherever_it_lies(state):
    folder = shutil.copytree(ROOT / "tests/samples/watch-1", Path("elsewhere"))
    if state == "damaged":
        (folder / "state.json").write_text("?")
    work = Workspace(load.load().config, players=[Player.of(library.open_all(["elsewhere"]))])
    async with (app := app_of(work)).run_test(size=SIZE) as pilot:
        await settle(pilot)
        assert_shows(app, "elsewhere (simulated)", "steady", "flaky", "Stopped")
        await press(pilot, "enter")
        assert app.main.shows_panes


async def test_outside_text_stays_text_and_a_broken_file_takes_every_key():
    run("odd", {"[b]old\x1b[31m": 300}, tags={"[/]": "\x07"})
    (paths.library() / "[red]broken.parquet").write_text("?")
    async with (app := app_of()).run_test(size=SIZE) as pilot:
        await press(pilot, "h")
        assert_shows(app, "[b]old␛[31m", "One run is no trend")
        await press(pilot, "escape", "down", "h", "c", "a", "enter", "b", "e")
        assert_shows(app, "[red]broken", "not a Parquet file")
        assert len(names.own()) == 2


async def test_an_empty_library_takes_every_key():
    async with (app := app_of()).run_test() as pilot:
        await press(pilot, "c", "h", "a", "o", "O", "space", "enter", "r", "d", "b", "slash", "x", "enter")
        assert_shows(app, "No recordings yet")


@pytest.mark.parametrize("scene", ["full_library", "library_compare", "library_trend", "past_watch"])
async def test_a_view_is_the_same_after_the_terminal_was_tiny(scene):
    async with (app := SCENES[scene].make()).run_test(size=SIZE) as pilot:
        await SCENES[scene].arrange(pilot)
        before = text(app)
        for size in ((30, 9), (5, 3), (200, 50), SIZE):
            await pilot.resize_terminal(*size)
            await settle(pilot)
        assert text(app) == before
