"""Intervals cover as often as they claim, and checks fail no more often than they may.

A 95% interval is held to 92.5% over 400 trials: two standard errors of the trial itself below its claim.
"""

import random

import pytest

from tests.analysis.simulated import dataset, series, share, wait
from tests.helpers import record
from ttft_tui.analysis import inference
from ttft_tui.analysis.comparison import compare
from ttft_tui.core.units import MS
from ttft_tui.figures import stats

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
def test_the_paired_interval(n):
    def covered(chance):
        found = inference.by_round(series(chance, n), series(chance, n, plus=80), "ttft")
        return found.low <= 80 * MS <= found.high

    assert COVERS <= share(400, covered) < 1


def test_the_unpaired_interval():
    def covered(chance):
        found = inference.shift(*(inference.waits(series(chance, 20, plus=plus), "ttft") for plus in (0, 80)))
        return found.low <= 80 * MS <= found.high

    assert COVERS <= share(400, covered) < 0.99


def test_the_slopes_interval():
    def covered(chance):
        points = [(size, min(60_000, wait(chance) + 120 * size)) for size in (0.03, 0.5, 10) for _ in range(20)]
        found = inference.slope(points)
        return found.low <= 120 <= found.high

    assert COVERS <= share(400, covered) < 0.99


def test_too_few_samples_bound_nothing():
    assert not inference.paired([5, 6, 7, 8, 9]).clear
    assert not inference.shift([1, 2], [11, 12]).bounded


@pytest.mark.parametrize(("targets", "trials"), [("a", 300), ("abcd", 80)])
def test_compare_seldom_fails_with_no_change(targets, trials):
    def run(chance):
        return dataset([one for target in targets for one in series(chance, 20, target=target, gap_ms=0)])

    assert share(trials, lambda chance: compare(run(chance), run(chance)).worse) <= 0.05


def test_compare_catches_what_matters_and_only_that():
    def worse(chance, after):
        return compare(dataset(series(chance, 60, gap_ms=0)), dataset(after)).worse

    assert share(30, lambda chance: worse(chance, series(chance, 60, median=900))) >= 0.9
    tail = share(30, lambda chance: worse(chance, series(chance, 60, stalls=0.25)))
    assert tail >= 0.7
    assert worse(random.Random(1), [record(None, status="error", round=1)])

    steady = [dataset([record(ms + i / 10, round=i + 1) for i in range(60)]) for ms in (500, 525)]
    result = compare(*steady)
    assert ([finding.kind for finding in result.findings], result.worse) == (["slower"], [])
