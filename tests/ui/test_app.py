"""Using the app on recordings: keys, the mouse and the passing of time."""

import re
from pathlib import Path

import pytest

from tests.helpers import record, save
from tests.ui.driving import assert_shows, let_pass, press, seek, settle, text
from tests.ui.scenes import SCENES, demo, library, middle_of_a_race, stopped_at
from ttft_tui.core.units import MS
from ttft_tui.recording import names
from ttft_tui.ui.widgets.seek_bar import Transport


async def test_replay_keys_and_the_mouse():
    async with (app := middle_of_a_race()).run_test(size=(120, 36)) as pilot:
        player = app.work.player
        start, rounds = player.now_ns, player.timeline.rounds
        await press(pilot, "right", "left", "left")
        assert player.now_ns == start - 2000 * MS
        await press(pilot, "right_square_bracket", "right_square_bracket", "left_square_bracket")
        assert player.now_ns == rounds[13].start_ns
        await press(pilot, "full_stop")
        assert sum(len(lane.shown.chunks) for lane in player.board.lanes.values()) == 1
        await press(pilot, "comma")
        assert player.now_ns == rounds[13].start_ns
        await press(pilot, *["plus"] * 9)
        assert player.speed == 16
        await press(pilot, *["minus"] * 9)
        assert player.speed == 0.1
        await press(pilot, "w", "space")
        slowest = max(player.parts()[0].records, key=lambda one: one.first_token_ns)
        assert player.board.round == slowest.round
        await pilot.click(Transport, offset=(60, 0))
        await settle(pilot)
        assert player.now_ns / player.timeline.duration_ns == pytest.approx(0.5, abs=0.05)
        await pilot.click(offset=(5, 5), times=2)
        await settle(pilot)
        assert_shows(app, "pane 1/6")
        await pilot.click(offset=(22, 0))
        await settle(pilot)
        assert_shows(app, "verdict")


async def test_a_replay_follows_the_clock_while_it_is_in_sight():
    async with (app := stopped_at(save("run.parquet", [record(9000)]))).run_test() as pilot:
        player = app.work.player
        await press(pilot, "space")
        await let_pass(pilot, 300)
        assert player.now_ns == 300 * MS
        for away, back in (("4", "1"), ("question_mark", "escape")):
            await press(pilot, away)
            await let_pass(pilot, 5000)
            await press(pilot, back)
        await let_pass(pilot, 200)
        assert player.now_ns == 500 * MS


async def test_the_four_views():
    part = save("run.parquet", [record(100, thoughts=["Pondering"], words=["Answer", " ends"], gap_ms=1000)])
    seen = []
    async with (app := stopped_at(part)).run_test(size=(100, 30)) as pilot:
        for _ in range(4):
            for at_ms in (500, 1500, 2200):
                await seek(pilot, at_ms * MS)
                seen.append("".join(word[0] for word in ("Pondering", "Thinking…", "Answer") if word in text(app)))
            await press(pilot, "v")
    assert seen == ["P", "PA", "PA", "T", "A", "A", "", "A", "A", "", "", "A"]


async def test_nothing_in_a_blind_test_gives_a_model_away():
    rows = [
        record(ms, target=name, round=n, words=["I am Cl", f"aude, or {name}."], prompt="Who?")
        for n in (1, 2)
        for name, ms in (("zebra", 1), ("yak-7b", 9))
    ]
    async with (app := stopped_at(save("secret-name.parquet", rows))).run_test(size=(120, 36)) as pilot:
        await press(pilot, "b")
        for _ in range(2):
            await let_pass(pilot, 100)
            assert_shows(app, "I am ▒▒▒▒▒▒, or ▒▒▒▒▒▒.")
            assert not re.search(r"zebra|yak|secret|\d\.\d| ms|p95|tok|1st", text(app))
            zebra = "ab"[app.screen._test._order.index("zebra")]
            await press(pilot, "ctrl+p", zebra)
        assert_shows(app, "After 2 rounds")
        assert re.search(r"zebra +■+ +2/2", text(app)) and re.search(r"first token +■+ +2/2", text(app))


async def test_more_panes_than_fit_are_paged():
    app = stopped_at(demo(rounds=1, models=[f"wren-{n}" for n in range(10)]))
    async with app.run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        assert_shows(app, "page 1/2", "wren-0")
        await press(pilot, "pagedown")
        assert "wren-9" in text(app) and "wren-0" not in text(app)
        await pilot.resize_terminal(200, 50)
        await settle(pilot)
        assert_shows(app, "wren-0", "wren-9")


async def test_reasoning_and_answer_scroll_apart():
    long = record(thoughts=[f"thought {n}\n" for n in range(40)], words=[f"line {n}\n" for n in range(40)])
    async with (app := stopped_at(save("run.parquet", [long]), after_ms=9000)).run_test(size=(80, 24)) as pilot:
        await settle(pilot)
        assert_shows(app, "thought 39", "line 39")
        await press(pilot, *["up"] * 100)
        assert_shows(app, "thought 0 ", "line 0 ")


@pytest.mark.parametrize("scene", ["race", "stats", "requests", "library", "failing", "watch", "reveal"])
async def test_no_size_breaks_a_screen(scene):
    async with (app := SCENES[scene].make()).run_test() as pilot:
        await SCENES[scene].arrange(pilot)
        for size in ((10, 4), (30, 8), (45, 60), (300, 12), (80, 24)):
            await pilot.resize_terminal(*size)
            await settle(pilot)
        assert len(text(app).split()) > 20


async def test_the_library_opens_renames_and_deletes():
    async with (app := library()).run_test(size=(140, 40)) as pilot:
        await press(pilot, "space", "space")
        assert_shows(app, "swift: there are too few requests to tell whether first token changed")
        await press(pilot, "enter")
        assert_shows(app, "swift · demo", "swift · voice-shortlist", "wren")
        await press(pilot, "4", "up", "r", "ctrl+u", "slash", "enter")
        assert_shows(app, "cannot name a recording")
        await press(pilot, "ctrl+u", "x", "enter", "d", "n")
        assert sorted(names.own()) == ["broken", "demo", "x"]
        await press(pilot, "d", "y")
        assert (len(names.own()), app.work.player) == (2, None)


async def test_requests_sort():
    async with (app := middle_of_a_race()).run_test(size=(120, 36)) as pilot:
        await press(pilot, "3", "s", "s", "s")
        waits = [clip.record.first_token_ns for clip in app.main.page.listing.rows]
        assert waits == sorted(waits, reverse=True) and "token▾" in text(app)


async def test_export_asks_before_it_replaces():
    async with middle_of_a_race().run_test() as pilot:
        await press(pilot, "e", *["down"] * 4, "enter")
        assert Path("demo-summary.csv").read_text().count("simulated") == 6
        Path("demo.html").write_text("mine")
        await press(pilot, "e", "enter", "n")
        assert Path("demo.html").read_text() == "mine"
        await press(pilot, "enter", "y")
        assert "Feel it" in Path("demo.html").read_text()
