"""Using the app: keys, the mouse and live runs."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from tests.endpoint import Call, delta
from tests.helpers import record, save
from tests.ui.scenes import demo, settle, shows, stopped_at, text
from tests.ui.test_snapshots import SCENES, library, middle_of_a_race
from ttft_tui import UsageError
from ttft_tui.config import editing, grammar, load
from ttft_tui.core.options import Options
from ttft_tui.core.units import MS
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import names, placing
from ttft_tui.session.live import LiveRun
from ttft_tui.ui import bindings, lines
from ttft_tui.ui.app import TtftApp
from ttft_tui.ui.widgets.seek_bar import Transport
from ttft_tui.ui.workspace import Workspace


@pytest.fixture
def live_app():
    apps = []

    def make(*targets, held=False, **options):
        setup = prepare(list(targets), Options(**{"n": 1} | options), load.load())
        run = LiveRun(setup, placing.destination(None, None, False), interactive=True)
        apps.append(TtftApp(Workspace(setup.config, [run]), held=held))
        return apps[-1]

    yield make
    for run in (run for app in apps for run in app.work.runs):
        run.seal()


async def test_a_live_race_from_held_to_typed_prompts(live_app, serve, closed_port):
    def thinker(call):
        call.head()
        call.events(
            delta(content="<think>Let me see</think>"), delta(content="Blue [/] it is"), delta("stop"), "[DONE]"
        )
        call.end()

    server = serve(thinker)
    app = live_app(f"a@{server.url}", f"gone@http://127.0.0.1:{closed_port}", held=True)
    async with app.run_test(size=(140, 40)) as pilot:
        await shows(pilot, f"to 127.0.0.1:{server.port}", "key none")
        assert server.seen == []
        await pilot.press("space")
        await shows(pilot, "┊ Let me see", "Blue [/] it is", "Nothing is listening", "Press r to retry", "✓ done")
        await pilot.press("enter", *"q 2?", "enter")
        await shows(pilot, "round 2/2", "✓ done")
        assert server.seen[1].text.endswith("\nq 2?")
        await pilot.press("r")
        await shows(pilot, "round 3/3", "✓ done", "2 failed")
        await settle(pilot, "2")
        await shows(pilot, "typed", "requests failed")
        await settle(pilot, "3", "enter")
        await shows(pilot, "▶ replay")
        await settle(pilot, "escape")
        await shows(pilot, "✓ done")


async def test_pausing_holds_new_requests_back(live_app, serve):
    server = serve()
    async with live_app(f"a@{server.url}", n=50).run_test() as pilot:
        await shows(pilot, "round 1/50")
        await pilot.press("space")
        await pilot.pause(1)
        sent = len(server.seen)
        await pilot.pause(1.2)
        assert len(server.seen) == sent
        await pilot.press("space")
        await shows(pilot, f"round {sent + 1}/50")


async def test_models_are_picked_from_a_list_saved_and_removed(live_app, serve, local_servers):
    def provider(call):
        call.whole(200, {"data": [{"id": "big"}, {"id": "small"}]}) if call.command == "GET" else Call.say(call)

    server = serve(provider)
    local_servers(vllm=server.url)
    async with (app := live_app(f"a@{server.url}")).run_test(size=(120, 36)) as pilot:
        await shows(pilot, "✓ done")
        await settle(pilot, "a", "s", "m", "ctrl+s")
        assert "vllm:small" in text(app) and "vllm:big" not in text(app)
        await pilot.press("enter")
        await shows(pilot, "round 2/2", "✓ done", "small")
        assert (len(app.work.runs), load.load().config.targets["small"].provider) == (1, "vllm")
        await settle(pilot, "shift+tab", "x", "y")
        assert "small" not in text(app) and not load.load().config.targets
    assert [target.label for target in app.work.live.seal()[0].info.targets] == ["a", "small"]


async def test_replay_keys_and_the_mouse():
    async with (app := middle_of_a_race()).run_test(size=(120, 36)) as pilot:
        player = app.work.player
        start, rounds = player.now_ns, player.timeline.rounds
        await settle(pilot, "right", "left", "left")
        assert player.now_ns == start - 2000 * MS
        await settle(pilot, "right_square_bracket", "right_square_bracket", "left_square_bracket")
        assert player.now_ns == rounds[13].start_ns
        await settle(pilot, "full_stop")
        assert sum(len(lane.shown.chunks) for lane in player.board.lanes.values()) == 1
        await settle(pilot, "comma")
        assert player.now_ns == rounds[13].start_ns
        await pilot.press(*["plus"] * 9)
        assert player.speed == 16
        await pilot.press(*["minus"] * 9)
        assert player.speed == 0.1
        await pilot.press("w", "space")
        slowest = max(player.parts()[0].records, key=lambda one: one.first_token_ns)
        assert player.board.round == slowest.round
        await pilot.click(Transport, offset=(60, 0))
        assert player.now_ns / player.timeline.duration_ns == pytest.approx(0.5, abs=0.05)
        await pilot.click(offset=(5, 5), times=2)
        await shows(pilot, "pane 1/6")
        await pilot.click(offset=(22, 0))
        await shows(pilot, "verdict")


async def test_the_four_views():
    part = save("run.parquet", [record(100, thoughts=["Pondering"], words=["Answer", " ends"], gap_ms=1000)])
    seen = []
    async with (app := stopped_at(part)).run_test(size=(100, 30)) as pilot:
        for _ in range(4):
            for at_ms in (500, 1500, 2200):
                app.work.player.seek(at_ms * MS)
                await settle(pilot)
                seen.append("".join(word[0] for word in ("Pondering", "Thinking…", "Answer") if word in text(app)))
            await pilot.press("v")
    assert seen == ["P", "PA", "PA", "T", "A", "A", "", "A", "A", "", "", "A"]


async def test_nothing_in_a_blind_test_gives_a_model_away():
    rows = [
        record(ms, target=name, round=n, words=["I am Cl", f"aude, or {name}."], prompt="Who?")
        for n in (1, 2)
        for name, ms in (("zebra", 1), ("yak-7b", 9))
    ]
    async with (app := stopped_at(save("secret-name.parquet", rows))).run_test(size=(120, 36)) as pilot:
        await pilot.press("b")
        for _ in range(2):
            await shows(pilot, "I am ▒▒▒▒▒▒, or ▒▒▒▒▒▒.")
            assert not re.search(r"zebra|yak|secret|\d\.\d| ms|p95|tok|1st", text(app))
            await pilot.press("ctrl+p", "ab"[app.screen._test._order.index("zebra")])
        await shows(pilot, "After 2 rounds")
        assert re.search(r"zebra +■+ +2/2", text(app)) and re.search(r"first token +■+ +2/2", text(app))


async def test_more_panes_than_fit_are_paged():
    app = stopped_at(demo(rounds=1, models=[f"wren-{n}" for n in range(10)]))
    async with app.run_test(size=(80, 24)) as pilot:
        await shows(pilot, "page 1/2", "wren-0")
        await settle(pilot, "pagedown")
        assert "wren-9" in text(app) and "wren-0" not in text(app)
        await pilot.resize_terminal(200, 50)
        await shows(pilot, "wren-0", "wren-9")


async def test_reasoning_and_answer_scroll_apart():
    long = record(thoughts=[f"thought {n}\n" for n in range(40)], words=[f"line {n}\n" for n in range(40)])
    async with stopped_at(save("run.parquet", [long]), after_ms=9000).run_test(size=(80, 24)) as pilot:
        await shows(pilot, "thought 39", "line 39")
        await pilot.press(*["up"] * 100)
        await shows(pilot, "thought 0 ", "line 0 ")


@pytest.mark.parametrize("scene", ["race", "stats", "requests", "library", "failing", "watch", "reveal"])
async def test_no_size_breaks_a_screen(scene):
    async with (app := SCENES[scene][0]()).run_test() as pilot:
        await settle(pilot, *SCENES[scene][1])
        for size in ((10, 4), (30, 8), (45, 60), (300, 12), (80, 24)):
            await pilot.resize_terminal(*size)
            await settle(pilot)
        assert len(text(app).split()) > 20


async def test_the_library_opens_renames_and_deletes():
    async with (app := library()).run_test(size=(140, 40)) as pilot:
        await settle(pilot)
        await settle(pilot, "space", "space")
        await shows(pilot, "swift: no clear difference in first token")
        await settle(pilot, "enter")
        await shows(pilot, "swift · demo", "swift · voice-shortlist", "wren")
        await settle(pilot, "4", "up", "r", "ctrl+u", "slash", "enter")
        await shows(pilot, "cannot name a recording")
        await settle(pilot, "ctrl+u", "x", "enter", "d", "n")
        assert sorted(names.own()) == ["broken", "demo", "x"]
        await settle(pilot, "d", "y")
        assert (len(names.own()), app.work.player) == (2, None)


async def test_requests_sort():
    async with (app := middle_of_a_race()).run_test(size=(120, 36)) as pilot:
        await settle(pilot, "3", "s", "s", "s")
        waits = [clip.record.first_token_ns for clip in app.main.page.listing.rows]
        assert waits == sorted(waits, reverse=True) and "token▾" in text(app)


async def test_export_asks_before_it_replaces():
    async with middle_of_a_race().run_test() as pilot:
        await settle(pilot, "e", "down", "down", "enter")
        assert Path("demo-summary.csv").read_text().count("simulated") == 6
        Path("demo.html").write_text("mine")
        await settle(pilot, "e", "enter", "n")
        assert Path("demo.html").read_text() == "mine"
        await settle(pilot, "enter", "y")
        assert "Feel it" in Path("demo.html").read_text()


async def test_keys_are_remapped_everywhere_and_the_palette_runs_actions():
    editing.save({"view": "ctrl+v", "zoom": "v", "faster": ">"}, "keys")
    async with (app := middle_of_a_race()).run_test(size=(200, 50)) as pilot:
        await settle(pilot, "v", "ctrl+v", "greater_than_sign")
        await shows(pilot, "pane 1/6", "placeholder view", "ctrl+v view", "2x")
        await settle(pilot, "ctrl+p", *"show the stats")
        await shows(pilot, "key: 2")
        await settle(pilot, "enter")
        await shows(pilot, "verdict")
        await pilot.press("question_mark", "ctrl+q")
        assert app.return_code == 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"veiw": "x"}, "'view'"),
        ({"view": "z"}, "both view and zoom"),
        ({"view": "spcae"}, "'space'"),
        ({"view": "ctrl+q"}, "cannot"),
    ],
)
def test_bad_key_bindings(changes, words):
    with pytest.raises(UsageError, match=words):
        bindings.remapped(changes)


async def test_a_crash_shows_no_key(live_app, capsys, monkeypatch):
    app = live_app("a@http://h.test", held=True, header="Authorization: Bearer sk-crash-secret")

    def crash():
        raise RuntimeError(app.work.live.setup.options.header)

    monkeypatch.setattr(app, "do_theme", crash)
    with pytest.raises(RuntimeError):
        async with app.run_test() as pilot:
            await pilot.press("t")
    shown = "".join(capsys.readouterr())
    assert "RuntimeError" in shown and "crash-secret" not in shown


@given(st.text("ab 天🌍é\n"), st.integers(2, 12))
def test_wrapping_loses_nothing_and_fits(words, width):
    wrapped = lines.wrap(words, width)
    assert "".join("".join(wrapped).split()) == "".join(words.split())
    assert all(cell_len(line.rstrip(" ")) <= width for line in wrapped)


async def test_adding_to_a_held_race_sends_nothing_and_keeps_its_settings(live_app, serve):
    server = serve()
    async with (app := live_app(f"a@{server.url}", held=True, reasoning="off")).run_test(size=(120, 36)) as pilot:
        path = app.work.live.path
        app.work.add([grammar.parse(f"b@{server.url}", app.work.config)])
        await settle(pilot)
        assert (app.work.live.started, app.work.live.path, len(app.work.runs)) == (False, path, 1)
        await pilot.press("space")
        await shows(pilot, "✓ done")
        assert [seen.body["reasoning_effort"] for seen in server.seen] == ["none", "none"]
