"""Chatting with every model, and scrolling back."""

from textual import events

from tests.endpoint import Call, delta
from tests.ui.driving import assert_shows, press, settle, text, until, until_shown
from tests.ui.scenes import middle_of_a_race
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.output.reporting import Report
from ttft_tui.replay.player import Player


def numbered(call):
    call.head()
    call.events(delta(content=f"**Reply** {call.number}"), delta("stop"), "[DONE]")
    call.end()


def said(seen):
    """Without the marker that keeps the cache out of it."""
    return [(one["role"], one["content"].splitlines()[-1]) for one in seen.body["messages"]]


async def say(pilot, words):
    run = pilot.app.work.live
    before = run.finished_requests
    await press(pilot, *words, "enter")
    await until(pilot, lambda: run.finished_requests > before and not any(one.open for one in run.board.lanes.values()))


async def test_a_chat_from_a_held_run_sends_only_itself_with_its_history(live_app, serve):
    server = serve(numbered)
    app = live_app(f"a@{server.url}", held=True, n=2, system="Be kind.")
    async with app.run_test(size=(100, 36)) as pilot:
        await press(pilot, "enter")
        await say(pilot, "I am Ann")
        await say(pilot, "What is my name?")  # these letters are shortcuts outside the box
        first = "**Reply** " + text(app).split("Reply ")[1][0]
        assert said(server.seen[1]) == [
            ("system", "Be kind."),
            ("user", "I am Ann"),
            ("assistant", first),
            ("user", "What is my name?"),
        ]
        assert_shows(app, "1 I am Ann", "2 What is my name?", "Chat, turn 2", "ctrl+n new chat")
        assert "**" not in text(app)

        await press(pilot, "ctrl+n", "up", "up")
        await say(pilot, "")
        assert said(server.seen[2]) == [("system", "Be kind."), ("user", "I am Ann")]
        assert len(server.seen) == 3

        await press(pilot, "escape", "r")
        await until_shown(pilot, "round 5/5", "✓ done")
        assert len(app.work.live.board.lanes["a"].tally) == 2
    parts = app.work.live.seal()
    groups = Report.of(Dataset(parts)).data.groups
    assert [(group.key["prompt_label"], len(group.tally), group.shortfalls) for group in groups] == [
        (None, 2, []),
        ("typed", 3, []),
    ]
    replay = Player.of(parts)
    replay.seek(replay.timeline.duration_ns)
    lane = replay.board.lanes["a"]
    assert (len(lane.tally), lane.past.at(1).prompt) == (2, "What is my name?")


async def test_a_chat_outlives_a_failed_turn_and_takes_a_pasted_page(live_app, serve):
    def fails_once(call):
        if call.seen.text.endswith("two"):
            call.whole(400, {"error": {"message": "No"}})
        else:
            Call.say(call)

    server = serve(fails_once)
    app = live_app(f"a@{server.url}", held=True)
    async with app.run_test(size=(100, 36)) as pilot:
        await press(pilot, "enter")
        await say(pilot, "one")
        await say(pilot, "two")
        app.post_message(events.Paste("def f():\r\n\treturn 1"))
        await say(pilot, "")
        messages = server.seen[2].body["messages"]
        assert [one["role"] for one in messages] == ["user", "assistant", "user"]
        assert messages[-1]["content"] == "def f():\n\treturn 1"


async def test_a_chat_pauses_the_race(live_app, serve):
    app = live_app(f"a@{serve().url}", n=50)
    async with app.run_test(size=(100, 36)) as pilot:
        await until(pilot, lambda: app.work.live.finished_requests)
        await press(pilot, "enter", *"hi", "enter")
        await until_shown(pilot, "Chat, turn 1", "‖ paused", "a chat")


async def test_panes_scroll_back_to_the_first_round_and_stay_there():
    async with (app := middle_of_a_race()).run_test(size=(160, 40)) as pilot:
        await settle(pilot)
        lane = app.work.player.board.lanes["wren"]
        first = f"1 {lane.past.at(0).prompt[:20]}"
        assert first not in text(app)
        await press(pilot, *["pageup"] * 30)
        assert_shows(app, first, "scrolled back")
        await press(pilot, "right_square_bracket")
        assert_shows(app, first)
        await press(pilot, "escape")
        assert first not in text(app)


async def test_a_chat_is_rerun_whole_as_a_planned_conversation(live_app, serve, cli, exported):
    app = live_app(f"a@{serve(numbered).url}", held=True)
    async with app.run_test(size=(100, 36)) as pilot:
        await press(pilot, "enter")
        for words in ("one", "two", "three"):
            await say(pilot, words)
    (part,) = app.work.live.seal()
    other = serve(numbered)
    assert cli("rerun", part.path, f"b@{other.url}").code == 0
    assert [len(seen.body["messages"]) for seen in other.seen] == [1, 3, 5]
    rows = exported("summary")
    assert [(row["prompt_label"], row["n"], row["shortfall"]) for row in rows] == [(None, 3, None)] * 2
