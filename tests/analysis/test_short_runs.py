"""What is said of the short runs that people make when they try a fix."""

import re

import pytest

from tests.engine.virtual_models import converse
from tests.helpers import in_memory, record, save
from ttft_tui.analysis import checks
from ttft_tui.analysis.comparison import compare
from ttft_tui.analysis.dataset import Dataset
from ttft_tui.analysis.findings import findings
from ttft_tui.analysis.findings.caveats import SAMPLES_FOR_P95
from ttft_tui.core.units import SECOND
from ttft_tui.output import card, excerpts, overview
from ttft_tui.output.drawing.marks import Words
from ttft_tui.output.reporting import Report

UNCACHED = (1211, 1225, 1231, 1240, 1249, 1258)
CACHED = (1210, 321, 318, 317, 326, 324)


def waits(*times_ms, **fields):
    return [record(ms, round=number, **fields) for number, ms in enumerate(times_ms, 1)]


def run(records, name="run", **settings):
    return Dataset([save(f"{name}.parquet", records, **settings)])


def caveat(data):
    return next(finding for finding in findings(data) if finding.kind == "caveats")


def talks(n):
    return Dataset([in_memory(converse({"a": "ttft=100ms"}, n=n), history="live", n=n)])


@pytest.mark.parametrize(("before", "after"), [(CACHED, UNCACHED), (UNCACHED, CACHED)])
def test_runs_that_cannot_rule_out_a_doubling_are_not_called_alike(before, after):
    comparison = compare(run(waits(*before), "before"), run(waits(*after), "after"))
    assert [finding.text for finding in comparison.judged] == [
        "a: there are too few requests to tell whether first token changed."
    ]
    assert checks.slowdown(comparison)[0].text.endswith("But this could not check a (too few requests).")


def test_the_advised_number_of_conversations_is_enough_and_no_more():
    n = int(re.search(r"Raise -n to (\d+) conversations", caveat(talks(1)).advice)[1])
    turns = [len(talks(count).groups[0].counted) for count in (n - 1, n)]
    assert turns[0] < SAMPLES_FOR_P95 <= turns[1]


def test_more_requests_are_not_advised_for_a_short_original():
    data = run(waits(*UNCACHED, target="old", flags=["original"]) + waits(*[200] * 80, target="new"))
    assert caveat(data).advice.startswith("Record more of the original")


@pytest.mark.parametrize(("new_ms", "tone"), [(200, "good"), (1100, "bad")])
def test_a_rerun_takes_its_tone_from_the_new_model(new_ms, tone):
    old = waits(*range(2000, 2030), target="old", flags=["original"])
    answer = Report.of(run(old + waits(*range(new_ms, new_ms + 30), target="new"))).answer
    assert (answer.kind, answer.tone) == ("rerun", tone)


@pytest.mark.parametrize(("pause_ns", "level"), [(SECOND, "4 users"), (0, "4 at once")])
def test_a_level_has_one_name_everywhere(pause_ns, level):
    records = [record(200, concurrency=2), record(300, round=2, concurrency=4)]
    data = run(records, concurrency=[2, 4], pause_ns=pause_ns)
    assert data.groups[1].name == f"a ({level})"
    assert level in overview.row_name(data.groups[1], data.varying)
    assert excerpts.case_of_round(data, excerpts.lined_up(data).rounds[-1]) == level


def test_the_typical_round_has_no_unusable_reply():
    records = [record(100), record(200, round=2, unusable="it did not call 'search'"), record(290, round=3)]
    assert excerpts.lined_up(run(records)).round_at(0.5).number != 2


def test_a_card_says_why_a_bar_within_the_budget_misses_it():
    def key_is_shown(times_ms):
        records = waits(*times_ms) + waits(*[100] * 6, target="b")
        drawing = card.drawing_of(Report.of(run(records, str(times_ms[0]))))
        return card.MISSED in [mark.text for mark in drawing.marks if isinstance(mark, Words)]

    assert key_is_shown(CACHED) and not key_is_shown(CACHED[1:])


def test_an_interval_that_starts_below_the_median_is_left_out(cli):
    save("few.parquet", waits(100, 200, 300))
    save("more.parquet", waits(*range(100, 130)))
    assert "at least 100 ms" not in cli("report", "few.parquet").out
    assert re.search(r"at least 12\d ms", cli("report", "more.parquet").out)
