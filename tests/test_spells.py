"""Intervals and verdicts widen when waits come in spells, and only then."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.drifting import HALF, STEADY, requests
from tests.analysis.simulated import share
from tests.helpers import record
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import MS, SECOND
from ttft_tui.figures import spells, stats
from ttft_tui.figures.spells import Series
from ttft_tui.figures.tally import Tally

CHAT = Budget("chat", "ttft", SECOND)


def tally_of(waits_ms, budget=CHAT):
    return Tally(budget, requests([wait * MS for wait in waits_ms]))


def shuffled(values):
    return random.Random(1).sample(values, len(values))


def seen(values):
    return spells.widening(Series.over_time(spells.normal_scores(values))).seen


@pytest.mark.parametrize("n", [20, 60, 1000])
def test_most_steady_runs_keep_their_exact_interval(n):
    def is_exact(chance):
        tally = Tally(CHAT, requests(STEADY.waits(chance, n)))
        return tally.interval("ttft", 0.5) == tally.sample("ttft").interval(0.5)

    assert share(100, is_exact) >= 0.8


@pytest.mark.parametrize("percentile", [0.5, 0.95])
def test_a_percentile_s_interval_holds_the_truth_through_a_drift(percentile):
    truth = HALF.percentile(percentile)

    def covered(chance):
        low, high = Tally(CHAT, requests(HALF.waits(chance, 200))).interval("ttft", percentile)
        return low.value <= truth <= high.value

    assert share(150, covered) >= 0.9


def test_a_drifting_run_on_the_line_seldom_gets_a_sure_verdict():
    on_the_line = Budget("line", "ttft", round(HALF.percentile(0.95)))

    def is_sure(chance):
        return Tally(on_the_line, requests(HALF.waits(chance, 200))).verdict in ("pass", "fail")

    assert share(150, is_sure) <= 0.1


def test_misses_in_one_spell_settle_less_than_the_same_misses_spread_out():
    waits = [400] * 25 + [1500] * 12 + [400] * 23
    assert tally_of(waits).verdict == "likely_fail"
    assert tally_of(shuffled(waits)).verdict == "fail"


def test_a_run_that_mostly_misses_fails_in_any_order():
    assert tally_of([400] * 20 + [1500] * 40).verdict == "fail"
    assert tally_of(range(1100, 1160)).verdict == "fail"


def test_an_outage_is_not_excused_as_a_spell():
    records = [record(round=n) for n in range(1, 51)] + [record(None, status="error", round=n) for n in range(51, 61)]
    assert Tally(CHAT, records).verdict == "fail"


def test_a_drift_unsettles_a_pass_only_near_the_limit():
    climbing = [300 + 11 * step for step in range(60)]
    assert tally_of(climbing).verdict == "likely_pass"
    assert tally_of(shuffled(climbing)).verdict == "pass"
    assert tally_of([wait / 3 for wait in climbing]).verdict == "pass"
    assert tally_of([900 + step / 10 for step in range(60)]).verdict == "pass"


@pytest.mark.parametrize("dated", [True, False])
def test_a_pane_that_hears_of_requests_as_they_end_agrees_with_the_summary(dated):
    records = requests([wait * MS for wait in shuffled([400] * 80 + [1500] * 20)])
    if not dated:
        for one in records:
            one.started_at = 0
    summary = Tally(CHAT, records)
    pane = Tally(CHAT)
    verdicts = []
    for one in sorted(records, key=lambda one: one.end_ns):
        pane.add(one)
        verdicts.append(pane.verdict)
    assert pane.verdict == summary.verdict == "fail"
    assert pane.interval("ttft", 0.95) == summary.interval("ttft", 0.95)
    assert [pane.head(count).verdict for count in range(1, 101)] == verdicts


def test_spells_shorter_than_a_stretch_are_found_in_a_long_run():
    """Each value comes nine times over, so the interval should be three times as wide."""
    chance = random.Random(1)
    values = [value for _ in range(3000) for value in [chance.random()] * 9]
    assert seen(values) == pytest.approx(3, rel=0.2)


def test_one_stall_is_no_spell():
    assert seen([*STEADY.waits(random.Random(1), 59), 1e15]) == 1


@given(st.lists(st.sampled_from([0, 1, 2, 10**12]), max_size=200))
def test_any_waits_give_a_widening_within_bounds(values):
    widening = spells.widening(Series.over_time(spells.normal_scores(values)))
    assert 1 <= widening.seen <= widening.cautious <= max(1, len(values) / 4) ** 0.5


@given(st.integers(0, 500), st.integers(0, 500), st.floats(1, 10))
def test_widening_never_makes_a_verdict_surer_or_turns_it(met, missed, widening):
    plain = stats.verdict(met, met + missed)
    assert stats.verdict(met, met + missed, widening) in (plain, f"likely_{plain}")
