"""The settings form and the palette, with a real engine behind them."""

import shlex
from pathlib import Path

import pytest
from textual import events

from tests.ui.driving import assert_shows, press, settle, text, until, until_shown
from tests.ui.scenes import app_of, demo, held, middle_of_a_race
from ttft_tui.config import editing, grammar, load, paths
from ttft_tui.core.options import OPTIONS
from ttft_tui.ui.settings.fields import FieldRow

SIZE = (130, 40)


async def find(pilot, words):
    await press(pilot, "ctrl+p", *words, "enter")


async def test_own_models_replace_the_demo_and_wait_with_their_cost_shown(live_app, serve):
    server = serve()
    editing.save({"model": "m", "url": server.url, "price": {"input": 1, "output": 10}}, "targets", "mine")
    app = live_app("sim:ttft=1ms")
    app.work.demo = True
    async with app.run_test(size=(80, 24)) as pilot:
        await until_shown(pilot, "✓ done")
        app.work.add([grammar.parse("mine", app.work.config)])
        await press(pilot, "1")
        assert_shows(app, "This costs at most $0.41", f"to 127.0.0.1:{server.port}", "20 requests", "space start")
        assert server.seen == []


async def test_a_model_races_itself_and_the_run_before_is_a_key_away(live_app, serve):
    server = serve()
    app = live_app(f"a@{server.url}", body='{"top_p": 0.5}')
    async with app.run_test(size=SIZE) as pilot:
        await until_shown(pilot, "✓ done")
        await find(pilot, "itself")
        await press(pilot, "plus")
        assert_shows(app, "a-off", "a-medium", "2 requests to 2 models")
        await press(pilot, "enter")
        await until(pilot, lambda: len(server.seen) == 3)
        sent = sorted((seen.body["reasoning_effort"], seen.body["top_p"]) for seen in server.seen[1:])
        assert sent == [("medium", 0.5), ("none", 0.5)]

        await until_shown(pilot, "✓ done")
        await find(pilot, "itself")
        await press(pilot, "down", "h", "enter")
        await until_shown(pilot, "a-off", "a-high", "✓ done")
        await press(pilot, "p")
        assert_shows(app, "▶ replay", "a-medium")


async def test_a_pasted_system_prompt_is_sent_whole_and_its_command_sends_the_same(live_app, serve, cli):
    server = serve()
    app = live_app(f"a@{server.url}", held=True)
    async with app.run_test(size=SIZE) as pilot:
        await find(pilot, "system")
        app.post_message(events.Paste('You\'re a "phone" agent.\r\nCost: $5'))
        await press(pilot, "down", *"sp", "ctrl+y")
        assert app.clipboard == app.work.commands[-1]
        await press(pilot, "enter")
        await until_shown(pilot, "✓ done", "speech")
    assert cli(*shlex.split(app.work.commands[-1])[1:]).code == 0
    systems = [seen.body["messages"][0]["content"] for seen in server.seen]
    assert len(systems) == 2 and all(one.endswith('You\'re a "phone" agent.\nCost: $5') for one in systems)
    assert "--budget speech" in app.work.commands[-1]


@pytest.mark.parametrize("options", [{}, {"concurrency": 2}])
async def test_a_new_budget_judges_the_same_requests_and_is_recorded(live_app, options):
    app = live_app("sim:ttft=30ms,tps=5000", n=4, warmup=0, **options)
    async with app.run_test(size=SIZE) as pilot:
        await until_shown(pilot, "✓ done")
        assert "✗" not in text(app)
        await find(pilot, "setting budget")
        await press(pilot, *"5ms")
        assert_shows(app, "Nothing is sent", "enter judge again")
        await press(pilot, "enter")
        assert_shows(app, "✗", "p95 ≤ 5 ms")
    [run] = app.work.runs
    [part] = run.seal()
    assert (len(part.records), part.info.settings.budget.name) == (4, "5ms")


async def test_a_replay_is_judged_again_where_it_stands():
    async with (app := middle_of_a_race()).run_test(size=(200, 50)) as pilot:
        await find(pilot, "budget voice")
        assert_shows(app, "voice:", "round 14/20", "first answer", "0/13")


async def test_a_bad_value_is_named_as_it_is_typed_and_nothing_is_lost():
    async with (app := held()).run_test(size=(80, 24)) as pilot:
        await find(pilot, "output cap")
        await press(pilot, *"12x")
        assert_shows(app, "takes a whole number")
        await press(pilot, "up", "up", *"Be brief", "enter")
        assert_shows(app, "takes a whole number")
        await press(pilot, "escape", "s")
        assert_shows(app, "Be brief", "12x")
        await press(pilot, "down", "down", "down", *"5x", "down")
        await press(pilot, "ctrl+r")
        assert "Be brief" not in text(app)
        await press(pilot, "enter")
        assert_shows(app, "OPENAI_API_KEY", "Settings")
        assert not app.work.live.started


async def test_every_option_has_a_row_and_a_title():
    async with (app := held()).run_test() as pilot:
        await press(pilot, "s")
        assert {row.field for row in app.screen.query(FieldRow)} >= set(OPTIONS)
    assert all(option.title for option in OPTIONS.values())


@pytest.mark.parametrize(
    ("words", "first"),
    [("system", "System prompt"), ("temperature", "Extra fields"), ("max tokens", "Output cap"), ("csv", "Export")],
)
async def test_the_palette_finds_what_people_type(words, first):
    async with (app := held()).run_test(size=SIZE) as pilot:
        await press(pilot, "ctrl+p", *words)
        assert first in app.screen.query_one("CommandList").get_option_at_index(0).hit.text


@pytest.mark.parametrize(
    ("words", "sign"),
    [("length study", "tokens"), ("start conversation", "turn 1"), ("capacity", "1 Load"), ("start watch", "1 Watch")],
)
async def test_each_kind_of_run_starts_from_the_palette_and_gives_way_to_a_race(live_app, words, sign):
    app = live_app("m=sim:ttft=5ms,tps=5000", held=True)
    async with app.run_test(size=SIZE) as pilot:
        await find(pilot, words)
        await press(pilot, "enter")
        await until(pilot, lambda: app.work.live.finished_requests)
        await until_shown(pilot, sign)
        await find(pilot, "start race")
        await press(pilot, "enter")
        await until_shown(pilot, "1 Race", "✓ done")
        assert app.work.live.setup.settings.in_rounds and not app.work.live.setup.settings.has_conversations


async def test_settings_are_saved_to_the_config_but_never_a_key(live_app):
    app = live_app("a@http://h.test", held=True, n=7, header="Authorization: Bearer sk-form-secret")
    async with app.run_test(size=(200, 60)) as pilot:
        await find(pilot, "headers")
        await press(pilot, "ctrl+y")
        assert_shows(app, "Bearer [hidden]")
        assert "form-secret" not in text(app) + app.clipboard
        await press(pilot, "ctrl+s", "y")
        assert_shows(app, "never saved")
        assert "h.test" not in paths.user_config().read_text()
        await press(pilot, "escape", "ctrl+u", "end", "ctrl+u", "ctrl+s", "y")
    config = load.load().config
    assert (config.defaults.n, config.targets["a"].url, config.targets["a"].headers) == (7, "http://h.test", {})


async def test_a_corpus_in_the_defaults_does_not_stop_a_new_run():
    Path("words.txt").write_text("Some words. " * 100)
    editing.save(str(Path("words.txt").absolute()), "defaults", "corpus")
    app = app_of()
    app.work.add([grammar.parse("sim:swift", app.work.config)])
    assert list(app.work.live.board.lanes) == ["swift"]


async def test_a_recording_is_rerun_from_the_library(cli):
    assert cli("m=sim:ttft=5ms,tps=5000", "-n", "2", "--name", "old").code == 0
    async with (app := app_of()).run_test(size=SIZE) as pilot:
        await press(pilot, "a")
        assert_shows(app, "ttft-tui rerun old")
        await press(pilot, "enter")
        await until_shown(pilot, "m (original)", "✓ done")
    app.work.live.seal()


async def test_a_double_click_on_a_toast_closes_it():
    demo()
    async with (app := app_of()).run_test(notifications=True) as pilot:
        app.tell("Hello there")
        await settle(pilot)
        toast = app.screen.query_one("Toast").region
        await pilot.click(offset=(toast.x + 3, toast.y), times=2)
        await settle(pilot)
        assert "Hello there" not in text(app)
