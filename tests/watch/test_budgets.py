"""A budget that is being missed gets one alert, whatever its figure and however the misses fall."""

import random

import pytest
from msgspec.structs import replace

from benchmarks import detector as simulation
from tests.helpers import STARTED, record
from tests.watch.test_detector import MINUTE, Watching, changes, kinds
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import SECOND
from ttft_tui.drift.detector import Detector, Episode, Probe

LONGFORM = Budget("longform", "ttft", 3 * SECOND, keep_pace=True)


@pytest.mark.parametrize("normal_probes", [0, 50, 250])
@pytest.mark.parametrize(
    ("budget", "trouble", "words"),
    [
        (LONGFORM, {"gap_ms": 900}, "streamed more slowly than people read"),
        (Budget("whole", "total", 2 * SECOND), {"gap_ms": 900}, "had a total time of 2.70 s"),
        (Budget("voice", "first_answer", SECOND), {"words": (), "thoughts": ["Hm"]}, "had no first answer"),
        (LONGFORM, {"unusable": "it called a tool"}, "was unusable, as it called a tool"),
    ],
)
def test_a_miss_with_the_first_token_unchanged(budget, trouble, words, normal_probes):
    monitor = Watching("a").monitor
    monitor.settings = replace(monitor.settings, budget=budget)

    def probes(count, **fields):
        for _ in range(count):
            monitor.observe(record(900, at_ns=MINUTE, **fields))
        return monitor.status(STARTED)["ok"]

    assert probes(normal_probes)
    assert not probes(1000, **trouble)
    [alert] = monitor.alerts
    assert alert.kind == "budget" and f"8 of the last 8 answers missed it, and the latest {words}." in alert.text
    assert probes(30)
    assert "a keeps its budget again" in monitor.alerts[1].text


def test_a_normal_that_drifts_just_over_the_budget():
    assert changes([950] * 250 + [1050] * 1000, 1000) == [(257, "budget")]


@pytest.mark.parametrize("share", [0.25, 0.5, 0.9])
@pytest.mark.parametrize("missing_ms", [1010, 1300])
def test_patchy_misses_are_one_episode(share, missing_ms):
    chance = random.Random(1)
    patchy = [missing_ms if chance.random() < share else 950 for _ in range(2000)]
    assert kinds([950] * 250 + patchy + [950] * 100, 1000) == ["budget", "end"]


def test_a_budget_that_is_kept_raises_no_alert():
    assert not any(simulation.budget_alerts(profile, 1, 0.03, days=5) for profile in simulation.PROFILES.values())


def test_a_new_normal_that_misses_the_budget_is_not_taken_for_well():
    assert kinds([900] * 250 + [2500] * 3000, 1000) == ["slow", "end", "budget"]


def test_an_outage_does_not_count_as_keeping_the_budget():
    assert kinds([1500] * 50 + [None] * 50 + [900] * 6 + [1500] * 20, 1000) == ["budget", "failing", "end"]


def test_an_outage_during_which_the_clock_is_set_back():
    detector = Detector()
    *_, outage = [detector.observe(Probe(at, None)) for at in (1000, 1, 2)]
    assert (outage.failures, outage.probes) == (3, 3)


def test_a_stored_outage_that_counts_no_failure_can_end():
    detector = Detector(episode=Episode("failing", 1000, normal_ns=None, now_ns=None))
    assert any(detector.observe(Probe(at, SECOND)) for at in range(60))
