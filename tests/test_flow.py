"""Throughput and goodput."""

import pytest

from tests.analysis.simulated import found
from tests.helpers import in_memory, record
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.tables import summary
from ttft_tui.core.budget import Budget
from ttft_tui.core.units import SECOND


def one(at_s, ttft_ms=200, **fields):
    return record(ttft_ms, at_ns=round(at_s * SECOND), end_ns=2 * SECOND, output_tokens=50, **fields)


def per_s(records, **settings):
    return summary(Dataset([in_memory(records, **settings)])).select("^.*_per_s$").row(0)


def test_goodput_counts_only_what_was_in_time_and_usable():
    records = [one(0), one(0, 1500), one(2, unusable="it was wrong"), one(2, status="truncated")]
    for each in records:
        each.concurrency = 2
    assert per_s(records, concurrency=[2]) == (0.75, 50, 0.25)


def test_a_rest_between_rounds_does_not_count_and_a_lull_between_arrivals_does():
    assert per_s([one(0), one(8)]) == (0.5, 25, 0.5)
    assert per_s([one(0, rate=1), one(8, rate=1)], rate=1) == pytest.approx((0.2, 10, 0.2))


def test_requests_that_we_did_not_pace_have_none():
    assert per_s([one(0), one(8)], concurrency=[]) == (None, None, None)


def test_batch_work_is_told_its_throughput():
    [finding] = found([one(0), one(2)], "batch", budget=Budget("batch", "total"))
    assert "gets through 0.5 requests and 25 tokens a second in all" in finding.text
