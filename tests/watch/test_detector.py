import json
import random
import statistics
from itertools import islice

import pytest

from benchmarks import detector as simulation
from tests.helpers import STARTED, record, shared
from ttft_tui.core.budget import Budget
from ttft_tui.core.options import Settings
from ttft_tui.core.units import MS, SECOND, UNITS
from ttft_tui.drift import memory
from ttft_tui.drift.detector import Detector, Probe
from ttft_tui.watch import alert_bodies
from ttft_tui.watch.monitor import Monitor

MINUTE = UNITS["m"]


def changes(waits_ms, limit_ms=10**6):
    """Each start and end, with the number of the probe that caused it."""
    detector = Detector()
    found = []
    for at, ms in enumerate(waits_ms):
        probe = Probe(at, None) if ms is None else Probe(at, round(ms * MS), missed=ms > limit_ms)
        if episode := detector.observe(probe):
            found.append((at, "end" if episode.until is not None else episode.kind))
    return found


def kinds(*arguments):
    return [kind for _, kind in changes(*arguments)]


def test_few_false_alarms_and_a_quick_catch():
    profiles = simulation.PROFILES.values()
    assert statistics.mean(simulation.false_alarms(simulation.ours, p, seed) for seed, p in enumerate(profiles)) < 1
    delays = [
        simulation.delay(simulation.ours, p, seed, simulation.doubling, 200) for p in profiles for seed in range(5)
    ]
    assert statistics.median(delays) <= 12
    assert all(simulation.delay(simulation.ours, p, 1, simulation.climb, 2880) < 2880 for p in profiles)


def test_on_waits_drawn_from_the_published_audit():
    rows = [json.loads(line) for line in shared("audit/timings.jsonl").read_text().splitlines()]
    chance = random.Random(1)
    false = 0
    delays = []
    for model in sorted({row["model"] for row in rows}):
        waits = [
            row["ttft_seconds"] * 1000 for row in rows if (row["model"], row["prompt_size_label"]) == (model, "short")
        ]
        found = changes([*chance.choices(waits, k=43_200), *(2 * ms for ms in chance.choices(waits, k=100))])
        false += sum(at < 43_200 and kind == "slow" for at, kind in found)
        delays.append(found[-1][0] - 43_199)
    assert false < 6
    assert 0 < statistics.median(delays) <= 12


@pytest.mark.parametrize("name", simulation.PROFILES)
def test_a_long_episode_is_one_start_and_one_end(name):
    stream = simulation.probes(simulation.PROFILES[name], random.Random(name))
    waits = [ns and ns / MS * (2 if 2000 <= at < 3000 else 1) for at, ns in enumerate(islice(stream, 4500))]
    (start, first), (end, last) = (change for change in changes(waits) if change[0] >= 2000)
    assert (first, last) == ("slow", "end")
    assert 2000 < start < 2100
    assert end > 3000


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([187_000], []),
        ([5000] * 4, []),
        ([None, 900, None], []),
        ([1200] * 300, []),
        ([None] * 50, ["failing", "end"]),
        ([None, 900, 900] * 100, ["failing", "end"]),
        ([2000] * 20 + [None] * 20 + [2000] * 40, ["slow", "end"]),
        ([2000] * 3000, ["slow", "end"]),
    ],
    ids=["stall", "blip", "two failures", "too small", "outage", "patchy", "slow then down", "for good"],
)
def test_what_is_an_episode(after, expected):
    assert kinds([900] * 250 + after + [900] * 100) == expected


def test_a_doubling_of_nothing_does_not_matter():
    assert kinds([5] * 250 + [12] * 300) == []


def test_failure_and_the_budget_apply_from_the_first_probe():
    assert changes([None] * 5) == [(2, "failing")]
    assert kinds([900] * 50 + [1300] * 30 + [900] * 30, 1000) == ["budget", "end"]
    assert kinds([900] * 250 + [2500] * 30 + [900] * 30, 1000) == ["slow", "end"]


def test_a_budget_that_was_never_kept_is_told_once_and_hides_nothing():
    assert kinds([1500] * 400 + [4000] * 30 + [1500] * 30, 1000) == ["budget", "slow", "end"]


class Watching:
    def __init__(self, labels="ab", **settings):
        state = memory.Memory(1, {label: memory.Watched("") for label in labels})
        chosen = Settings(every_ns=MINUTE, budget=Budget("roomy", "ttft", 60 * SECOND), **settings)
        self.monitor = Monitor(state, chosen, {})
        self.run_ns = 0
        self.skew_ns = 0

    def rounds(self, count, cost=None, **waits):
        for _ in range(count):
            for _ in range(20):
                self.run_ns += MINUTE // 20
                self.monitor.tick(STARTED + self.run_ns + self.skew_ns, self.run_ns)
            for label, ms in waits.items():
                failed = {"status": "error", "error": "<!channel> & co"} if ms is None else {}
                self.monitor.observe(record(ms, target=label, at_ns=self.run_ns, cost_usd=cost, **failed))
        return [alert.text for alert in self.monitor.alerts]


@pytest.mark.parametrize(
    ("other", "words"), [(900, "The other targets are normal."), (2500, "suspect your own network")]
)
def test_an_alert_says_what_since_when_and_who_else(other, words):
    watching = Watching()
    watching.rounds(220, a=900, b=900)
    text = watching.rounds(8, a=2500, b=other)[0]
    assert text.startswith("a is slow since 2026-05-29T00:07:40Z: first token in 2.50 s, normally 900 ms.")
    assert words in text
    assert "a has recovered after 8 min" in " ".join(watching.rounds(12, a=900, b=900))


def test_a_lone_stall_is_marked_and_nothing_more():
    watching = Watching("a")
    assert watching.rounds(220, a=900) + watching.rounds(1, a=50_000) + watching.rounds(20, a=900) == []
    assert [point.mark for point in watching.monitor.memory.targets["a"].history].count("stall") == 1


@pytest.mark.parametrize("step_ns", [8 * UNITS["h"], -UNITS["h"]])
def test_a_sleep_or_a_step_of_the_clock_is_no_episode(step_ns):
    watching = Watching("a")
    watching.rounds(10, a=900)
    for _ in range(3):  # each waking spoils a probe, and three failures in a row would be an episode
        watching.skew_ns += step_ns
        assert watching.rounds(1, a=None) == []
    assert len(watching.rounds(4, a=None)) == 1


def test_the_daily_cap_pauses_until_the_next_day():
    watching = Watching("a", max_cost=1)
    assert "paused until midnight UTC" in watching.rounds(5, cost=0.3, a=900)[0]
    watching.skew_ns -= UNITS["d"]
    assert len(watching.rounds(1)) == 1
    watching.skew_ns += 2 * UNITS["d"]
    assert watching.rounds(1)[1] == "Probes have resumed."


def test_a_providers_words_cannot_ping_a_channel():
    watching = Watching("a")
    watching.rounds(3, a=None)
    assert "&lt;!channel&gt; &amp; co" in json.loads(alert_bodies.body(watching.monitor.alerts[0], ""))["text"]


def test_a_long_rest_is_an_episode_at_once():
    watching = Watching("a")
    watching.monitor.observe(record(None, status="error", error="HTTP 429.", rest_ns=UNITS["h"]))
    assert "a rest of 60 min" in watching.monitor.alerts[0].text
