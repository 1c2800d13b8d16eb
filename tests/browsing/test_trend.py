"""A target across runs."""

import math
import random
from pathlib import Path

import pytest

from tests.browsing.made_up import DAY, many_runs, run
from tests.helpers import STARTED
from ttft_tui.browsing import shelf
from ttft_tui.browsing.gist import Depth, Wait
from ttft_tui.browsing.previous import previous_run
from ttft_tui.browsing.trend import Run, judge, trends
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import MS, SECOND, UNITS


def library():
    return {item.name: item for item in shelf.items(Depth.MEASURED) if not item.shipped}


def trends_of(name):
    items = library()
    return {trend.name: trend for trend in trends(items[name], list(items.values()))}


def runs_with(medians_ms, apart_ns=DAY):
    waits = [Wait(round(ms * MS), round(2 * ms * MS)) for ms in medians_ms]
    return [Run(Path(str(place)), STARTED + place * apart_ns, wait, 0) for place, wait in enumerate(waits)]


def wandering(chance, count, memory):
    """Medians with no trend, each of which keeps this share of the last one's luck."""
    luck = chance.gauss(0, 1)
    for _ in range(count):
        luck = memory * luck + math.sqrt(1 - memory**2) * chance.gauss(0, 1)
        yield 500 * math.exp(0.15 * luck)


def test_only_the_model_that_slowed_is_called_slower():
    many_runs()
    found = trends_of("2026-05-28-202640-swift-and-2-more-simulated")
    assert [trend.finding.kind for trend in found.values()] == ["same", "slower", "same"]
    assert "54% slower in the last 14 runs" in found["heron"].finding.text
    assert found["wren"].finding.evidence == "1 of 28 runs had failures."


@pytest.mark.parametrize(("count", "memory"), [(12, 0), (12, 0.5), (30, 0.5), (100, 0), (100, 0.7)])
def test_chance_is_seldom_called_a_change(count, memory):
    chance = random.Random(count)
    kinds = [judge(runs_with(wandering(chance, count, memory)), "ttft").kind for _ in range(300)]
    print(count, memory, 300 - kinds.count("same") - kinds.count("too_few"), kinds.count("too_few"))
    assert kinds.count("slower") + kinds.count("faster") <= 0.05 * len(kinds)


def test_a_recent_change_shows_in_a_long_history():
    medians = list(wandering(random.Random(1), 200, memory=0))
    medians[-8:] = [2 * median for median in medians[-8:]]
    assert "slower in the last 8 runs" in judge(runs_with(medians), "ttft").text


def test_few_runs_or_one_burst_of_them_are_no_trend():
    assert judge(runs_with([100, 100, 100, 900, 900, 900]), "ttft").kind == "too_few"
    assert judge(runs_with([100] * 20 + [900] * 20, apart_ns=UNITS["m"]), "ttft").kind == "too_few"


def test_a_target_that_went_dead_is_said_to_have():
    run("before", {"swift": 300}, STARTED - DAY)
    run("now", {"swift": None})
    assert "The latest run had no first token at all" in trends_of("now")["swift"].finding.evidence


@pytest.mark.parametrize(
    "difference",
    [
        {"fields": {"flags": []}},
        {"fields": {"concurrency": 8}, "concurrency": [8]},
        {"fields": {"cache": "reuse"}, "cache": ["reuse"]},
        {"fields": {"length": 8000}},
        {"connection": "new"},
        {"every_ns": SECOND},
    ],
    ids=["real", "load", "cache", "length", "connection", "watch"],
)
def test_unlike_runs_are_counted_and_left_out(difference):
    run("unlike", {"swift": 300}, STARTED - 2 * DAY, **difference)
    run("relabelled", {"ours": 300}, STARTED - DAY, fields={"model": "swift"})
    run("another-model", {"swift": 300}, STARTED - DAY, fields={"model": "swift-2"})
    run("now", {"swift": 300})
    trend = trends_of("now")["swift"]
    assert ([one.path.stem for one in trend.runs], trend.unlike) == (["relabelled", "now"], 1)


def test_every_run_is_shown_in_the_figure_of_the_chosen_one():
    thinking = {"thoughts": [" hm"] * 100}
    run("chat", {"swift": 300}, STARTED - DAY, fields=thinking)
    run("voice", {"swift": 300}, fields=thinking, budget=Budget("voice", "first_answer", SECOND))
    assert all(one.wait.median_ns > 2 * SECOND for one in trends_of("voice")["swift"].runs)
    assert [one.wait.median_ns < SECOND for one in trends_of("chat")["swift"].runs] == [True, True]


def test_the_previous_run_shares_a_target_and_a_case():
    run("right", {"swift": 300, "wren": 300}, STARTED - 5 * DAY)
    run("real", {"swift": 300}, STARTED - 4 * DAY, fields={"flags": []})
    run("other-case", {"swift": 300}, STARTED - 3 * DAY, fields={"length": 8000})
    run("other-model", {"swift": 300}, STARTED - 2 * DAY, fields={"model": "swift-2"})
    run("now", {"swift": 300})
    run("later", {"swift": 300}, STARTED + DAY)
    items = library()
    assert previous_run(items["now"], list(items.values())).name == "right"
    assert previous_run(items["right"], list(items.values())) is None
