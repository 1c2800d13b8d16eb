"""A pane's badge follows the rule for a sure verdict, live and in a replay alike."""

import random

import pytest

from tests.endpoint import Call
from tests.test_shortfalls import due, failure, good, part_of
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.config import load
from ttft_tui.core import events
from ttft_tui.core.options import Options
from ttft_tui.core.units import SECOND
from ttft_tui.figures import shortfalls
from ttft_tui.figures.state import Board
from ttft_tui.figures.words import show_score
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import placing
from ttft_tui.replay import bookkeeping
from ttft_tui.replay.player import Player
from ttft_tui.session.live import LiveRun


def badge(lane):
    short = lane.ledger.shortfalls()
    return shortfalls.verdict(lane.tally, short), show_score(lane.tally, short)[:1]


def badges_as_it_ran(part, allotted_before):
    """After each request, and then at the end. `allotted_before` has what became due before a round."""
    board = Board(part.info.settings.budget, part.info.targets, rounds=0)
    found = []
    for one in part.records:
        if one.round in allotted_before:
            board.apply(events.Allotted([allotted_before[one.round]]))
        board.apply(events.Ended(one.target, one.request, one))
        found.append(badge(board.lanes["a"]))
    board.apply(events.Progress(0, idle=True))
    return [*found[:-1], badge(board.lanes["a"])]


@pytest.mark.parametrize("serial", [False, True])
def test_a_badge_is_sure_only_between_whole_passes_and_a_replay_agrees(monkeypatch, serial):
    monkeypatch.setattr(bookkeeping, "REQUESTS_PER_COPY", 16)
    allotted = {1: due(70), 71: due(70, from_round=71)}
    records = [*good(130), failure(round=131, end_ns=SECOND, rest_ns=3600 * SECOND)]
    part = part_of(records, planned=allotted.values(), serial=serial)
    part.whole = records.__getitem__
    live = badges_as_it_ran(part, allotted)
    assert live[9] == ("likely_pass", ["10/10 within budget, too few to be sure"])
    assert live[68] == ("likely_pass", ["69/69 within budget so far"])
    assert live[69] == ("pass", ["70/70 within budget: pass"])
    assert live[70] == ("likely_pass", ["71/71 within budget so far"])
    assert live[-1] == ("inconclusive", ["130/131 within budget, but it skipped requests"])

    player = Player.of([part])
    ends = list(enumerate(player.timeline.tracks["a"].totals.ends))
    for place, end_ns in random.Random(1).sample(ends * 2, 2 * len(ends)):
        player.seek(end_ns)
        assert badge(player.board.lanes["a"]) == live[place]


def test_the_pane_stats_and_the_recording_agree_on_a_real_run(serve):
    def limited(call):
        return Call.say(call) if call.number <= 3 else call.whole(429, {}, retry_after="3600")

    targets = [f"a=m@{serve(limited).url}", f"b=m@{serve().url}"]
    setup = prepare(targets, Options(n=8, concurrency=2, budget="1m"), load.load())
    live = LiveRun(setup, placing.destination(None, None, False), interactive=True)
    live.start()
    while not live.board.idle:
        live.drain(0.1)

    def told(parts):
        return {group.target: group.shortfalls for group in Dataset(parts).groups}

    in_panes = {label: lane.ledger.shortfalls() for label, lane in live.board.lanes.items()}
    assert ([shortfall.kind for shortfall in in_panes["a"]], in_panes["b"]) == (["skipped"], [])
    assert told(live.parts()) == in_panes
    parts = live.seal()
    assert told(parts) == in_panes
    player = Player.of(parts)
    player.seek(player.timeline.duration_ns)
    assert {label: lane.ledger.shortfalls() for label, lane in player.board.lanes.items()} == in_panes
