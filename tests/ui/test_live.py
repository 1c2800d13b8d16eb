"""The app with a real engine behind it."""

import threading

import pytest

from tests.endpoint import Call, delta
from tests.ui.driving import HUNG_S, assert_shows, press, settle, text, until, until_shown
from ttft_tui.config import grammar, load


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
        await settle(pilot)
        assert_shows(app, f"to 127.0.0.1:{server.port}", "key none")
        assert not app.work.live.started and server.seen == []
        await press(pilot, "space")
        await until_shown(pilot, "┊ Let me see", "Blue [/] it is", "Nothing is listening", "Press r to retry", "✓ done")
        await press(pilot, "enter", *"q 2?", "enter")
        await until_shown(pilot, "round 2/2", "✓ done")
        assert server.seen[1].text.endswith("\nq 2?")
        await press(pilot, "escape", "r")
        await until_shown(pilot, "round 3/3", "✓ done", "2 failed")
        await press(pilot, "2")
        assert_shows(app, "typed", "requests failed")
        await press(pilot, "3", "enter")
        assert_shows(app, "▶ replay")
        await press(pilot, "escape")
        assert_shows(app, "✓ done")


async def test_pausing_holds_new_requests_back(live_app, serve):
    may_reply = threading.Event()

    def waits_for_the_test(call):
        may_reply.wait(HUNG_S)
        Call.say(call)

    async def hear_from_the_engine():
        """It obeys commands in order, and answers a typed prompt by counting one more round."""
        rounds = run.board.rounds
        run.ask("Are you there?")
        await until(pilot, lambda: run.board.rounds > rounds)

    # Under load a stream sends again the moment that it is free, and typed prompts wait until the end.
    # A connection that is kept would first be watched for a moment, in case the server hangs up.
    server = serve(waits_for_the_test)
    app = live_app(f"a@{server.url}", n=6, concurrency=2, connection="new")
    run = app.work.live
    async with app.run_test(size=(120, 36)) as pilot:
        await until(pilot, lambda: run.running and len(server.seen) == 2)
        await press(pilot, "space")
        assert_shows(app, "‖ paused")
        await hear_from_the_engine()
        may_reply.set()
        await until(pilot, lambda: run.finished_requests >= 2)
        await hear_from_the_engine()
        assert (run.finished_requests, run.board.lanes["a"].open, len(server.seen)) == (2, 0, 2)
        await press(pilot, "space")
        await until(pilot, lambda: run.finished_requests >= 6)


async def test_models_are_picked_from_a_list_saved_and_removed(live_app, serve, local_servers):
    def provider(call):
        if call.command == "GET":
            call.whole(200, {"data": [{"id": "big"}, {"id": "small"}]})
        else:
            Call.say(call)

    server = serve(provider)
    local_servers(vllm=server.url)
    async with (app := live_app(f"a@{server.url}")).run_test(size=(120, 36)) as pilot:
        await until_shown(pilot, "✓ done")
        await press(pilot, "a", "s", "m", "ctrl+s")
        assert "vllm:small" in text(app) and "vllm:big" not in text(app)
        await press(pilot, "enter")
        await until_shown(pilot, "round 2/2", "✓ done", "small")
        assert (len(app.work.runs), load.load().config.targets["small"].provider) == (1, "vllm")
        await press(pilot, "shift+tab", "x", "y")
        assert "small" not in text(app) and not load.load().config.targets
    assert [target.label for target in app.work.live.seal()[0].info.targets] == ["a", "small"]


async def test_adding_to_a_held_race_sends_nothing_and_keeps_its_settings(live_app, serve):
    server = serve()
    async with (app := live_app(f"a@{server.url}", held=True, reasoning="off")).run_test(size=(120, 36)) as pilot:
        path = app.work.named_path = app.work.live.path
        app.work.add([grammar.parse(f"b@{server.url}", app.work.config)])
        await settle(pilot)
        assert (app.work.live.started, app.work.live.path, len(app.work.runs)) == (False, path, 1)
        await press(pilot, "space")
        await until_shown(pilot, "✓ done")
        assert [seen.body["reasoning_effort"] for seen in server.seen] == ["none", "none"]


async def test_a_crash_shows_no_key(live_app, capsys, monkeypatch):
    app = live_app("a@http://h.test", held=True, header="Authorization: Bearer sk-crash-secret")

    def crash():
        raise RuntimeError(app.work.live.setup.options.header)

    monkeypatch.setattr(app, "next_theme", crash)
    with pytest.raises(RuntimeError):
        async with app.run_test() as pilot:
            await press(pilot, "t")
    shown = "".join(capsys.readouterr())
    assert "RuntimeError" in shown and "crash-secret" not in shown
