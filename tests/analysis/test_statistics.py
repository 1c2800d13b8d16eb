"""Intervals cover as often as they claim, and checks fail no more often than they may.

A 95% interval is held to 92.5% over 400 trials: two standard errors of the trial itself below its claim.
"""

import random
from functools import partial

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, wilcoxon

from benchmarks import drifting
from benchmarks import spells as simulation
from tests.analysis.simulated import dataset, series, share, wait
from tests.helpers import record
from ttft_tui.analysis import inference
from ttft_tui.analysis.comparison import compare
from ttft_tui.core.units import MS
from ttft_tui.figures import spells, stats
from ttft_tui.figures.spells import Series
from ttft_tui.output import overview

COVERS = 0.925


@pytest.mark.parametrize("n", [72, 300])
def test_the_p95_interval(n):
    chance = random.Random(-1)
    truth = stats.Sample(wait(chance) for _ in range(200_000)).percentile(0.95).value

    def covered(chance):
        low, high = stats.Sample((min(wait(chance), 60_000) for _ in range(n)), floor=60_000).interval(0.95)
        return low.value <= truth and (truth <= high.value or high.at_least)

    assert share(400, covered) >= COVERS


def test_verdicts_are_seldom_surely_wrong():
    def verdict(chance, misses):
        return stats.verdict(sum(chance.random() > misses for _ in range(100)), 100)

    assert share(2000, lambda chance: verdict(chance, 0.05) == "fail") <= 0.05
    assert share(2000, lambda chance: verdict(chance, 0.051) == "pass") <= 0.05
    assert share(200, lambda chance: verdict(chance, 0.2) == "fail") > 0.95


@pytest.mark.parametrize("n", [8, 40])
@pytest.mark.parametrize("estimate", [partial(inference.paired, drift_together=True), inference.lead])
def test_the_paired_intervals(n, estimate):
    def covered(chance):
        found = estimate(inference.differences_by_round(series(chance, n), series(chance, n, plus=80), "ttft"))
        return found.low <= 80 * MS <= found.high

    assert share(400, covered) >= COVERS


def test_the_rank_intervals_end_where_scipys_tests_begin_to_reject(monkeypatch):
    monkeypatch.setattr(spells, "UNSEEN", 1)
    monkeypatch.setattr(spells, "LEAST_WORTH", 30)
    chance = random.Random(1)
    first, second = (np.array([chance.lognormvariate(0, 1) for _ in range(30)]) for _ in range(2))
    tests = {
        inference.shift(Series.over_time(first), Series.over_time(second)): lambda by: mannwhitneyu(
            first + by, second, method="asymptotic"
        ),
        inference.lead(Series.over_time(second - first)): lambda by: wilcoxon(
            second - first - by, method="asymptotic", correction=True
        ),
    }
    for found, test in tests.items():
        assert test(found.low - 1e-9).pvalue <= 0.05 < test(found.low + 1e-9).pvalue
        assert test(found.high + 1e-9).pvalue <= 0.05 < test(found.high - 1e-9).pvalue


@pytest.mark.parametrize("process", [drifting.STEADY, drifting.QUARTER, drifting.HALF, drifting.SPELLS])
def test_drift_is_seldom_taken_for_a_change_and_a_doubling_is_caught(process):
    """The benchmark has the rates. These bounds leave room for so few trials."""
    assert simulation.share(simulation.check_fails, process, 150) <= 0.08
    assert simulation.share(simulation.names_a_quickest, process, 150) <= 0.13
    assert simulation.share(partial(simulation.check_fails, times=2), process, 100) >= 0.55


def test_a_claim_says_what_span_of_time_it_rests_on():
    chance = random.Random(1)
    before, after = (drifting.run(drifting.requests(drifting.STEADY.waits(chance, count))) for count in (60, 200))
    assert "This rests on 3 min before and 10 min after." in [found.text for found in compare(before, after).findings]
    assert "measured over 3 min on 2026-" in overview.provenance(before)


def test_the_unpaired_interval():
    def covered(chance):
        found = inference.shift(*(inference.waits(series(chance, 20, plus=plus), "ttft") for plus in (0, 80)))
        return found.low <= 80 * MS <= found.high

    assert share(400, covered) >= COVERS


def test_the_slopes_interval():
    def covered(chance):
        points = [(size, min(60_000, wait(chance) + 120 * size)) for size in (0.03, 0.5, 10) for _ in range(20)]
        found = inference.slope(points)
        return found.low <= 120 <= found.high

    assert COVERS <= share(400, covered) < 0.99


def test_too_few_samples_bound_nothing():
    assert not inference.paired(Series.over_time([5, 6, 7, 8, 9])).clear
    assert not inference.shift(Series.over_time([1, 2]), Series.over_time([11, 12])).bounded


@pytest.mark.parametrize(("targets", "trials"), [("a", 300), ("abcd", 80)])
def test_compare_seldom_fails_with_no_change(targets, trials):
    def run(chance):
        return dataset([one for target in targets for one in series(chance, 20, target=target, gap_ms=0)])

    assert share(trials, lambda chance: compare(run(chance), run(chance)).worse) <= 0.05


def test_compare_catches_what_matters_and_only_that():
    def worse(chance, after):
        return compare(dataset(series(chance, 60, gap_ms=0)), dataset(after)).worse

    assert share(30, lambda chance: worse(chance, series(chance, 60, median=1100))) >= 0.9
    tail = share(30, lambda chance: worse(chance, series(chance, 60, stalls=0.25)))
    assert tail >= 0.7
    assert worse(random.Random(1), [record(None, status="error", round=1)])

    steady = [dataset([record(ms + i / 10, round=i + 1) for i in range(60)]) for ms in (500, 525)]
    result = compare(*steady)
    assert ([finding.kind for finding in result.findings], result.worse) == (["slower", "span"], [])
