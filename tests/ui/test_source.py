"""The app shows anything that fits the protocols in ui/source.py, with no engine and no run."""

import pytest

from tests.helpers import in_memory, record
from tests.ui.driving import assert_shows, let_pass, press, settle, text
from tests.ui.scenes import SUPPORT, app_of
from ttft_tui.config import load
from ttft_tui.core import events
from ttft_tui.core.record import Target
from ttft_tui.core.units import MS
from ttft_tui.figures.state import Board
from ttft_tui.ui.workspace import Workspace


class MadeUpFeed:
    """Has what `Feed` asks for and nothing that `Steerable` adds, as a tap would."""

    started = running = True
    paused = over = expired = False
    activity = None

    def __init__(self):
        self.board = Board(SUPPORT, targets=[], rounds=0)
        self.now_ns = 0
        self._records = []
        self._news = []

    @property
    def finished_requests(self):
        return len(self._records)

    def parts(self):
        return [in_memory(self._records)] if self._records else []

    def drain(self):
        news, self._news = self._news, []
        for event in news:
            self.board.apply(event)
        return news

    def begin(self, label, request, prompt):
        began = events.Began(label, request, round=request, slot=0, at_ns=self.now_ns, prompt=prompt, warmup=False)
        self._news += [events.Joined(Target(label=label, model=label)), began]

    def finish(self, done):
        self._news += [events.Streamed(done.target, done.request, chunk) for chunk in done.chunks]
        self._news.append(events.Ended(done.target, done.request, done))
        self._records.append(done)


@pytest.fixture
def feed():
    return MadeUpFeed()


@pytest.fixture
def app(feed):
    return app_of(Workspace(load.load().config, followed=feed))


async def test_a_made_up_feed_is_drawn_as_it_goes(app, feed):
    async with app.run_test(size=(100, 12)) as pilot:
        feed.begin("parrot", request=1, prompt="Who is there?")
        feed.now_ns = 250 * MS
        await settle(pilot)
        assert_shows(app, "parrot", "Who is there?", "0.25 s", "● recording")
        feed.finish(record(420, target="parrot", request=1, words=["Only", " me."]))
        await settle(pilot)
        assert_shows(app, "Only me.", "0.42 s")
        feed.over = True
        await settle(pilot)
        assert_shows(app, "■ stopped")


async def test_its_stats_are_read_again_as_it_grows_but_at_most_once_a_second(app, feed):
    async with app.run_test(size=(120, 36)) as pilot:
        await press(pilot, "2")
        feed.finish(record(420, target="parrot"))
        await let_pass(pilot, 999)
        assert_shows(app, "Figures appear here")
        await let_pass(pilot, 1)
        assert_shows(app, "parrot", "420 ms")


async def test_it_has_no_prompt_box_and_the_keys_that_steer_leave_it_alone(app, feed):
    async with app.run_test(size=(100, 30)) as pilot:
        feed.begin("parrot", request=1, prompt="Who is there?")
        await press(pilot, "space", "r", "enter", "tab", "x")
        assert_shows(app, "parrot", "● recording")
        assert "❯" not in text(app) and app.work.runs == []
