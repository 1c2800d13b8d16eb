"""A replay has the state that the live run had, at any instant and however it got there."""

import random
import time

import pytest

from tests.analysis.runs import interleaved
from tests.endpoint import delta, usage
from tests.fleet.virtual_search import search
from tests.helpers import in_memory, record, save, timed_out
from ttft_tui.config import load
from ttft_tui.core import events
from ttft_tui.core.options import Options
from ttft_tui.core.plan import BREATH_NS
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures.chunks import joined
from ttft_tui.figures.crowd import Crowd
from ttft_tui.figures.state import Board
from ttft_tui.planning.setup import prepare
from ttft_tui.recording import placing
from ttft_tui.replay import timeline
from ttft_tui.replay.crowd_cursor import TURNS_PER_BOOKMARK, CrowdCursor
from ttft_tui.replay.player import Player
from ttft_tui.session.live import LiveRun


def seen(board, now_ns):
    """All that a pane draws from."""
    return {
        label: (
            lane.open,
            {load: rung.tally.score for load, rung in lane.crowd.rungs.items()}
            if lane.crowd
            else lane.tally.latest(1000),
            lane.cost_usd,
            lane.last and lane.last.request,
            lane.rest_left(now_ns),
            board.rank(lane),
            [
                (step.began.request, step.began.prompt, step.elapsed(now_ns), list(step.chunks), step.first_answer_ns)
                for turn in lane.turns
                for step in turn.steps
            ],
            [(turn.record and turn.record.status, turn.elapsed(now_ns), turn.utterances) for turn in lane.turns],
        )
        for label, lane in board.lanes.items()
    }


def odd_replies(call):
    """A lone closing tag, a tag in pieces, and a reply that breaks off."""
    pieces = [["Let me", " see</think>", "\n", "Yes"], ["<th", "ink>hm <", "/think>", "No"], ["Half"]][call.number % 3]
    call.head()
    for piece in pieces:
        time.sleep(0.01)
        call.events(delta(content=piece))
    if len(pieces) == 1:
        return call.reset()
    call.events(delta("stop"), usage(5, 4), "[DONE]")
    return call.end()


@pytest.mark.parametrize(("concurrency", "turns"), [(1, None), (3, None), (1, 2), (2, 2)])
def test_any_instant_of_a_replay_is_as_the_live_run_was(serve, concurrency, turns):
    targets = [f"odd@{serve(odd_replies).url}", "s=sim:ttft=20ms,p90=60ms,think=30ms,tps=500"]
    options = Options(n=2 if turns else 4, warmup=1, max_tokens=60, concurrency=concurrency, turns=turns)
    setup = prepare(targets, options, load.load())
    live, heard = LiveRun(setup, placing.destination(None, None, False), interactive=True), []
    live.start()
    while not live.board.idle:
        heard += live.drain(0.1)
    player = Player.of(live.seal())

    # When each event happened on the run's clock, by the events alone.
    records = {event.request: event.record for event in heard if isinstance(event, events.Ended)}
    timed = []
    for event in (event for event in heard if hasattr(event, "request") and not isinstance(event, events.Reached)):
        one = records[event.request]
        after = {
            events.Ended: one.end_ns,
            events.Relabelled: one.relabel_ns,
            events.Streamed: getattr(event, "chunk", None) and event.chunk.at_ns,
        }
        timed.append((one.start_ns + after[type(event)] if type(event) in after else event.at_ns, event))
    assert concurrency > 1 or any(isinstance(event, events.Relabelled) for event in heard)

    # Idle time differs in a replay, so an instant is found by its distance from an open request's start.
    starts = {
        clip.record.request: clip.record.start_ns for track in player.timeline.tracks.values() for clip in track.clips
    }
    chance = random.Random(1)
    instants = [(at, event.request) for at, event in timed]
    instants += [
        (one.start_ns + chance.randrange(one.end_ns), one.request) for one in records.values() for _ in range(10)
    ]
    for at, request in chance.sample(instants, len(instants)):
        then = Board(setup.settings.budget, [endpoint.target for endpoint in setup.endpoints], 0, load=live.board.load)
        for _, event in sorted((pair for pair in timed if pair[0] <= at), key=lambda pair: pair[0]):
            then.apply(event)
        player.seek(at - records[request].start_ns + starts[request])
        assert seen(player.board, player.now_ns) == seen(then, at)


def test_long_idle_gaps_are_skipped():
    player = Player.of([save("run.parquet", [record(round=n, at_ns=n * 3600 * SECOND) for n in (1, 2, 3)])])
    assert player.timeline.duration_ns < 4 * SECOND


def test_serial_requests_and_other_recordings_are_lined_up():
    serial = save("one.parquet", [record(100, at_ns=0), record(300, target="b", at_ns=9 * SECOND)], serial=True)
    other = save("two.parquet", [record(200, round=7, at_ns=77 * SECOND)])
    player = Player.of([serial, other])
    player.seek(210 * MS)
    assert {label: lane.shown.first_token_ns for label, lane in player.board.lanes.items()} == {
        "a · one": 100 * MS,
        "b": None,
        "a · two": 200 * MS,
    }


def test_a_recording_without_text_replays_as_blocks_of_the_right_length():
    one = record(words=["\n\n", "Hello", " there"])
    one.chunks = [type(chunk)(chunk.at_ns, chunk.kind, None, chunk.chars) for chunk in one.chunks]
    player = Player.of([save("run.parquet", [one], keep_text=False)])
    player.seek(230 * MS)
    shown = player.board.lanes["a"].shown
    assert (joined(shown.chunks), shown.first_answer_ns) == ("   ▒▒▒▒", 220 * MS)


def test_playing_follows_the_clock_at_any_speed_and_loops():
    player = Player.of([save("run.parquet", [record(1000 * n, round=n) for n in (1, 3, 2)])], speed=4)
    clock_ns = 0

    def after(ms):
        nonlocal clock_ns
        player.tick(clock_ns)
        clock_ns += ms * MS
        player.tick(clock_ns)
        return player.now_ns

    assert after(100) == 400 * MS
    player.toggle()
    assert after(100) == 400 * MS
    assert [player.jump(share).number for share in (1, 0.5)] == [3, 2]
    player.toggle_loop()
    assert after((2100 + BREATH_NS // MS) // 4) == player.loop.start_ns
    player.toggle_loop()
    assert after(10_000) == player.timeline.duration_ns and player.finished


def typical_round(*series):
    line = timeline.build([in_memory(interleaved(*series))])
    return line.round_at(0.5)


def waits(target, *ms, first=1, **fields):
    return [record(wait, target=target, round=number, **fields) for number, wait in enumerate(ms, first)]


def test_in_the_typical_round_every_model_is_near_its_own_median():
    """By its slowest wait round 2 is the middle one, and there the quickest model comes last."""
    found = typical_round(waits("swift", 90, 700, 100, 110, 95), waits("heron", 400, 500, 520, 900, 800))
    assert found.number == 3


def test_of_rounds_that_are_all_near_the_medians_it_is_one_in_the_usual_order():
    found = typical_round(waits("swift", 100, 103, 90, 80, 130), waits("heron", 99, 102, 110, 150, 104))
    assert found.number == 3


def test_the_typical_round_is_one_that_all_finished():
    swift = waits("swift", 100, 200, 300)
    heron = waits("heron", 400, 500, 700)
    heron[1].status = "truncated"
    assert typical_round(swift, heron).number == 3
    assert typical_round([timed_out(round=number) for number in (1, 2, 3)]).number == 2


def test_the_typical_round_is_of_the_middle_case_and_judged_within_it():
    short = waits("swift", 100, 100, 450, length=1000)
    middle = waits("swift", 400, 500, 900, first=4, length=2000)
    long = waits("swift", 420, 2000, 2100, first=7, length=4000)
    typed = waits("swift", 50, first=10, prompt_label="typed")
    assert typical_round(short, middle, long, typed).number == 5


@pytest.fixture
def long_search():
    line = timeline.build([search("ttft=200ms,p90=300ms,tps=100,slots=8")])
    (track,) = line.tracks.values()
    assert len(track.clips) > 3 * TURNS_PER_BOOKMARK
    return line, track


def crowd_at(cursor, track, ended):
    crowd = cursor.at(track.totals.ends[ended - 1], ended, is_the_end=False)
    rungs = {load: (rung.tally.latest(9999), vars(rung.flow), rung.cases) for load, rung in crowd.rungs.items()}
    return rungs, list(crowd.recent), crowd.done, crowd.settling, crowd.load, crowd.streams


def test_a_load_shows_the_same_figures_however_an_instant_is_reached(long_search):
    line, track = long_search
    wandering = CrowdCursor(track, line.load)
    places = random.Random(1).sample(range(1, len(track.clips)), 12)
    for ended in [*places, TURNS_PER_BOOKMARK, 3 * TURNS_PER_BOOKMARK]:
        assert crowd_at(wandering, track, ended) == crowd_at(CrowdCursor(track, line.load), track, ended)


def test_going_back_in_a_long_load_does_not_add_it_all_up_again(long_search, monkeypatch):
    line, track = long_search
    cursor = CrowdCursor(track, line.load)
    crowd_at(cursor, track, len(track.clips))
    added = []
    monkeypatch.setattr(Crowd, "add", lambda _, turn: added.append(turn))
    crowd_at(cursor, track, 3 * TURNS_PER_BOOKMARK + 7)
    assert len(added) == 7
